"""The man page and the completion offer what the help does."""

import os
import re

import harness
from harness import HATPIN

COMPLETE = """
[ -z "$LIBRARY" ] || . "$LIBRARY"
. "$0"
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*" COMP_POINT=${#COMP_LINE}
_hatpin "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""


class Help(harness.TestCase):
    def options(self, *words):
        found = set(re.findall(r"(?m)^ {0,2}(--?\w+)", self.succeeds([HATPIN, *words]).stdout))
        self.assertTrue(found)
        return found

    def tools(self):
        return set(re.findall(r"(?m)^\w+", self.succeeds([HATPIN, "tools"]).stdout))

    def offers(self, *words, library="", **run_options):
        command = ["bash", "-c", COMPLETE, harness.ROOT / "packaging" / "completion.bash", HATPIN]
        result = self.succeeds([*command, *words], env={**os.environ, "LIBRARY": library},
                               **run_options)
        return set(result.stdout.splitlines()) - {""}

    def test_man_page(self):
        result = self.succeeds(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n",
                                harness.BUILD / "to_install" / "hatpin.1"])
        self.assertEqual(result.stderr, "")
        terms = set(re.findall(r"(?m)^ {7}([-\w]+)", result.stdout))
        self.assertLessEqual({*self.options("--help"), *self.options("solve", "--help"),
                              *self.tools(), "HATPIN_CACHE", "125", "syscall"}, terms)
        usage = self.succeeds([HATPIN, "--help"]).stdout.split("\n\n")[0]
        for form in re.findall(r"hatpin .*?(?=  |$)", usage, re.M):
            self.assertIn(form, result.stdout)

    def test_completes_options(self):
        self.assertEqual(self.offers("-stats", "-"), self.options("--help") | {"-t", "--"})
        self.assertEqual(self.offers("solve", "-"), self.options("solve", "--help") | {"--"})
        self.assertEqual(self.offers("-t", "leaks", "-"), self.options("-t", "leaks", "-help")
                         | {"--", "--pid", "--for", "--force"})
        self.assertLessEqual({"build", "detach", "solve", "tools", "root", "--help", "--version"},
                             self.offers(""))

    def test_completes_values(self):
        self.assertEqual(self.offers("-t", ""), self.tools())
        self.assertEqual(self.offers("-log", "code,s"), {"code,syscall", "code,signal"})
        self.assertEqual(self.offers("-inline", ""), {"0", "1"})
        self.assertIn(str(os.getpid()), self.offers("detach", ""))
        for library in "", "/usr/share/bash-completion/bash_completion":
            self.assertIn("uname", self.offers("-t", "mix", "--", "unam", library=library))

    def test_completes_tool_files_and_never_compiles_one(self):
        folder = self.scratch()
        for name in "my tool.cpp", "my notes.txt":
            (folder / name).touch()
        self.assertEqual(self.offers("-t", "my", cwd=folder), {"my tool.cpp"})
        self.assertEqual(self.offers("-t", harness.TESTS / "cli" / "report.c", "-"),
                         {"--pid", "--for", "--force"})
