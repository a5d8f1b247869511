"""The tool API on programs of both word sizes, in the usual view and in the i386 one."""

import itertools
import os
import re
import shutil
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
# The program's flag, and the tool's.
PAIRINGS = (("-m64", "-m64"), ("-m32", "-m64"), ("-m32", "-m32"))
FORMS = ((), ("-inline", "0"))


def guest(name, *flags):
    return harness.build_guest(HERE / name, *flags)


def tool(name, *flags):
    return harness.build_tool(HERE / name, *flags)


class Api(harness.TestCase):
    def check(self, guest_name, tool_name, case, expected):
        """`expected` gives the output and the errors for a program."""
        for (guest_flag, tool_flag), options in itertools.product(PAIRINGS, FORMS):
            with self.subTest(case=case, program=guest_flag, tool=tool_flag, options=options):
                program = guest(guest_name, guest_flag)
                command = harness.under_hatpin(program, case, options=options,
                                               tool=tool(tool_name, tool_flag))
                result = self.succeeds(command, env={"CASE": case})
                self.assertEqual((result.stdout, result.stderr), expected(program))

    def test_arguments_and_results_are_what_the_program_prints(self):
        for case, added in ("watch", 0), ("exit", 0), ("refer", 1), ("wrap", 1), ("probe", 1):
            self.check("subjects.c", "conventions.c", case,
                       lambda program: (self.succeeds([program, case, added]).stdout,) * 2)

    def test_state_is_what_the_program_says(self):
        for case, checks in dict(registers=8, segments=1, system_calls=1, signals=1, frames=2,
                                 jumps=1, accesses=1000, images=1).items():
            self.check("marked.c", "state.c", case, lambda _: ("ok\n", f"{checks} checks\n"))

    def test_edits(self):
        has_gathers = "avx2" in Path("/proc/cpuinfo").read_text().split()
        for case in ["moved", "shadowed", "changed"] + ["gathered"] * has_gathers:
            self.check("edited.c", "edits.c", case, lambda _: ("ok\n", ""))

    def test_examples_serve_a_32_bit_program(self):
        program = harness.build_guest(harness.TESTS / "instrument" / "allocating.c", "-m32",
                                      "-pthread", "-fno-builtin")
        folder, examples = self.scratch(), harness.ROOT / "examples"
        tracer, limiter = (tool(examples / name, "-m32")
                           for name in ("malloctrace.c", "malloc_limit.c"))
        blocks = self.succeeds(harness.under_hatpin(program, tool=tracer), cwd=folder).stdout
        self.assertEqual(re.findall(r"malloc\(0x1234\)\n  returns (\w+)",
                                    (folder / "malloctrace.out").read_text()), blocks.split()[::2])
        self.assertEqual(self.succeeds(harness.under_hatpin(program, tool=limiter)).stderr,
                         "refused malloc(2097152)\n" * 2)

    def test_structs_have_one_layout(self):
        """The engine fills them in for either view."""
        headers = "".join(map(Path.read_text, harness.ROOT.glob("include/hatpin/*.h")))
        names = re.findall(r"(?m)^} (\w+);", headers) + ["EXCEPTION_INFO"]
        source = self.scratch() / "layout.c"
        source.write_text("#include <hatpin.h>\n" + "".join(
            f"int size_of_{name} = sizeof({name});\n" for name in names))
        wide, narrow = (self.succeeds(["gcc", "-S", "-o-", "-I", harness.ROOT / "include", "-I",
                                       harness.BUILD / "include", source, target]).stdout
                        for target in ("-DTARGET_IA32E", "-DTARGET_IA32"))
        self.assertIn("size_of_PIN_MEM_TRANS_INFO", wide)
        self.assertEqual(narrow, wide)

    def test_habits_of_i386_tools(self):
        habits = tool("i386/habits.cpp", "-m32", "-w")
        result = self.succeeds(harness.under_hatpin(guest("chain.c", "-m32"), tool=habits))
        self.assertEqual((result.stdout, result.stderr), ("from the tool\n", ""))
        self.assertIn("-start", self.succeeds([harness.HATPIN, "-t", habits, "-help"]).stderr)


class ChoiceOfTool(harness.TestCase):
    def setUp(self):
        self.narrow, self.wide = guest("chain.c", "-m32"), guest("chain.c", "-m64")
        self.folder = self.scratch()
        self.environment = {"PATH": os.environ["PATH"], "HATPIN_CACHE": f"{self.folder}/cache"}

    def lines(self, *words):
        return self.succeeds([harness.HATPIN, *words], cwd=self.folder,
                             env=self.environment).stderr.splitlines()

    def test_usual_tool_is_warned_about(self):
        sizes, warning = self.lines("-t", tool("sizes.c"), "--", self.narrow)
        self.assertEqual(sizes, "8 4 0")
        self.assertRegex(warning, "^hatpin: .*32-bit.*-m32.*HATPIN_ServeBothWordSizes")

    def test_i386_tool_is_refused_for_a_64_bit_program(self):
        result = self.is_refused(harness.under_hatpin(self.wide, tool=tool("sizes.c", "-m32")),
                                 "is for 32-bit programs", "-t64")
        self.assertEqual(len(result.stderr.splitlines()), 1)

    def test_i386_tool_passes_over_a_64_bit_child(self):
        first, warning, last = self.lines("-follow_execv", "-t", tool("sizes.c", "-m32"), "--",
                                          self.narrow, self.wide, self.narrow)
        self.assertEqual((first, last), ("4 4 0", "4 4 0"))
        self.assertRegex(warning, "^hatpin: .*runs without the tool.*-t64")

    def test_t64_with_t(self):
        shutil.copy(tool("sizes.c", "-m32"), self.folder / "narrow.so")
        shutil.copy(tool("sizes.c"), self.folder / "wide.so")
        self.assertEqual(self.lines("-follow_execv", "-t64", "wide.so", "-t", "narrow", "--",
                                    self.narrow, self.wide, self.narrow),
                         ["4 4 0", "8 8 0", "4 4 0"])

    def test_source_is_built_for_each_program(self):
        shutil.copy(HERE / "sizes.c", self.folder)
        script = self.folder / "script"
        (self.folder / "narrow").symlink_to(self.narrow)
        script.write_text("#!./narrow /bin/true\n")
        script.chmod(0o755)
        self.environment["HATPIN_FLAGS"] = "-DEXTRA=7"
        self.assertEqual(self.lines("-follow_execv", "-t", "sizes.c", "--", self.wide, self.narrow,
                                    self.wide), ["8 8 7", "4 4 7", "8 8 7"])
        self.assertEqual(self.lines("-t", "sizes.c", "--", script), ["4 4 7"])

    def test_compilers_own_m32_is_explained(self):
        result = harness.run(["gcc", "-m32", "-fsyntax-only", "-I", harness.ROOT / "include", "-I",
                              harness.BUILD / "include", HERE / "sizes.c"])
        self.assertIn("replace the compiler's -m32 with -DTARGET_IA32", result.stderr)
