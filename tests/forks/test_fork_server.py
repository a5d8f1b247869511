"""HATPIN_ForkChild and its kin, through a tool that runs a program once for each of some words."""

import os
import select
import signal
import subprocess
from collections import namedtuple
from pathlib import Path

import harness

HERE = Path(__file__).parent
Run = namedtuple("Run", "word end traces instructions")


class Server(harness.TestCase):
    FLAGS = ()
    COMPILERS = "gcc", "musl-gcc"

    def command(self, *arguments, flags=(), compiler=None, options=()):
        guest = harness.build_guest(HERE / "moods.c", "-pthread", *self.FLAGS, *flags,
                                    compiler=compiler)
        return harness.under_hatpin(guest, *arguments, options=options,
                                    tool=harness.build_tool(HERE / "serve.c"))

    @staticmethod
    def environment(words, **variables):
        return {**os.environ, "RUNS": words, "AT": "act", **variables}

    def serve(self, words, command=None, **variables):
        result = self.succeeds(command or self.command(), env=self.environment(words, **variables))
        self.output = result.stdout
        return [Run(word, end, int(traces), int(instructions))
                for word, end, traces, instructions in map(str.split, result.stderr.splitlines())]

    def ends(self, words, command=None, **variables):
        return " ".join(run.end for run in self.serve(words, command, **variables))

    def test_each_child_has_its_own_input_at_any_fork_point(self):
        for place in "act", "main", "start", "read":
            with self.subTest(place):
                self.assertEqual(self.ends("cab z hello", AT=place), "exit-3 exit-1 exit-5")
                self.assertEqual(self.output, "abc 1.5\nz 0.5\nehllo 2.5\n")

    def test_arguments(self):
        self.assertEqual(self.ends("ba fits! toolong c", self.command("....."), AS="argument"),
                         "exit-2 exit-5 exit-99 exit-1")
        self.assertEqual(self.output, "ab 1.0\n!fist 2.5\nc 0.5\n")
        self.assertEqual(self.ends("a", AS="argument"), "exit-99")

    def test_code_is_translated_once(self):
        for place, flags in ("act", ()), ("read", ()), ("start", ("-static",)):
            with self.subTest(place):
                first, again, other, other_again = self.serve(
                    "cab cab abort abort", self.command(flags=flags), AT=place)
                self.assertGreater(first.traces, 100)
                self.assertGreater(other.traces, 0)
                self.assertEqual((again.traces, other_again.traces), (0, 0))
                self.assertGreater(first.instructions, 1000)
                self.assertEqual(first.instructions, again.instructions)
                self.assertEqual(other.instructions, other_again.instructions)

    def test_server_outlives_flushes(self):
        tiny = self.command(options=["-cc_memory_size", "65536"])
        for command, variables in (None, {"FLUSH": "1"}), (tiny, {}):
            runs = self.serve("cab " * 6, command, **variables)
            self.assertEqual({(run.end, run.instructions) for run in runs},
                             {("exit-3", runs[0].instructions)})
            if not command:
                self.assertEqual(runs[-1].traces, 0)

    def test_ways_to_end(self):
        self.assertEqual(self.ends("crash abort hang stop ab"),
                         "signal-11 signal-6 timeout stop-19 exit-2")

    def test_children_side_by_side(self):
        runs = self.serve("a bb crash cccc", TOGETHER="1")
        self.assertEqual({run.word: run.end for run in runs},
                         {"a": "exit-1", "bb": "exit-2", "crash": "signal-11", "cccc": "exit-4"})

    def test_child_knows_its_thread_id(self):
        for compiler in self.COMPILERS:
            with self.subTest(compiler):
                self.assertEqual(self.ends("thread abort a", self.command(compiler=compiler)),
                                 "exit-10 signal-6 exit-1")

    def test_child_has_the_robust_list(self):
        self.assertEqual(self.ends("robust"), "exit-0")

    def test_child_may_be_a_server(self):
        runs = self.serve("cab cab thread", NESTED="1")
        self.assertEqual([run.end for run in runs], ["exit-3", "exit-3", "exit-10"])
        self.assertEqual(runs[1].traces, 0)

    def test_child_may_ask_to_be_traced(self):
        self.assertEqual(self.ends("traced traced"), "exit-10 exit-10")

    def test_child_has_the_programs_signal_state(self):
        self.assertEqual(self.ends("mask reap"), "exit-0 exit-5")
        self.assertEqual(self.ends("mask reap hang", BEFORE="signals"), "exit-1 exit-6 timeout")

    def test_other_threads_stay_behind(self):
        for variables in {"BEFORE": "thread"}, {"THREAD": "1"}:
            self.assertEqual(self.ends("ab thread hang ab", **variables),
                             "exit-2 exit-10 timeout exit-2")

    def test_code_that_a_child_changed_stays_its_own(self):
        self.assertEqual(self.ends("code-call code-kept code-call code-kept", BEFORE="code"),
                         "exit-8 exit-7 exit-8 exit-7")

    def test_child_ends_with_its_server(self):
        for word, number in ("term-server", signal.SIGTERM), ("kill-server", signal.SIGKILL):
            with self.subTest(word), subprocess.Popen(
                    self.command(), env=self.environment(word, BEFORE="signals"),
                    stdout=subprocess.PIPE, start_new_session=True) as server:
                # The pipe closes once the child, which spins for ever, is gone too.
                if not select.select([server.stdout], [], [], harness.TIMEOUT)[0]:
                    os.killpg(server.pid, signal.SIGKILL)
                    self.fail("a process is left")
                self.assertEqual((server.stdout.read(), server.wait()), (b"", -number))

    def test_server_runs_the_tools_signal_handler(self):
        result = harness.run(self.command(), env=self.environment("term-server", HANDLER="1"))
        self.assertEqual(result.status, 98)

    def test_misuse(self):
        for place, phrase in (("instrumentation", "HATPIN_ForkChild: the thread's context"),
                              ("no-server", "this is no fork server"),
                              ("no-child", "this is no child")):
            self.is_refused(self.command(), phrase, env=self.environment("a", AT=place))


class Server32(Server):
    FLAGS = ("-m32",)
    COMPILERS = ("gcc",)


class Example(harness.TestCase):
    def test_each_line(self):
        tool = harness.build_tool(harness.ROOT / "examples" / "each_line.c")
        result = self.succeeds(harness.under_hatpin("grep", "-q", "p", tool=tool),
                               input="apple\nfig\n")
        self.assertEqual(result.stdout, "apple: exit status 0\nfig: exit status 1\n")
