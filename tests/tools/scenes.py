"""Runs the scenes of counted.c under a ready-made tool."""

import json
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent

# Each tool, with options that have it write JSON about any scene to the file "out".
EVERY_TOOL = [f"{tool} -json {'-summary' if tool == 'coverage' else '-o'} out" for tool in (
    "calltrace -image counted", "coverage", "icount", "itrace -image counted", "leaks",
    "memtrace -image counted", "mix", "peek -at __libc_start_main -at chdir", "profile")]


def command(tool, *program, options=()):
    """`tool` is a name with the tool's options."""
    name, *tool_options = tool.split()
    return harness.under_hatpin(*program, options=options, tool=name, tool_options=tool_options)


def spun(*rounds):
    """The instructions of these calls to spin."""
    return sum(2 * count + 1 for count in rounds)


class TestCase(harness.TestCase):
    bits = 64  # a subclass with 32 runs the same tests on i386 programs

    def build(self, source, *flags, **keywords):
        return harness.build_guest(HERE / source, f"-m{self.bits}", *flags, **keywords)

    def guest(self, *flags):
        return self.build("counted.c", "-pthread", *flags)

    def throwing_guest(self):
        return self.build("throwing.cc")

    def run_tool(self, tool, *program, status=0, options=()):
        """Runs in a new `self.folder`."""
        self.folder = self.scratch()
        result = harness.run(command(tool, *program, options=options), cwd=self.folder)
        self.assertEqual(result.status, status, f"\n{result}")
        return result

    def read_json(self, name="out"):
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]

    def json_from(self, tool, *program, **run_options):
        self.run_tool(f"{tool} -json -o out", *program, **run_options)
        return self.read_json()

    def child_file(self, pattern="out.*"):
        (file,) = self.folder.glob(pattern)
        return file.name
