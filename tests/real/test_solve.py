"""`hatpin solve` on long answers over all of printable ASCII, and on Windows programs."""

import os
import sys

import harness
import windows

sys.path.append(str(harness.TESTS / "solve"))
import solving  # noqa: E402

LONG = "CTF{aaa_h4rd_Qu3st10n%_w1th_m0re_thAn_32}"
TIMEOUT = 600


class Long(solving.TestCase):
    def solves_each(self, flags, reader, *checks):
        program = solving.challenges(*flags.split(), answer=LONG)
        for check in checks:
            with self.subTest(check):
                self.solves(program, check, reader, answer=LONG, timeout=TIMEOUT,
                            variables={"ALWAYS_ZERO": "1"})

    def test_optimised(self):
        self.solves_each("-O2", "fgets", "backward", "less_work", "noisy", "by_memcmp", "by_words")

    def test_static_with_scanf(self):
        self.solves_each("-O0 -static -s", "scanf", "shuffled", "from_the_end", "any_ending",
                         "ties", "bytecode", "by_strcmp")

    def test_32_bit(self):
        self.solves_each("-m32 -O2 -static -s", "fgets", "crashes", "by_strcmp")

    def test_serial_number_whose_form_is_checked_first(self):
        serial = "K7-93-AB-P0-LM"
        for level in "-O0", "-O2":
            self.solves(solving.challenges(level, answer=serial), "grouped", answer=serial,
                        timeout=TIMEOUT)

    def test_go(self):
        program = self.scratch() / "door"
        self.succeeds(["go", "build", "-o", program, harness.TESTS / "real/programs/door.go"],
                      timeout=TIMEOUT, env=dict(os.environ, GOCACHE=str(harness.CACHE / "go")))
        self.solves(program, answer="g0{ph3r}", timeout=TIMEOUT)

    def test_a_beginning_before_a_hash_is_no_answer(self):
        result = self.finds_no_signal(solving.challenges(), "hashed_rest", timeout=TIMEOUT)
        self.assertRegex(result.stderr, r"beyond fl\.*, ")

    def test_constant_time(self):
        for flags in ["-O3"], ["-O0", "-static"]:
            self.finds_no_signal(solving.challenges(*flags, answer=LONG), "constant_time", "scanf",
                                 timeout=TIMEOUT)


class Windows64(windows.TestCase, solving.TestCase):
    def test_finds_the_answer(self):
        program = self.build(solving.SOURCE, "-s", '-DANSWER="4a2"')
        self.solves(program, "forward", answer="4a2", options=["--charset", "0-5a-c"],
                    variables=windows.environment(), timeout=TIMEOUT)


class Windows32(windows.TestCase, solving.TestCase):
    bits = 32

    def test_finds_an_argument_behind_strcmp(self):
        program = self.build(solving.SOURCE, "-s", '-DANSWER="4a2"')
        self.solves(program, "by_strcmp", "argument", "={}", answer="4a2",
                    options=["--charset", "0-5a-c", "--length", "3"],
                    variables=windows.environment(), timeout=TIMEOUT)
