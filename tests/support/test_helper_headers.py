"""instlib.H and the other helper headers.

marks.S runs 3 instructions, 100 rounds of 6, and 13 more, 5 of them the iterations of one rep.
An event sees the count of all blocks before its own.
"""

import signal
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
TOTAL = 3 + 100 * 6 + 13


def command(words, *program, options=()):
    tool = harness.build_tool(HERE / "helpers.cpp", "-O1")
    return harness.under_hatpin(*program, options=options, tool=tool, tool_options=words.split())


class Helpers(harness.TestCase):
    def setUp(self):
        self.guest = harness.build_guest(HERE / "marks.S", "-nostdlib", "-static")
        symbols = self.succeeds(["nm", self.guest]).stdout.splitlines()
        self.at = {name: int(value, 16) for value, _, name in map(str.split, symbols)}

    def lines(self, words, *program, **keywords):
        result = self.succeeds(command("-skip_int3 " + words, *program or [self.guest], **keywords))
        self.assertEqual(result.stderr, "")
        return [line.split() for line in result.stdout.splitlines()]

    def events(self, words):
        """Each as its name, its address and the instructions before it."""
        return [(line[0], int(line[1], 16), int(line[3]))
                for line in self.lines(words) if len(line) == 4]

    def call(self, number):
        """The address of `work`, and the count as it is entered for this time."""
        return self.at["work"], 3 + 6 * (number - 1) + 1

    def test_models(self):
        self.assertEqual(self.lines("-do models"), [])

    def test_count(self):
        self.assertEqual(self.lines("-do count"), [["first", str(TOTAL), str(TOTAL - 4)]])

    def test_int3_stays_unless_skipped(self):
        self.assertEqual(harness.run(command("", self.guest)).status, -signal.SIGTRAP)

    def test_follow_child(self):
        self.assertEqual(self.lines("-do count", self.guest, self.guest, options=["-follow_execv"]),
                         [["second", str(TOTAL), str(TOTAL - 4)]])

    def test_alarms(self):
        work, again = self.at["work"], self.at["again"]
        self.assertEqual(self.events(f"-do alarms -label {work}"),
                         [("address", *self.call(3)), ("count", *self.call(40)),
                          ("count", *self.call(80)), ("mark", again + 10, 603)])

    def selected(self, words, *program):
        lines = self.lines(f"-do filter {words}", *program)
        return [(" ".join(image), address) for *image, address in lines]

    def test_filter_by_routine(self):
        for name in "work", "also_work":
            self.assertEqual(self.selected(f"-filter_rtn none -filter_rtn {name}"),
                             [(str(self.guest), f"{self.at['work']:#018x}")])

    def test_filter_by_library(self):
        guest = harness.build_guest(HERE / "two_threads.c", "-pthread")
        for words, expected in ("", 3), ("-filter_no_shared_libs", 1):
            images = {image for image, _ in self.selected(words, guest)} - {"[vdso]"}
            self.assertEqual((len(images), str(guest) in images), (expected, True))

    def test_control(self):
        start, work = ("start", self.at["_start"], 0), self.at["work"]
        for words, expected in (
                ("", [start]),
                ("-controller_default_start 0", []),
                ("-skip 10 -length 60", [("start", *self.call(2)), ("stop", *self.call(12))]),
                ("-length 12", [start, ("stop", *self.call(2))]),
                (f"-start_address {work:#x}:4 -stop_address work:count6",
                 [("start", *self.call(4)), ("stop", *self.call(6))]),
                (f"-start_address marks+{work - 0x400000:#x}", [("start", *self.call(1))]),
                ("-control start:address:work:count2,stop:enter_func:work,repeat:2",
                 [(name, *self.call(number)) for name, number in
                  (("start", 2), ("stop", 3), ("start", 5), ("stop", 6))]),
                ("-control precond:address:work+1:count9,start:ssc:111:bcast",
                 [("start!", self.at["again"] + 10, 603)]),
                ("-control stats-emit:icount:300,repeat",
                 [start, ("stats-emit", *self.call(50)), ("stats-emit", *self.call(100))])):
            with self.subTest(words):
                self.assertEqual(self.events("-do control " + words), expected)

    def test_control_of_threads(self):
        guest = harness.build_guest(HERE / "two_threads.c", "-pthread")
        for chain, expected in (("start:address:work:count2", ["start 0", "start 1"]),
                                ("start:address:work:tid1", ["start 1"]),
                                ("start:address:work:count2:bcast,stop:address:work",
                                 ["start! 0", "stop 1", "stop 0"])):
            first, *events = self.lines(f"-do control -control {chain}", guest)
            self.assertEqual(first, ["has_start", "1"])
            self.assertEqual([f"{line[0]} {line[2]}" for line in events], expected)

    def test_old_control(self):
        self.assertEqual(self.events("-do old -old_skip 10 -old_length 60"),
                         [("start", *self.call(2)), ("stop", *self.call(12))])

    def test_bad_chains(self):
        for chain, phrase in (("start", "EVENT:ALARM:VALUE"), ("repeat", "at least one event"),
                              ("go:icount:1", "'go'"), ("start:timeout:1", "'timeout'"),
                              ("start:icount:x", "'x'"), ("start:icount:1:global", "'global'")):
            result = harness.run(command(f"-do control -control {chain}", self.guest))
            self.assertEqual(result.status, 255)
            self.assertIn(phrase, result.stderr)
