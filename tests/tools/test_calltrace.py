"""calltrace shows what the guests' sources say."""

import collections
import signal

import scenes


class Calltrace(scenes.TestCase):
    def lines(self, options, *program, **run_options):
        text = self.run_tool(f"calltrace {options}", *program, **run_options).stderr
        return [line.split(" ", 1)[1] for line in text.splitlines() if line[0].isdigit()]

    def test_arguments_results_and_tail_calls(self):
        lines = self.lines("-function add -function by_* -args 2", self.guest(), "calls")
        self.assertEqual(lines[:6], ["-> add (0x1, 0x2)", "<- add = 0x4",
                                     "-> by_tail_call (0x1, 0x4)", "  -> add (0x1, 0x4)",
                                     "  <- add = 0xc", "<- by_tail_call = 0xc"])
        self.assertEqual(len(lines), 18)

    def test_the_program_alone_by_default(self):
        events = self.json_from("calltrace", self.guest(), "calls")
        self.assertEqual({event["image"] for event in events}, {str(self.guest())})
        self.assertEqual([event["result"] for event in events
                          if (event["function"], event["event"]) == ("descend", "return")],
                         ["0x1", "0x2", "0x3"])
        depths = {event["function"]: event["depth"] for event in events}
        self.assertEqual(depths["compare"], depths["qsort@plt"] + 1)
        stripped = self.json_from("calltrace", self.guest("-s"), "calls")
        add = [event for event in stripped if event.get("arguments") == ["0x1", "0x2", "0x3"]]
        self.assertRegex(add[0]["function"], r"^counted\+0x\w+$")

    def test_a_library(self):
        call, result = self.json_from("calltrace -image libc.so* -function qsort", self.guest(),
                                      "calls")
        self.assertEqual((call["arguments"][1:], result["event"]), (["0x10", "0x1"], "return"))

    def test_an_exception(self):
        self.assertEqual(
            self.lines("-args 0 -function shapes::?????", self.throwing_guest()),
            ["-> shapes::outer(long)", "  -> shapes::inner(long)",
             "  <- shapes::inner(long) unwound", "<- shapes::outer(long) unwound",
             "-> shapes::after(long)", "<- shapes::after(long) = 0x3"])

    def test_threads_and_children(self):
        events = self.json_from("calltrace -function work -function add", self.guest(),
                                "threads", 1)
        self.assertEqual(sorted(collections.Counter(event["thread"] for event in events).values()),
                         [2, 2, 2, 4])
        parent = self.json_from("calltrace -function forks -function chdir", self.guest(),
                                "forks")
        call, _ = self.read_json(self.child_file())
        self.assertEqual([event["function"] for event in parent], ["forks", "forks"])
        self.assertEqual((call["depth"], f"out.{call['thread']}"), (1, self.child_file()))

    def test_a_crash(self):
        lines = self.lines("-args 1", self.guest(), "crash", status=-signal.SIGSEGV)
        self.assertEqual([line.split()[:2] for line in lines[-2:]],
                         [["->", "fault"], ["->", "load"]])


class Calltrace32(Calltrace):
    bits = 32

    def test_fetching_the_address_is_no_call(self):
        self.assertIn("get_pc_thunk", self.succeeds(["nm", self.guest()]).stdout)
        named, stripped = (self.lines("", self.guest(*flags), "deep") for flags in ([], ["-s"]))
        self.assertNotIn("get_pc_thunk", "".join(named))
        self.assertAlmostEqual(len(stripped), 2 * 5001, delta=40)
