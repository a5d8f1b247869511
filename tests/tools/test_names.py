"""All tools take a function by the name that its source gives it, and a file by any spelling.

It is also the test of HATPIN_ForEachInlinedCall.
"""

import json
import re
import shutil

import harness
import scenes
from sources import line_of

SOURCE = scenes.HERE / "named.cc"
# With the bytes that each loses.
NAMES = {"(anonymous namespace)::hidden": 101, "tagged": 102, "shop::Cart::operator()": 104,
         "shop::outer": 106, "twice<unsigned int>": 103, "shop::Cart::operator< <int>": 105}


class Names(scenes.TestCase):
    def events(self, tool, *options, program=None, **run_options):
        result = self.succeeds(harness.under_hatpin(program or self.build(SOURCE), tool=tool,
                                                    tool_options=["-json", *options]),
                               **run_options)
        return [json.loads(line) for line in result.stderr.splitlines()]

    def test_filters_and_places(self):
        events = self.events("calltrace", *(word for name in NAMES for word in ("-function", name)))
        self.assertEqual(len({event["function"] for event in events}), len(NAMES))
        events = self.events("peek", *(word for name in NAMES for word in ("-at", name)))
        self.assertCountEqual([event["at"] for event in events], NAMES)

    def test_suppressions(self):
        file = self.scratch() / "known"
        for name, size in *NAMES.items(), ("shop::middle", 106):
            file.write_text(f"hatpin-suppressions 1\nleak: {name}\n")
            [report] = self.events("leaks", "-suppressions", file)
            self.assertEqual(report["suppressed"], {"bytes": size, "blocks": 1}, name)

    def test_a_stack_has_the_inlined_calls(self):
        for compiler in filter(shutil.which, ("g++", "clang++")):
            [report] = self.events("leaks", program=self.build(SOURCE, compiler=compiler))
            self.assertEqual(
                [(frame["function"], frame["line"], frame["inlined"])
                 for frame in report["groups"][-1]["stack"]["frames"]
                 if frame["file"] == str(SOURCE)],
                [("shop::inner()", line_of(SOURCE, "in inner"), True),
                 ("shop::middle()", line_of(SOURCE, "in middle"), True),
                 ("shop::outer()", line_of(SOURCE, "in outer"), False),
                 ("main", line_of(SOURCE, "in main"), False)], compiler)

    def test_a_header_that_is_included_from_two_folders(self):
        folder = self.scratch()
        (folder / "sub").mkdir()
        (folder / "pick.h").write_text("static int pick(int x) {\nif (x)\nreturn 1;\nreturn 2;\n}")
        (folder / "main.c").write_text('#include "./pick.h"\nint other(void);\n'
                                       "int main(void) { return pick(1) + other() - 3; }")
        (folder / "sub" / "other.c").write_text('#include "../pick.h"\n'
                                                "int other(void) { return pick(0); }")
        self.succeeds(["gcc", "-g", "main.c", "sub/other.c", "-o", "picks"], cwd=folder)
        [summary] = self.events("coverage", "-lcov", "lines", "-image", "picks", "-image", "[vdso]",
                                program="./picks", cwd=folder)
        self.assertEqual((summary["lines_run"], summary["lines"]), (7, 7))
        self.assertEqual(len(summary["images"]), 2)
        self.assertEqual(re.findall("SF:(.*pick.h)", (folder / "lines").read_text()),
                         [str(folder / "pick.h")])
        self.assertEqual(len(self.events("peek", "-at", f"{folder}/pick.h:2", program="./picks",
                                         cwd=folder)), 2)
