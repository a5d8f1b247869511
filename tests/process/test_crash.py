"""A crash says whose it is and where. The guest's own looks as it does natively."""

import signal
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
SOURCE = HERE / "crashing.c"


def line_of(text):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


class Crash(harness.TestCase):
    def report(self, way, *phrases):
        tool = harness.build_tool(SOURCE, "-g", "-O1")  # no tail calls, which lose frames
        command = harness.under_hatpin("/bin/true", way, tool=tool)
        return self.is_refused(command, *phrases, status=-signal.SIGSEGV).stderr

    def test_inlined_routine(self):
        report = self.report("inlined", "the tool crashed", "SIGSEGV at address 0x40", "thread 0",
                             "guest address 0x7")
        self.assertIn("#0 store_nowhere at", report)

    def test_libc_called_by_a_routine(self):
        report = self.report("libc", "the tool crashed", "guest address 0x7")
        self.assertRegex(report, r"#0 .*\(libc\.so\.6\+")
        self.assertRegex(report, rf"#1 pass_libc_a_bad_string at .*/crashing.c:{line_of('%zu')} ")

    def test_call_through_a_null_pointer(self):
        report = self.report("call", "the tool crashed", "at address 0 ")
        self.assertRegex(report, rf"#1 call_nothing at .*:{line_of('    no_function();')} ")
        self.assertIn("#2 on_instruction", report)

    def test_engine(self):
        report = self.report("api", "the engine crashed in a call from the tool")
        self.assertRegex(report, r"\(libhatpin\.so\+.*\n *#\d on_instruction at ")

    def test_thread_of_the_tool(self):
        report = self.report("thread", "the tool crashed", "tool's own threads")
        self.assertIn("#2 on_own_thread", report)

    def test_guest(self):
        result = harness.run(harness.under_hatpin("/usr/bin/perl", "-e", "unpack 'p', pack 'Q', 8"))
        self.assertEqual((result.status, result.stderr), (-signal.SIGSEGV, ""))
