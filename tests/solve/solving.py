"""What the quick and the slow tests of `hatpin solve` share."""

import json
import os
from pathlib import Path

import harness

SOURCE = Path(__file__).resolve().parent / "challenges.c"
ANSWER = "fl{a_Z 9}"
# The answer's characters, and those that some challenges treat specially.
FEW = ("--charset", "fl{a_Z 9}mzket3y0q%!")


def challenges(*flags, answer=None):
    return harness.build_guest(SOURCE, *flags, *([f'-DANSWER="{answer}"'] if answer else []))


def command(options, *program):
    return [harness.HATPIN, "solve", *options, "--", *program]


class TestCase(harness.TestCase):
    def solves(self, *program, options=(), answer=ANSWER, variables=None, **run_options):
        """Gives the report."""
        result = self.succeeds(command(["--json", *options], *program),
                               env={**os.environ, **(variables or {})}, **run_options)
        report = json.loads(result.stdout)
        self.assertEqual((report["solved"], report["answer"]), (True, answer), f"\n{result}")
        self.assertIn("The door opens.", report["output"])
        return report

    def finds_no_signal(self, *program, options=(), **run_options):
        result = self.is_refused(command(options, *program), "no signal", status=1, **run_options)
        self.assertEqual(result.stdout, "")
        return result
