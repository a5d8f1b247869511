"""A short pass of each fuzzer with a fixed seed, and the inputs that once failed."""

import unittest

import harness
import parsers
import random_code


@unittest.skipUnless(parsers.is_available(), "needs clang and libclang-rt-14-dev")
class Parsers(harness.TestCase):
    def check(self, name, runs):
        # The operands of comparisons include addresses, which would make each run another.
        result = parsers.fuzz(name, "-seed=1", f"-runs={runs}", "-use_cmp=0")
        self.assertEqual(result.status, 0, f"\n{result}")
        self.assertIn(f"Done {runs} runs", result.stderr)

    def test_program(self):
        self.check("program", 10_000)

    def test_image(self):
        self.check("image", 1500)

    def test_command_line(self):
        self.check("command_line", 10_000)

    def test_peek(self):
        self.check("peek", 2000)

    def test_suppressions(self):
        self.check("suppressions", 5000)


class RandomCode(harness.TestCase):
    def check(self, bits, *codes):
        self.assertEqual(random_code.check(bits, 1, [bytes.fromhex(code) for code in codes]), [])

    def test_64_bits(self):
        self.check(64)

    def test_32_bits(self):
        self.check(32)

    def test_system_instructions_through_fs(self):
        for bits in 64, 32:
            self.check(bits, "64 6f", "64 67 f2 6f", "64 0f 00 10", "64 0f 78 4e 00", "64 0f c7 38",
                       "64 0f 01 3f")

    def test_flags_behind_a_branch_that_the_processor_runs(self):
        self.check(32, "f9 66 73 10 42", "f9 66 e3 10 42", "31 c9 f9 67 f3 a4 42")

    def test_instructions_that_the_kernel_may_run(self):
        self.check(32, "2e 0f 00 07 42", "2e 0f 01 27 42", "0f 00 0f 42", "66 0f 00 c1 42",
                   "3e " * 10 + "0f 01 e2 41", "66 " * 10 + "0f 00 c8 42",
                   "2e 0f 00 0d 00 00 00 20")

    def test_setting_the_base_of_fs_clears_its_selector(self):
        self.check(64, "66 b8 2b 00 8e e0", "8c e6")

    def test_a_step_with_the_nested_task_flag_set(self):
        self.check(32, "68 02 42 00 00 9d d6 42")

    def test_an_ignored_rex_prefix_stays_ignored(self):
        self.check(64, "49 64 ad", "b9 02 00 00 00 31 d2 48 f3 ad")

    def test_the_last_segment_prefix_counts(self):
        for bits in 64, 32:
            self.check(bits, "65 64 ac", "65 64 d7", "64 3e 8b 00", "65 36 33 00")

    def test_nothing_of_the_engines_lies_below_address_zero(self):
        self.check(32, "31 c0 8b 40 a0", "31 c0 89 80 00 f0 ff ff")

    def test_a_stack_that_is_not_canonical(self):
        self.check(64, "48 0f ba ec 3e 9d", "48 0f ba ec 3e c3", "48 0f ba ed 3e ff 55 00",
                   "48 0f ba ec 3e ff 1c 24", "48 0f ba ed 3e 8e 65 00")
