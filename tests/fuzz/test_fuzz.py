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

    def test_outs_through_fs(self):
        self.check(64, "64 6f", "64 67 f2 6f")

    def test_the_last_segment_prefix_counts(self):
        for bits in 64, 32:
            self.check(bits, "65 64 ac", "65 64 d7", "64 3e 8b 00", "65 36 33 00")

    def test_a_stack_that_is_not_canonical(self):
        self.check(64, "48 0f ba ec 3e 9d", "48 0f ba ec 3e c3", "48 0f ba ed 3e ff 55 00")
