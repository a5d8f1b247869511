"""The afl tool, with this file in the part of AFL++. tests/real has AFL++ itself."""

import ctypes
import os
import select
import signal
import struct
import subprocess
from collections import namedtuple
from pathlib import Path

import harness

HERE = Path(__file__).parent
LIBC = ctypes.CDLL(None)
LIBC.shmat.restype = ctypes.c_void_p
Run = namedtuple("Run", "pid end edges")


def target(*flags):
    return harness.build_guest(HERE / "target.c", *flags)


def command(options="", flags=()):
    return harness.under_hatpin(target(*flags), tool="afl", tool_options=options.split())


class Fuzzer:
    def __init__(self, test, words, segment_bytes=8 << 20, **variables):
        segment = LIBC.shmget(0, segment_bytes, 0o600)
        self.map = LIBC.shmat(segment, None, 0)
        LIBC.shmctl(segment, 0, None)  # IPC_RMID: it goes with its last user
        test.addCleanup(LIBC.shmdt, ctypes.c_void_p(self.map))
        folder = test.scratch()
        self.input = test.enterContext(open(folder / "input", "w+b", buffering=0))
        self.output = folder / "output"
        (commands_in, commands), (replies, replies_out) = os.pipe(), os.pipe()
        self.commands = test.enterContext(open(commands, "wb", buffering=0))
        self.replies = test.enterContext(open(replies, "rb", buffering=0))
        with open(self.output, "wb") as output:
            self.server = test.enterContext(subprocess.Popen(
                words, stdin=self.input, stdout=output, close_fds=False,
                preexec_fn=lambda: (os.dup2(commands_in, 198), os.dup2(replies_out, 199)),
                env={**os.environ, "__AFL_SHM_ID": str(segment), "LD_BIND_NOW": "1", **variables}))
        test.addCleanup(self.server.kill)
        os.close(commands_in)
        os.close(replies_out)
        self.hello = self.reply()
        self.size = (self.hello >> 1 & 0x7fffff) + 1

    def reply(self):
        assert select.select([self.replies], [], [], harness.TIMEOUT)[0], "the server is silent"
        return struct.unpack("I", self.replies.read(4))[0]

    def run(self, data, kill=False, was_killed=False):
        self.input.seek(0)
        self.input.write(data.encode())
        self.input.truncate()
        self.input.seek(0)
        ctypes.memset(self.map, 0, self.size)
        self.commands.write(struct.pack("I", was_killed))
        pid = self.reply()
        if kill:
            os.kill(pid, signal.SIGKILL)
        status = self.reply()
        end = "waits" if os.WIFSTOPPED(status) else os.waitstatus_to_exitcode(status)
        counters = ctypes.string_at(self.map, self.size)
        return Run(pid, end, {index: count for index, count in enumerate(counters) if count})


