"""`hatpin build`, and source files given to -t."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
from harness import HATPIN, under_hatpin

HERE = Path(__file__).parent
# Characters that a shell, a make rule or a linker option would take for something else.
AWKWARD_NAME = "a b,#$(c);'"


class InFolder(harness.TestCase):
    def setUp(self):
        self.folder = self.scratch() / AWKWARD_NAME
        self.folder.mkdir()
        self.write("tool.c", f'#include "number.h"\n{(HERE / "report.c").read_text()}')
        self.write("number.h", "#define NUMBER 5\n")

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def number_from(self, tool, **environment):
        result = self.succeeds(under_hatpin("true", tool=tool), cwd=self.folder,
                               env=dict(os.environ, **environment))
        return int(result.stderr.split()[-1])


class Build(InFolder):
    def build(self, *words):
        self.succeeds([HATPIN, "build", *words], cwd=self.folder)

    def test_output_is_named_after_the_first_source(self):
        self.build("tool.c")
        self.assertEqual(self.number_from("tool.so"), 5)

    def test_output_joined_to_its_option(self):
        self.build("-oother.so", "tool.c")
        self.assertEqual([file.name for file in self.folder.glob("*.so")], ["other.so"])

    def test_a_source_whose_name_looks_like_a_flag(self):
        (self.folder / "tool.c").rename(self.folder / "-tool.c")
        self.assertEqual(self.number_from("-tool.c"), 5)

    def test_c_and_cxx_together_and_a_library_of_its_own(self):
        self.write("number.h", "int sum(void), class = 20;\n#define NUMBER sum() + class\n")
        self.write("sum.cpp", 'extern "C" int base(), sum();\n'
                              "int sum() { try { throw base(); } catch (int n) { return n; } }\n")
        self.write("base.c", "int base(void) { return 3; }\n")
        library = self.scratch()
        self.succeeds(["cc", "-shared", "-fPIC", "base.c", "-o", library / "libbase.so"],
                      cwd=self.folder)
        self.build("-o", "both.so", "tool.c", "sum.cpp", f"-L{library}", "-lbase")
        self.assertEqual(self.number_from("both.so"), 23)

    def test_errors_come_with_the_compilers_messages(self):
        for text, message in [("#error on purpose\n", "on purpose"),
                              ("int absent(void);\n#define NUMBER absent()\n", "absent")]:
            self.write("number.h", text)
            for words in ["build", "tool.c"], ["-t", "tool.c", "--", "true"]:
                result = self.is_refused([HATPIN, *words], "tool.c does not compile",
                                         cwd=self.folder)
                self.assertIn(message, result.stderr)
                self.assertEqual(result.stdout, "")

    def test_missing_compiler(self):
        self.is_refused([HATPIN, "build", "tool.c"], "compiler no-such-cc", "install it",
                        cwd=self.folder, env={"CC": "no-such-cc"})


class Cache(InFolder):
    def setUp(self):
        super().setUp()
        self.outside = self.scratch()
        self.log = self.outside / "log"
        self.log.touch()
        # A compiler that notes each link, and then runs the hook if there is one.
        (self.outside / "cc").write_text('cc "$@" || exit\ncase "$*" in *" -MM "*) exit; esac\n'
                                         f'echo >> {self.log}\neval "$HOOK"\n')
        self.settings = {"CC": f"sh {self.outside}/cc", "HATPIN_CACHE": f"{self.folder}/cache"}

    def assert_runs(self, number, compilations, **environment):
        seen = self.number_from("tool.c", **self.settings, **environment)
        self.assertEqual((seen, self.log.read_text().count("\n")), (number, compilations))

    def test_compiles_again_only_when_contents_or_flags_change(self):
        self.assert_runs(5, 1)
        os.utime(self.folder / "tool.c", (0, 0))
        self.assert_runs(5, 1)
        before = (self.folder / "number.h").stat()
        self.write("number.h", "#define NUMBER 6\n")
        os.utime(self.folder / "number.h", ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assert_runs(6, 2)
        self.write("number.h", "#define NUMBER 5\n")
        self.assert_runs(5, 2)
        shutil.copy(HERE / "report.c", self.folder / "tool.c")
        self.assert_runs(1, 3)
        self.assert_runs(9, 4, HATPIN_FLAGS="-O1  -DNUMBER=9")
        self.assert_runs(1, 4)

    def test_a_name_that_a_make_rule_cannot_spell(self):
        self.folder = self.folder.rename(self.folder.with_name("two\nlines"))
        self.assert_runs(5, 1)
        shutil.copy(HERE / "report.c", self.folder / "tool.c")
        self.assert_runs(1, 2)

    def test_a_followed_exec_finds_the_tool_from_another_folder(self):
        command = under_hatpin("sh", "-c", "cd / && exec env -i true", options=["-follow_execv"],
                               tool="tool.c")
        result = self.succeeds(command, cwd=self.folder, env=dict(os.environ, **self.settings))
        starts = [line for line in result.stderr.splitlines() if line.startswith("[-follow_execv]")]
        self.assertEqual(len(starts), 3, result)
        self.assertEqual(len({line.partition("[--]")[0] for line in starts}), 1, result)
        self.assertEqual(self.log.read_text(), "\n")

    def test_parallel_runs_compile_once(self):
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda _: self.assert_runs(5, 1), range(6)))

    def test_an_edit_during_compilation_is_not_lost(self):
        self.assert_runs(8, 2, HOOK="echo '#define NUMBER 8' > number.h")

    def test_an_input_that_never_settles(self):
        settings = dict(os.environ, **self.settings, HATPIN_FLAGS="-Xlinker -Map -Xlinker map")
        self.is_refused(under_hatpin("true", tool="tool.c"), "change each time", "HATPIN_FLAGS",
                        cwd=self.folder, env=settings)
