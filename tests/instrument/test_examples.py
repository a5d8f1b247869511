"""The tools in examples/ and in the tutorial give the right output in their well-known formats."""

import gzip
import itertools
import re
import shutil
import struct

import harness
import transcript
from transcript import HERE

TURNS = range(1000, 0, -1)


def loop():
    return transcript.bare_guest("loop.S")


def allocating():
    return harness.build_guest(HERE / "allocating.c", "-pthread", "-fno-builtin")


def at(symbol, offset=0):
    return transcript.address_of(loop(), symbol) + offset


def loop_accesses():
    """The instruction, direction and address of each access; the stack's address is None."""
    return [*((at("again"), "W", at("cells", 8 * turn)) for turn in TURNS),
            (at("done", -5), "W", None),
            *((at("repeat"), "W", at("cells", offset)) for offset in range(3)),
            (at("back"), "R", None)]


def unless_stack(text):
    return int(text, 16) if int(text, 16) < 1 << 32 else None


class Examples(harness.TestCase):
    def run_example(self, name, guest, *flags, cwd=None):
        tool = harness.build_tool(harness.ROOT / "examples" / name, *flags)
        return self.succeeds(harness.under_hatpin(guest, tool=tool), cwd=cwd)

    def file_from(self, name, output, guest, *flags):
        folder = self.scratch()
        self.result = self.run_example(name, guest, *flags, cwd=folder)
        return folder / output

    def lines_from(self, name, output, guest):
        return self.file_from(name, output, guest).read_text().splitlines()

    def test_icount(self):
        self.assertEqual(self.run_example("icount.cpp", loop()).stderr, "Count 3013\n")

    def test_inscount(self):
        for name in ("inscount0.c", "inscount1.c"):
            self.assertEqual(self.lines_from(name, "inscount.out", loop()), ["Count 3013"])

    def test_inscount_tls(self):
        self.assertEqual(self.run_example("inscount_tls.c", loop()).stdout,
                         "Count[0] = 3013\nTotal number of threads = 1\n")
        self.assertRegex(self.run_example("inscount_tls.c", allocating()).stdout,
                         r"Count\[1\] = \d{3,5}\nCount\[0\] = \d{5,7}\nTotal number of threads = 2")

    def test_proccount(self):
        rows = [line.split() for line in self.lines_from("proccount.cpp", "proccount.out", loop())]
        self.assertEqual(rows, [["Procedure", "Image", "Address", "Calls", "Instructions"],
                                ["_start", "loop", f"{at('_start'):x}", "1", "3008"],
                                ["clear", "loop", f"{at('clear'):x}", "1", "5"]])

    def test_itrace(self):
        lines = self.lines_from("itrace.c", "itrace.out", loop())
        self.assertEqual((len(lines), lines[-1]), (3014, "#eof"))
        self.assertEqual(lines[1:3001:3], [hex(at("again"))] * 1000)

    def test_pinatrace(self):
        *lines, end = self.lines_from("pinatrace.c", "pinatrace.out", loop())
        self.assertEqual([(int(pc.removesuffix(":"), 16), letter, unless_stack(address))
                          for pc, letter, address in map(str.split, lines)], loop_accesses())
        self.assertEqual(end, "#eof")

    def test_buffer_trace(self):
        lines = self.lines_from("buffer_trace.c", "buffer.out", loop())
        self.assertEqual([(thread, int(pc, 16), unless_stack(address))
                          for thread, pc, address in map(str.split, lines)],
                         [("0", pc, address) for pc, _, address in loop_accesses()])

    def test_buffer_trace_gives_each_thread_its_records(self):
        lines = self.lines_from("buffer_trace.c", "buffer.out", allocating())
        runs = [thread for thread, _ in itertools.groupby(line[0] for line in lines)]
        self.assertEqual(runs[-2:], ["1", "0"])

    def test_gztrace(self):
        file = self.file_from("gztrace.cpp", "blocks.gz", loop(), "-lz")
        blocks = [block for block, in struct.iter_unpack("Q", gzip.decompress(file.read_bytes()))]
        self.assertEqual(blocks, [at(name) for name in (
            "_start", *["again"] * 999, "never", "tail", "clear", "repeat", "repeat", "back",
            "done")])

    def test_imageload(self):
        lines = self.lines_from("imageload.c", "imageload.out", allocating())
        self.assertEqual(lines[0], f"Loading {allocating()}, Image id = 1")
        self.assertIn(f"Unloading {allocating()}", lines)
        self.assertEqual(sum("/libc.so" in line for line in lines), 2)

    def test_malloctrace(self):
        text = self.file_from("malloctrace.c", "malloctrace.out", allocating()).read_text()
        blocks = self.result.stdout.split()[::2]
        self.assertEqual(re.findall(r"malloc\(0x1234\)\n  returns (\w+)", text), blocks)
        for block in blocks:
            self.assertIn(f"free({block})", text)

    def test_malloc_limit(self):
        result = self.run_example("malloc_limit.c", allocating())
        self.assertRegex(result.stdout, r"^(0x\w+ 0\n){2}$")
        self.assertEqual(result.stderr, "refused malloc(2097152)\n" * 2)

    def test_strace(self):
        lines = self.lines_from("strace.c", "strace.out", transcript.bare_guest("subjects.S"))
        form = re.compile(r"0x\w+: (\d+)\((\w+)(?:, \w+){5}\)(.*)")
        calls = [form.match(line).groups() for line in lines]
        self.assertEqual([number for number, _, _ in calls], ["158", "3", "95", "95", "60"])
        self.assertEqual(calls[3:], [("95", "0x12", "returns: 0x12"), ("60", "0x0", "#eof")])