class Afl(harness.TestCase):
    FLAGS = ()

    def fuzzer(self, options="", flags=(), **settings):
        return Fuzzer(self, command(options, (*self.FLAGS, *flags)), **settings)

    def test_hello_announces_a_map_that_fits(self):
        fuzzer = self.fuzzer()
        self.assertEqual(fuzzer.hello & 0xff000001, 0xc0000001)
        self.assertLess(fuzzer.size, 32 << 10)
        self.assertEqual(self.fuzzer("-library libc.so*").size >> 17, 1)
        self.assertEqual(self.fuzzer("-map_size 1000").size, 1000)
        self.assertEqual(self.fuzzer("-map_size 65536", segment_bytes=4096).size, 4096)
        fuzzer.commands.close()
        self.assertEqual(fuzzer.server.wait(harness.TIMEOUT), 0)

    def test_each_step_towards_the_bug_is_a_new_edge(self):
        for flags in (), ("-s", "-no-pie"):
            fuzzer, known = self.fuzzer(flags=flags), set()
            for data in "", "....", "B...", "BU..", "BUG.", "BUG!", "jump0", "jump1":
                edges = set(fuzzer.run(data).edges)
                self.assertTrue(edges - known, data)
                known |= edges

    def test_maps_are_the_same_cold_and_warm_and_from_any_server(self):
        for options in "", "-library lib[cm].so*":
            one, other = self.fuzzer(options), self.fuzzer(options)
            for data in "BUG.", "jump1", "math1":
                runs = [one.run(data), one.run(data), one.run(data), other.run(data)]
                self.assertEqual([run.edges for run in runs], 4 * [runs[0].edges], data)

    def test_counters_count_and_pass_over_zero(self):
        fuzzer = self.fuzzer()
        highest = [max(fuzzer.run(f"loop{n}").edges.values()) for n in (51, 61, 256)]
        self.assertEqual(highest[1] - highest[0], 10)
        self.assertEqual(len({frozenset(fuzzer.run(f"loop{n}").edges) for n in range(254, 260)}), 1)

    def test_libraries_count_only_by_option(self):
        for options, differ in ("", False), ("-library libm.so*", True):
            fuzzer = self.fuzzer(options)
            self.assertEqual(fuzzer.run("math0").edges != fuzzer.run("math1").edges, differ)

    def test_crashes_and_hangs(self):
        for options, fine in ("", 0), ("-persistent read_and_parse", "waits"):
            fuzzer = self.fuzzer(options)
            ends = [fuzzer.run("BUG!").end, fuzzer.run("fine").end, fuzzer.run("wild").end,
                    fuzzer.run("hang", kill=True).end, fuzzer.run("fd??", was_killed=True).end]
            self.assertEqual(ends, [-signal.SIGABRT, fine, -signal.SIGSEGV, -signal.SIGKILL, 0])

    def test_later_entry(self):
        symbols = self.succeeds(["nm", target(*self.FLAGS)]).stdout.split()
        offset = symbols[symbols.index("read_and_parse") - 2]
        for options, starts in (("", 3), ("-entry read_and_parse", 1),
                                (f"-entry target+0x{offset}", 1)):
            fuzzer = self.fuzzer(options)
            ends = [fuzzer.run(data).end for data in ("", "size!", "nestsize")]
            self.assertEqual(ends, [1, 5, 4])
            self.assertEqual(fuzzer.output.read_text(), "start\n" * starts)

    def test_main_is_found_without_symbols(self):
        for options, flags, constructions in [("", (), 2), ("-entry main", ("-s",), 1),
                                              ("", ("-s", "-static"), 1)]:
            fuzzer = self.fuzzer(options, flags, CONSTRUCT="1")
            self.assertEqual([fuzzer.run(data).end for data in ("size!", "")], [5, 1])
            self.assertEqual(fuzzer.output.read_text().count("constructed"), constructions)
            self.assertEqual(fuzzer.output.read_text().count("start"), 2)

    def test_program_with_its_own_start_code(self):
        program = harness.build_guest(HERE / "bare.c", "-static", "-nostdlib", *self.FLAGS)
        for options in (), ("-entry", "main"):
            fuzzer = Fuzzer(self, harness.under_hatpin(program, tool="afl", tool_options=options))
            self.assertEqual([fuzzer.run(data).end for data in ("A", "B")], [65, 66])

    def test_persistent_rounds(self):
        fuzzer = self.fuzzer("-persistent read_and_parse -rounds 3")
        runs = [fuzzer.run(data) for data in ("BU..", "B...", "BU..", "BU..", "BU..")]
        self.assertEqual([run.end for run in runs], ["waits", "waits", 0, "waits", "waits"])
        self.assertEqual([run.pid == runs[0].pid for run in runs], 3 * [True] + 2 * [False])
        self.assertEqual([run.edges == runs[0].edges for run in runs], [True, False] + 3 * [True])
        os.kill(runs[-1].pid, signal.SIGKILL)  # as if it had answered just too late
        again = fuzzer.run("BU..", was_killed=True)
        self.assertEqual((again.end, again.edges), ("waits", runs[0].edges))
        self.assertEqual(fuzzer.run("fork").end, 7)

    def test_input_in_memory(self):
        fuzzer = self.fuzzer("-persistent parse -in_memory", CALL_PARSE="1")
        self.assertEqual(
            [fuzzer.run(data).end for data in ("fine", "nestnestsize.", "", "BUG!", "over")],
            ["waits", 5, "waits", -signal.SIGABRT, -signal.SIGSEGV])

    def test_one_run_without_afl(self):
        words = command(flags=self.FLAGS)
        self.assertRegex(self.succeeds(words, input="BUG.").stderr, r"took \d+ edges.*afl-fuzz")
        folder = self.scratch()
        result = harness.run(command("-o map", self.FLAGS), input="BUG!", cwd=folder,
                             env={"LD_BIND_NOW": "1"})
        self.assertEqual(result.status, -signal.SIGABRT)
        lines = (line.split(":") for line in (folder / "map").read_text().split())
        self.assertEqual({0: 1, **{int(index): int(count) for index, count in lines}},
                         self.fuzzer().run("BUG!").edges)


class Afl32(Afl):
    FLAGS = ("-m32",)


class Mistakes(harness.TestCase):
    def test_launcher_has_the_mark_that_afl_looks_for(self):
        self.assertTrue(b"__AFL_SHM_ID\0" in harness.HATPIN.read_bytes())

    def test_bad_options(self):
        for options, phrase in [("-entry nowhere", "found no nowhere"), ("-entry +8", "-entry"),
                                ("-entry unreached", "never reached"), ("-rounds 5", "-persistent"),
                                ("-persistent parse -rounds 0", "1 or more"),
                                ("-persistent parse -entry main", "leave out -entry"),
                                ("-persistent target.c:30", "start of a function"),
                                ("-map_size 8", "64 to"), ("-map_size 9000000", "64 to")]:
            self.is_refused(command(options), phrase)
        self.is_refused(command(), "__AFL_SHM_ID", env={"__AFL_SHM_ID": "none"})
        self.assertIn("no library matched", harness.run(command("-library nil")).stderr)
