"""The options, streams and processes of `hatpin solve`."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import harness
import solving
from solving import ANSWER, FEW, challenges, command

ALMOST_GIVEN = (*FEW, "--prefix", ANSWER[:5], "--suffix", ANSWER[-2:], "--length", len(ANSWER))


def processes_of(program):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [file.parent.name] * (bytes(program) in file.read_bytes())
        except OSError:
            pass
    return found


class Command(solving.TestCase):
    def test_needs_no_options(self):
        result = self.succeeds(command([], challenges(), "forward"))
        self.assertEqual(result.stdout, ANSWER + "\n")
        self.assertRegex(result.stderr, r"(?m)^fl\{\.{6}  [\d,]+ runs, [\d,]+ runs/s$")

    def test_argument(self):
        self.solves(challenges(), "forward", "argument", "--key={}", options=FEW)

    def test_temporary_file(self):
        folder = self.scratch()
        self.solves(challenges(), "forward", "file", "{}", options=[*ALMOST_GIVEN, "--file"],
                    variables={"TMPDIR": str(folder)})
        self.assertEqual(list(folder.iterdir()), [])

    def test_named_file_is_removed_and_never_overwritten(self):
        key = self.scratch() / "key"
        program, options = (challenges(), "forward", "file", key), [*ALMOST_GIVEN, "--file", key]
        self.solves(*program, options=options)
        self.assertFalse(key.exists())
        key.write_text("mine")
        self.is_refused(command(options, *program), "new file")
        self.assertEqual(key.read_text(), "mine")

    def test_what_is_given_is_not_searched(self):
        report = self.solves(challenges(), "forward", options=[*ALMOST_GIVEN, "--jobs=1"])
        self.assertLess(report["runs"], 100)

    def test_suffix_without_a_length(self):
        self.solves(challenges(), "length_last", options=[*FEW, "--prefix=fl{", "--suffix=}"])

    def test_fresh_starts_and_scripts(self):
        self.solves(challenges(), "traces_itself", options=[*ALMOST_GIVEN, "--fresh", "--jobs", 3])
        script = self.scratch() / "script"
        script.write_text(f'#!/bin/sh\nexec "{challenges()}" forward argument "=$1"\n')
        script.chmod(0o755)
        self.solves(script, "{}", answer=ANSWER,
                    options=["--prefix", ANSWER[:-1], "--length", len(ANSWER), "--charset", "{}"])

    def test_success_and_failure_decide(self):
        for option, text in ("--success", "opens"), ("--failure", "shut"):
            self.solves(challenges(), "any_ending", options=[*FEW, option, text],
                        variables={"ALWAYS_ZERO": "1"})
        for option, text in ("--success", "never said"), ("--failure", "door"):
            words = command([*ALMOST_GIVEN, option, text], challenges(), "forward")
            result = self.is_refused(words, "not confirmed", status=1)
            self.assertEqual(result.stdout, "")

    def test_a_native_run_has_the_last_word(self):
        words = command([*ALMOST_GIVEN, "--success", "opens"], challenges(), "never_native")
        self.is_refused(words, "not confirmed", status=1)

    def test_json_without_an_answer(self):
        result = harness.run(command([*ALMOST_GIVEN, "--json"], challenges(), "constant_time"))
        report = json.loads(result.stdout)
        self.assertEqual((result.status, report["version"], report["solved"], report["answer"]),
                         (1, 1, False, None))

    def test_bars_show_the_outlier(self):
        text = self.succeeds(command([*FEW, "--verbose"], challenges(), "forward")).stderr
        marked = re.findall(r"(?m)^ +[\d,]+ \u2588{36} (.+)  <--$", text)
        self.assertEqual(marked, ["9", *("' '" if each == " " else each for each in ANSWER)])
        self.assertRegex(text, r"position 1: instructions in the program\n.* f  <--\n"
                               r" +[\d,]+ \u2588 +_ e t .* and 7 more\n")

    def test_interrupt_tells_what_is_known_and_leaves_no_process(self):
        program = Path(shutil.copy(challenges(), self.scratch()))
        solver = self.enterContext(subprocess.Popen(
            command([*FEW, "--timeout", "1000"], program, "lingers"), text=True,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.addCleanup(solver.kill)
        self.assertTrue(any(line.startswith("fl{.") for line in solver.stderr))
        self.assertIn(str(solver.pid), processes_of(program))
        os.kill(solver.pid, signal.SIGINT)
        self.assertIn("known so far: fl{......", solver.stderr.read())
        self.assertEqual((solver.wait(), solver.stdout.read()), (-signal.SIGINT, ""))
        self.assertEqual(processes_of(program), [])

    def test_bad_command_lines(self):
        for options, phrase in [("--nonsense", "--help"), ("--length 0", "1 to 256"),
                                ("--jobs many", "whole number"), ("--timeout -1", "seconds"),
                                ("--charset aa", "two characters"), ("--prefix", "needs a value"),
                                ("--prefix abc --length 2", "--length"), ("--file", "{}"),
                                ("--success=", "empty"), ("program", "solve -- program")]:
            self.is_refused(command(options.split(), "true"), phrase)
        self.is_refused([harness.HATPIN, "solve"], "no program")
        self.is_refused(command([], "./missing"), "./missing", status=127)

    def test_a_program_that_cannot_start(self):
        damaged = self.scratch() / "damaged"
        damaged.write_bytes(challenges().read_bytes()[:100])
        damaged.chmod(0o755)
        self.is_refused(command([], damaged), "damaged", status=126)
        damaged.write_bytes(challenges().read_bytes().replace(b"libc.so.6", b"lost.so.6"))
        self.is_refused(command([], damaged), "lost.so.6", status=127)

    def test_each_option_is_documented(self):
        text = self.succeeds([harness.HATPIN, "solve", "-h"]).stdout
        listed = re.findall(r"(?m)^  (--\w+)", text)
        page = (harness.ROOT / "docs" / "solve.md").read_text()
        self.assertIn("--charset", listed)
        self.assertEqual([option for option in listed if f"| `{option}" not in page], [])
