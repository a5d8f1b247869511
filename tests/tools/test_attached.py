"""The ready-made tools in a running process, which must go on whatever they find.

It is also the test of HATPIN_ForEachFoundMapping and HATPIN_SetDetachStatus.
"""

import json
import re
import sys

import harness
import scenes
from sources import line_of

sys.path.append(str(harness.TESTS / "attach"))
import targets  # noqa: E402

SOURCE = scenes.HERE / "serving.c"


class Attached(targets.TestCase):
    def serve(self, *flags):
        self.folder = self.scratch()
        self.program = harness.build_guest(SOURCE, "-O0", "-w", "-pthread", "-Wl,-z,now",
                                           *self.FLAGS, *flags)
        self.process = self.start(self.program, env={})

    def ask(self, line):
        self.process.stdin.write(line.encode())
        self.answers(self.process)

    def visit(self, tool, line, status=0):
        """Attaches while the process serves one line, and gives the tool's standard error."""
        name, *options = tool.split()
        log = self.attach(self.process, *options, tool=name, cwd=self.folder)
        self.ask(line)
        self.assertEqual(harness.run([harness.HATPIN, "detach", self.process.pid]).status, status)
        self.answers(self.process)
        return log.read_text()

    def json_from(self, tool, line, **keywords):
        text = self.visit(f"{tool} -json", line, **keywords)
        return [json.loads(each) for each in text.splitlines()]

    def test_leaks_knows_what_older_blocks_hold(self):
        for flags in (), ("-static-pie",):
            self.serve(*flags)
            [report] = self.json_from("leaks -error_exitcode 7", "l", status=7)
            groups = {group["bytes"]: group["stack"]["frames"] for group in report["groups"]}
            self.assertEqual((sorted(groups), report["bad_frees"]), ([1004, 1005, 2003, 5003], []))
            self.assertEqual(groups[1005][0]["line"], line_of(SOURCE, "the plain leak"))
            self.assertEqual(report["reachable"], {"bytes": 1001 + 1002 + 2001 + 2002, "blocks": 4})
            self.ends_well(self.process)

    def test_leaks_finds_bad_frees(self):
        self.serve()
        text = self.visit("leaks", "f")
        for phrase in ("Double free", "a block from before the attach", "    2 bad frees",
                       "at offset 16 in a block of 3,000 bytes", "at the detach, without"):
            self.assertIn(phrase, text)

    def test_leaks_among_threads_that_are_in_the_allocator(self):
        self.serve()
        self.ask("t")
        self.ask("r")
        for _ in range(4):
            [report] = self.json_from("leaks", "")
            self.assertEqual((report["groups"], report["bad_frees"]), ([], []))

    def test_coverage(self):
        self.serve()
        self.visit("coverage -lcov lines -o blocks", "l")
        lines = dict(re.findall(r"DA:(\d+),(\d)", (self.folder / "lines").read_text()))
        self.assertEqual([lines[str(line_of(SOURCE, mark))] for mark in
                          ("the plain leak", "(2003)", "before the attach", "asked for bad")],
                         ["1", "1", "0", "0"])
        self.assertIn(bytes(self.program), (self.folder / "blocks").read_bytes())

    def test_peek(self):
        self.serve()
        events = self.json_from("peek -at keep_and_lose -at realloc -show int(arg0),stack,ret", "l")
        self.assertEqual([(event["at"], event["returned"]) for event in events],
                         [("keep_and_lose", False), ("realloc", False), ("realloc", True),
                          ("keep_and_lose", True)])
        self.assertEqual(events[0]["values"], {"int(arg0)": "77", "stack": "keep_and_lose < main"})

    def test_counts_and_traces_agree(self):
        totals = []
        for tool in "mix", "profile", "itrace", "memtrace", "calltrace":
            self.serve()
            chosen = "" if tool == "profile" else "-function keep_and_lose"
            totals.append(self.json_from(f"{tool} {chosen}", "l"))
        [mix], [profile], instructions, accesses, calls = totals
        [function] = [each for each in profile["functions"] if each["name"] == "keep_and_lose"]
        self.assertEqual([mix["instructions"], function["self"]], 2 * [len(instructions)])
        self.assertEqual(accesses[0]["pc"][-3:], instructions[0]["pc"][-3:])
        self.assertEqual((calls[0]["arguments"][0], calls[1]["event"]), (hex(77), "return"))

    def test_a_full_disk_spares_the_process(self):
        self.serve()
        for tool in "icount", "itrace", "leaks":
            self.assertIn("No space left", self.visit(f"{tool} -o /dev/full", "", status=125))
        self.ends_well(self.process)


class Attached32(Attached):
    FLAGS = targets.I386
