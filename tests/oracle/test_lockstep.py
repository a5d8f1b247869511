"""The lock-step checker finds nothing in sound runs, and does find a planted difference."""

import re
from pathlib import Path

import harness
import stepper

HERE = Path(__file__).resolve().parent
DIFFERENCE_STATUS = 99


def checked(*program, every="instruction"):
    return harness.under_hatpin(*program, tool=harness.build_tool(HERE / "lockstep.cpp"),
                                tool_options=["-every", every])


class LockStep(harness.TestCase):
    word_size = "-m64"

    def build(self, source, *flags):
        return harness.build_guest(source, self.word_size, "-msse2", "-static", *flags)

    def counts(self, result):
        """How many instructions were compared, and how many ran."""
        match = re.fullmatch(r"lockstep: no difference in (\d+) of (\d+) instructions\n",
                             result.stderr)
        self.assertTrue(match, result)
        return int(match[1]), int(match[2])

    def test_compares_all_but_the_unrepeatable_instructions(self):
        program = self.build(HERE / "programs" / "flow.S", "-nostdlib")
        steps = len(stepper.single_step(program).states)
        for every in ("instruction", "block"):
            result = self.succeeds(checked(program, every=every))
            self.assertEqual(self.counts(result), (steps - 2, steps))  # cpuid, and the exit

    def test_follows_a_program_with_libc(self):
        program = self.build(HERE / "chatty.c", "-lm")
        result = self.succeeds(checked(program, every="block"))
        self.assertEqual(result.stdout, self.succeeds([program]).stdout)
        compared, executed = self.counts(result)
        self.assertGreater(compared, 0.9 * executed)

    def test_reports_a_planted_difference(self):
        program = self.build(HERE / "planted.c")
        reports = {
            "rsi": r"[er]si differs.*translated +0x0+1234\n +native +0x0+\n.*mov esi, dword ptr",
            "xmm5": r"xmm5 differs.*translated +0x0+1234\n +native +0x0+\n.*movd xmm5, dword ptr",
            "rflags": r"[er]flags differs.*translated +0x0+202\n +native +0x0+246\n.*cmp dword ptr",
            "signal": r"the signal differs.*translated +none\n +native +Segm.*mov esi, dword ptr",
        }
        for place, pattern in reports.items():
            with self.subTest(place):
                result = harness.run(checked(program, place))
                self.assertEqual(result.status, DIFFERENCE_STATUS, result)
                self.assertRegex(result.stderr, "(?s)^lockstep: " + pattern)


class NarrowLockStep(LockStep):
    word_size = "-m32"

    def test_follows_special_instructions(self):
        program = self.build(HERE / "programs" / "i386.S", "-nostdlib")
        compared, executed = self.counts(self.succeeds(checked(program)))
        self.assertEqual(compared, executed - 4)  # two system calls, into and bound
