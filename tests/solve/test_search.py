"""`hatpin solve` finds the answer to each kind of challenge, and makes up none."""

import solving
from solving import FEW, challenges


class Search(solving.TestCase):
    def solves_each(self, *checks, program=None):
        for check in checks:
            with self.subTest(check):
                self.solves(program or challenges(), check, options=FEW)

    def test_order(self):
        for check in "forward", "backward", "shuffled":
            self.assertEqual(self.solves(challenges(), check, options=FEW)["order"], check)

    def test_more_work_or_less(self):
        for work in "more", "less":
            self.assertEqual(self.solves(challenges(), f"{work}_work", options=FEW)["work"], work)

    def test_length_checked_late_or_never(self):
        self.solves_each("length_last", "from_the_end", "any_ending", "staged")

    def test_transforms_and_bytecode(self):
        self.solves_each("chained", "encoded", "bytecode")

    def test_signal_that_the_total_hides(self):
        self.solves_each("balanced", "noisy", "unsteady", "last_unbranched")

    def test_backtracking(self):
        self.solves_each("decoy")
        self.solves(challenges("-O0", answer="90210"), "ties", answer="90210",
                    options=["--charset", "0-9"])

    def test_form_is_checked_first(self):
        self.solves(challenges("-O0", answer="90210"), "serial", answer="90210",
                    options=["--charset", "a-z0-9"])
        self.solves(challenges(answer="KQ-ZB-XM"), "grouped", answer="KQ-ZB-XM",
                    options=["--charset", "a-fKQZBXMA-"])
        self.solves(challenges("-O0", answer="a_fl"), "lower_case", answer="a_fl", options=FEW)
        self.solves_each("braced", program=challenges("-O0"))

    def test_program_that_asks_again_for_ever(self):
        self.solves(challenges(), "asks_again", options=[*FEW, "--timeout", "0.4"])

    def test_success_as_a_status_other_than_0(self):
        result = self.succeeds(solving.command(FEW, challenges(), "returns_true"))
        self.assertEqual(result.stdout, solving.ANSWER + "\n")

    def test_widening(self):
        for check, counted in [("forward", "program"), ("in_library", "libraries"),
                               ("by_words", "comparisons")]:
            self.assertEqual(self.solves(challenges(), check, options=FEW)["counted"], counted)
        self.solves_each("by_strcmp", "by_memcmp")
        answer = "fl{a_Z_9_make_a_ZZ}"
        self.solves(challenges(answer=answer), "by_vectors", answer=answer, options=FEW)

    def test_crashes_and_hangs(self):
        for check in "crashes", "spins", "blocks":
            self.solves(challenges(), check, options=[*FEW, "--timeout", "0.2"])

    def test_defences(self):
        self.solves_each("traces_itself", "sleeps", "in_child")

    def test_static_and_stripped(self):
        self.solves_each("shuffled", "by_strcmp", program=challenges("-O0", "-static", "-s"))

    def test_32_bit(self):
        self.solves_each("bytecode", "traces_itself", program=challenges("-m32"))
        self.solves(challenges("-m32", "-static", "-s"), "backward", "argument", "={}", options=FEW)

    def test_output_that_differs_for_every_guess(self):
        self.solves(challenges(), "talkative", options=FEW, variables={"ALWAYS_ZERO": "1"})

    def test_a_blank_is_no_progress_to_scanf(self):
        self.solves(challenges("-O0", answer="90210"), "length_last", "scanf", answer="90210",
                    options=["--charset", "0-9a-f "])

    def test_constant_time_is_refused(self):
        self.finds_no_signal(challenges(), "constant_time", options=["--charset", "fl{a_Z 9}"])

    def test_a_beginning_with_its_own_message_is_no_answer(self):
        result = self.finds_no_signal(challenges(), "partly_constant",
                                      options=[*FEW, "--length", "9"])
        self.assertIn("beyond fl.......,", result.stderr)
