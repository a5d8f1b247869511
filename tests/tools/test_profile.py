"""profile agrees with Callgrind, and keeps its stacks where control does not simply return."""

import re
import shutil
import signal
import subprocess
from xml.etree import ElementTree

import scenes
from scenes import spun

OWN_FUNCTIONS = ("calls", "add", "by_tail_call", "descend", "compare", "spin")


def annotated(file, *options):
    """The counts that callgrind_annotate shows for functions, and for the lines of counted.c."""
    result = subprocess.run(["callgrind_annotate", "--threshold=100", "--show-percs=no", *options,
                             file], capture_output=True, text=True, check=True, cwd="/")
    assert not result.stderr, result.stderr
    rows = [(text, int(count.replace(",", "")))
            for count, text in re.findall(r"(?m)^ *([\d,]+)  (.*)", result.stdout)]
    functions = {found[1]: count for text, count in rows
                 if (found := re.fullmatch(r".+:(\w+) \[.*/counted\]", text))}
    source = set((scenes.HERE / "counted.c").read_text().splitlines())
    return functions, [row for row in rows if row[0] in source and row[0].strip() != "}"]


class Profile(scenes.TestCase):
    def profile(self, *program, **run_options):
        """The functions by name, and the folded stacks."""
        self.json_from("profile -folded folded -flame svg", *program, **run_options)
        return self.read_profile("")

    def read_profile(self, suffix):
        (report,) = self.read_json("out" + suffix)
        lines = (self.folder / f"folded{suffix}").read_text().splitlines()
        stacks = [(path, int(count)) for path, count in (line.rsplit(" ", 1) for line in lines)]
        self.assertEqual(sum(count for _, count in stacks), report["instructions"])
        self.assertLessEqual(max(function["inclusive"] for function in report["functions"]),
                             report["instructions"])
        self.report = report
        return ({function["name"]: function for function in report["functions"]},
                {path.partition(";main;")[2] or path: count for path, count in stacks})

    def test_against_callgrind(self):
        guest = self.guest()
        self.run_tool("profile -o ours", guest, "calls")
        self.succeeds(["valgrind", "--tool=callgrind", "--separate-recs=1", "--skip-plt=no",
                       "--callgrind-out-file=theirs", guest, "calls"], cwd=self.folder)
        ours, theirs = (annotated(self.folder / name) for name in ("ours", "theirs"))
        for name in OWN_FUNCTIONS:
            self.assertEqual(ours[0][name], theirs[0][name], name)
        self.assertGreater(len(ours[1]), 10)
        self.assertEqual(ours[1], theirs[1])
        ours, theirs = (annotated(self.folder / name, "--inclusive=yes", "--auto=no")[0]
                        for name in ("ours", "theirs"))
        for name in "add", "by_tail_call", "compare":  # to Callgrind, the loop of spin is recursion
            self.assertEqual(ours[name], theirs[name], name)

    def test_calls(self):
        functions, stacks = self.profile(self.guest(), "calls")
        self.assertEqual([functions[name]["calls"] for name in OWN_FUNCTIONS[:4]], [1, 6, 3, 3])
        self.assertEqual(functions["descend"]["inclusive"], functions["descend"]["self"])
        self.assertEqual(functions["calls"]["inclusive"],
                         sum(count for path, count in stacks.items() if path.startswith("calls")))
        self.assertEqual(stacks["calls;by_tail_call;add"], stacks["calls;add"])
        self.assertIn("calls;qsort@plt", stacks)
        self.assertRegex("\n".join(stacks), r"(?m)^calls;qsort;.*;compare$")
        ids = [functions[name]["id"] for name in ("calls", "spin")]
        (edge,) = [edge for edge in self.report["calls"] if [edge["caller"], edge["callee"]] == ids]
        source = (scenes.HERE / "counted.c").read_text().splitlines()
        self.assertEqual((source[edge["line"] - 1].strip(), edge["calls"], edge["inclusive"]),
                         ("spin(500);", 1, spun(500)))

    def test_the_tables(self):
        text = self.run_tool("profile -lines -top 0", self.guest(), "calls").stderr
        self.assertRegex(text, r"\n +1,001 +[\d.]+% +[\d.]+% +1  spin  counted\n")
        self.assertRegex(text, r"%  .+/counted.c:\d+ in compare\n")

    def test_the_flame_graph_is_to_scale(self):
        functions, _ = self.profile(self.guest(), "threads", 1000)
        boxes = [(group[0].text.split("\n")[0], group[1].attrib)
                 for group in ElementTree.parse(self.folder / "svg").findall("{*}g")]
        widths = [sum(float(box["width"]) for name, box in boxes if name == wanted)
                  for wanted in ("all", "work")]
        self.assertAlmostEqual(widths[1] / widths[0],
                               functions["work"]["inclusive"] / self.report["instructions"], 4)

    def test_a_stripped_program_keeps_its_functions_apart(self):
        for guest in self.guest(), self.guest("-static"):  # the second has no .eh_frame_hdr
            stripped = shutil.copy(guest, self.scratch() / "bare")
            self.succeeds(["strip", stripped])
            symbols = self.succeeds(["nm", guest]).stdout
            named, unnamed = (self.profile(each, "calls")[0] for each in (guest, stripped))
            for name in OWN_FUNCTIONS[:5]:
                twin = unnamed["bare+0x" + re.search(rf"(?m)^0*(\w+) T {name}$", symbols)[1]]
                self.assertEqual([twin["self"], twin["calls"]],
                                 [named[name]["self"], named[name]["calls"]])

    def test_callgrind_annotate_lists_a_function_once_in_the_folder_of_its_source(self):
        self.run_tool("profile -o ours", self.guest(), "calls")
        text = self.succeeds(["callgrind_annotate", "--inclusive=yes", "--threshold=100",
                              "--auto=no", self.folder / "ours"], cwd=scenes.HERE).stdout
        self.assertEqual(text.count("counted.c:by_tail_call"), 1)

    def test_threads(self):
        functions, stacks = self.profile(self.guest(), "threads", 20_000)
        share = 100 * spun(20_000)
        self.assertEqual([functions["spin"][key] for key in ("self", "inclusive", "calls")],
                         [5 * share, 5 * share, 500])
        self.assertEqual(sorted(count for path, count in stacks.items() if path.endswith("spin")),
                         [2 * share, 3 * share])

    def test_a_child_has_its_callers_but_not_their_counts(self):
        self.assertEqual(self.profile(self.guest(), "forks")[1]["forks;spin"], spun(1000, 200))
        functions, stacks = self.read_profile(self.child_file()[len("out"):])
        self.assertEqual(stacks["forks;spin"], spun(30))
        self.assertEqual(functions["main"]["inclusive"], self.report["instructions"])

    def test_handlers_that_return_or_jump(self):
        functions, stacks = self.profile(self.guest(), "signals")
        self.assertEqual((functions["load"]["self"], stacks["signals;fault;load"]), (12, 12))
        self.assertEqual(stacks["signals;spin"], 4 * spun(100))
        (path,) = [path for path in stacks if path.endswith(";handle;spin")]
        self.assertRegex(path, "^signals;(raise|gsignal);")
        self.assertEqual(stacks[path], 4 * spun(10))

    def test_a_crash(self):
        _, stacks = self.profile(self.guest(), "crash", status=-signal.SIGSEGV)
        self.assertEqual(stacks["fault;load"], 3)
        functions, _ = self.profile(self.guest(), "late_crash", status=-signal.SIGSEGV)
        self.assertEqual(functions["load"]["self"], 3)
        pieces = [each["self"] for name, each in functions.items() if "piece" in name]
        self.assertEqual(sum(pieces) // 100, 400)

    def test_an_exception(self):
        _, stacks = self.profile(self.throwing_guest())
        self.assertIn("shapes::outer(long);shapes::inner(long)", stacks)
        self.assertIn("shapes::after(long)", stacks)

    def test_deep_recursion(self):
        functions, stacks = self.profile(self.guest(), "deep")
        self.assertEqual(functions["descend"]["calls"], 5001)
        self.assertEqual(sum(count for path, count in stacks.items() if "descend" in path),
                         functions["descend"]["inclusive"])

    def test_coroutines_do_not_pile_up_frames(self):
        functions, stacks = self.profile(self.guest(), "coroutines")
        self.assertEqual(functions["spin"]["inclusive"], 2000 * spun(10))
        self.assertLess(max(path.count(";") for path in stacks if "coroutine" in path), 12)

    def test_libraries_at_one_address(self):
        first = self.build("entry.c", "-shared", "-fPIC", suffix=".so")
        second = shutil.copy(first, self.scratch() / "second.so")
        self.profile(self.guest(), "libraries", first, second, second, first, second)
        self.assertEqual({function["image"]: function["calls"]
                          for function in self.report["functions"] if function["name"] == "entry"},
                         {str(first): 2, str(second): 3})


class Profile32(Profile):
    bits = 32
