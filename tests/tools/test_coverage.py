"""The coverage tool, against gcov, genhtml and a trace of every instruction.

It is also the test of HATPIN_IMG_ForEachStatement.
"""

import json
import re
import signal
import struct
from pathlib import Path

import harness
import scenes
from sources import line_of

HERE = Path(__file__).resolve().parent
SOURCE = HERE / "covered.c"


def lcov_lines(path):
    [record] = [record for record in path.read_text().split("end_of_record")
                if f"SF:{SOURCE}\n" in record]
    return {int(line): hits == "1" for line, hits in re.findall(r"^DA:(\d+),(\d+)$", record, re.M)}


def drcov_blocks(path):
    """The start of each image by its path, and the blocks as (path, offset, size)."""
    head, count, table = re.split(rb"BB Table: (\d+) bbs\n", path.read_bytes(), maxsplit=1)
    lines = head.decode().splitlines()
    modules = [line.split(", ") for line in lines[4:]]
    assert lines[0] == "DRCOV VERSION: 2" and len(table) == 8 * int(count)
    assert lines[2] == f"Module Table: version 2, count {len(modules)}"
    return ({module[-1]: int(module[1], 16) for module in modules},
            [(modules[index][-1], offset, size)
             for offset, size, index in struct.iter_unpack("<IHH", table)])


class Coverage(scenes.TestCase):
    def guest(self, *flags):
        return self.build(SOURCE, "-O0", *flags)

    def setUp(self):
        self.folder = self.scratch()

    def cover(self, *program, options=("-lcov", "lines"), status=0):
        result = harness.run(harness.under_hatpin(*program, tool="coverage", tool_options=options),
                             cwd=self.folder)
        self.assertEqual(result.status, status, result)
        return result

    def ran(self, *marks, file="lines"):
        lines = lcov_lines(self.folder / file)
        return [lines[line_of(SOURCE, mark)] for mark in marks]

    def test_lines_agree_with_gcov(self):
        self.succeeds(["gcc", f"-m{self.bits}", "--coverage", SOURCE, "-o", "covered"],
                      cwd=self.folder)
        self.succeeds(["./covered"], cwd=self.folder)
        report = self.succeeds(["gcov", "--json-format", "--stdout", "covered"], cwd=self.folder)
        [file] = json.loads(report.stdout)["files"]
        expected = {line["line_number"]: line["count"] > 0 for line in file["lines"]}
        self.cover(self.guest())
        lines = lcov_lines(self.folder / "lines")
        text = SOURCE.read_text().splitlines()
        expected = {number: ran for number, ran in expected.items()
                    if not text[number - 1].endswith(":")}  # a label has no code
        self.assertEqual({number: lines.get(number) for number in expected}, expected)
        self.assertEqual({text[number - 1] for number in lines.keys() - expected.keys()}, {"}"})
        functions = re.findall(r"FNDA:(\d),(\w+)", (self.folder / "lines").read_text())
        self.assertEqual({name: hits == "1" for hits, name in functions},
                         {each["name"]: each["execution_count"] > 0 for each in file["functions"]})

    def test_genhtml_reads_optimised_lines(self):
        result = self.cover(self.guest("-O2"), options=["-lcov", "lines", "-json"])
        summary = json.loads(result.stderr)
        self.assertEqual(self.ran("long after", "total = -1", "in the child"), [True, False, False])
        result = self.succeeds(["genhtml", "-o", "html", "lines"], cwd=self.folder)
        self.assertIn(f"({summary['lines_run']} of {summary['lines']} lines)", result.stdout)
        self.assertEqual(result.stderr, "")

    def test_blocks_of_a_stripped_program_hold_the_instructions_that_ran(self):
        program = self.guest("-no-pie", "-s")
        self.cover(program, options=["-o", "blocks", "-image", "cover*"])
        starts, blocks = drcov_blocks(self.folder / "blocks")
        start = {64: 0x400000, 32: 0x8048000}[self.bits]
        self.assertEqual(starts, {str(program): start})
        covered = {start + offset + i for _, offset, size in blocks for i in range(size)}
        listing = self.succeeds(["objdump", "-d", "--no-show-raw-insn", program]).stdout
        instructions = {int(word, 16) for word in re.findall(r"^ +(\w+):\t", listing, re.M)}
        tracer = harness.build_tool(HERE / "first_runs.c")
        trace = self.succeeds(harness.under_hatpin(program, tool=tracer)).stderr
        self.assertEqual(covered & instructions, {int(word, 16) for word in trace.split()})

    def test_crash(self):
        self.cover(self.guest(), "crash", status=-signal.SIGSEGV)
        self.assertEqual(self.ran("before the crash", "/* the crash", "after the crash"),
                         [True, True, False])

    def test_a_fault_that_a_handler_leaves(self):
        self.cover(self.guest(), "handled")
        self.assertEqual(self.ran("before the crash", "/* the crash", "after the crash"),
                         [True, True, False])

    def test_a_crash_in_a_later_round(self):
        self.cover(self.guest(), "overrun", status=-signal.SIGSEGV)
        self.assertEqual(self.ran("behind the store"), [True])

    def test_fork(self):
        self.cover(self.guest(), "fork")
        [child] = self.folder.glob("lines.*")
        self.assertEqual(self.ran("in the child", "in the parent"), [False, True])
        self.assertEqual(self.ran("in the child", "in the parent", file=child), [True, False])

    def test_exec(self):
        self.cover(self.guest(), "exec")
        self.assertEqual(self.ran("/* the exec", "printf("), [True, False])

    def test_unloaded_library(self):
        source = HERE / "leaking.c"
        library = self.build(source, "-O0", "-w", "-shared", "-fPIC", suffix=".so")
        self.cover(self.build(source, "-O0", "-w"), "library", library,
                   options=["-lcov", "lines", "-image", "*.so"])
        functions = re.findall(r"FNDA:1,(\w+)", (self.folder / "lines").read_text())
        self.assertEqual(functions, ["from_library"])

    def test_nothing_to_measure_is_said(self):
        self.assertIn("compile with -g", self.cover(self.guest("-no-pie", "-s")).stderr)
        self.assertIn("no image matches", self.cover(self.guest(), options=["-image", "x"]).stderr)


class Coverage32(Coverage):
    bits = 32