def apply_diff(source, diff):
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        old, new = ("".join(line[1:] or "\n" for line in lines if line[0] != skipped)
                    for skipped in "+-")
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


class Tutorial(harness.TestCase):
    def test_each_stage(self):
        """The page has a whole tool, and then a diff for each further stage."""
        page = (harness.ROOT / "docs" / "tutorial.md").read_text()
        stages = re.findall(r"```(c|diff)\n(.*?)```", page, re.DOTALL)
        runs = [([], "1004 stores\n"),
                ([], "1004 stores, 8011 bytes\n"),
                (["-watch", hex(at("cells", 1))],
                 f"{at('repeat'):#x} in clear writes the watched byte\n1004 stores, 8011 bytes\n"),
                (["-routine", "clear"], "clear stored 3 bytes\n1004 stores, 8011 bytes\n")]
        self.assertEqual(len(stages), len(runs))
        source, folder = "", self.scratch()
        for (kind, text), (options, report) in zip(stages, runs):
            source = text if kind == "c" else apply_diff(source, text)
            (folder / "stores.c").write_text(source)
            self.succeeds([harness.HATPIN, "build", "-o", "stores.so", "stores.c",
                           *harness.WARNINGS], cwd=folder)
            command = harness.under_hatpin(loop(), tool=folder / "stores.so", tool_options=options)
            self.assertEqual(self.succeeds(command).stderr, report)

    def test_each_command(self):
        page = (harness.ROOT / "docs" / "tutorial.md").read_text()
        source, folder, outputs = "", self.scratch(), []
        shutil.copy(harness.build_guest(HERE / "sorting.c", "-no-pie"), folder / "program")
        for kind, text in re.findall(r"```(c|diff|sh)\n(.*?)```", page, re.DOTALL):
            if kind == "sh":
                (folder / "stores.c").write_text(source)
                outputs.append(self.shell(text, folder))
            else:
                source = text if kind == "c" else apply_diff(source, text)
        listing, watching, following = outputs
        self.assertRegex(listing, r" program\n(.|\n)*\d+ stores\n")
        self.assertRegex(watching, r"0x\w+ in \S* writes the watched byte\n")
        self.assertRegex(following, r"qsort stored \d+ bytes\n")
