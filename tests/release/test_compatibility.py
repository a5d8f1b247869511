"""Built tools keep loading, and those that cannot are told how to rebuild."""

import re
import runpy
import struct
from pathlib import Path

import harness
from harness import under_hatpin

HERE = Path(__file__).parent
SCRIPT = harness.ROOT / "scripts" / "abi.py"
ABI = runpy.run_path(str(SCRIPT))
LISTED = ABI["parse"](ABI["LIST"].read_text())
VERSION = int(LISTED[ABI["VERSION"]])
NUMBERING = int(LISTED["macro HATPIN_XED_NUMBERING"], 0)
PLAIN_TOOL = harness.TESTS / "cli" / "report.c"
HOW = "hatpin build SOURCE", 'PIN_ROOT="$(hatpin root)"'


def note(version=VERSION, numbering=NUMBERING):
    return b"hatpin\0\0" + struct.pack("<II", version, numbering)


class List(harness.TestCase):
    def test_is_current(self):
        self.succeeds([SCRIPT, "--build", harness.BUILD])

    def test_rule_for_changes(self):
        def objection(changes):
            found = {key: value for key, value in {**LISTED, **changes}.items() if value}
            return ABI["objection"](LISTED, found) or "allowed"

        raised = {ABI["VERSION"]: str(VERSION + 1)}
        for key in ("symbol hatpin_PIN_Init", "symbol hatpin32_PIN_Init", "function PIN_Init",
                    "enum XED_ICLASS_ADD", "enum REG_RAX", "size CONTEXT", "type ADDRINT (ia32)",
                    "member FXSAVE._mxcsr", "macro INVALID_OS_THREAD_ID"):
            self.assertIn("breaks", objection({key: "other", **raised}), key)
            self.assertIn("breaks", objection({key: None, **raised}), key)
        self.assertIn("needs HATPIN_API_VERSION", objection({"symbol hatpin_New": "T"}))
        self.assertEqual(objection({"symbol hatpin_New": "T", **raised}), "allowed")

    def test_inline_code_counts_and_comments_do_not(self):
        digest = ABI["code_digest"]
        locks = (harness.ROOT / "include" / "hatpin" / "locks.h").read_text()
        self.assertEqual(digest(locks.replace("/* ", "/* So: ").replace("    ", "\t")),
                         LISTED["code hatpin/locks.h"])
        self.assertNotEqual(digest(locks.replace("return ", "return !", 1)), digest(locks))


class Loading(harness.TestCase):
    def compiled(self, name, source, *flags, folder=None):
        output = (folder or self.scratch()) / name
        self.succeeds(["gcc", "-nostdlib", "-xc", "-", "-xnone", *flags, "-o", output],
                      input=source)
        return output

    def test_tool_of_version_1(self):
        tool = harness.build_guest(HERE / "version_1.c", "-shared", "-fPIC", suffix=".so")
        program = self.compiled("exit", '__asm__(".globl _start; _start: mov $231, %eax; '
                                        'xor %edi, %edi; syscall");', "-static")
        self.assertEqual(self.succeeds(under_hatpin(program, tool=tool)).stdout,
                         "3 instructions, 1 system calls\n")

    def test_no_flag_loses_the_version(self):
        script = self.scratch() / "only_main"
        script.write_text("{ global: main; local: *; };")
        for flags in (["-m32"], ["-flto", "-s", "-Wl,--gc-sections", "-masm=intel",
                                 f"-Wl,--version-script={script}"]):
            tool = script.with_name("tool.so")
            self.succeeds([harness.HATPIN, "build", PLAIN_TOOL, *flags, "-o", tool])
            self.assertIn(note(), tool.read_bytes())

    def test_other_versions(self):
        whole = harness.build_tool(PLAIN_TOOL).read_bytes()
        tool = self.scratch() / "other.so"
        for other, phrase in [(note(VERSION + 1), f"newer hatpin, with API version {VERSION + 1}"),
                              (note(0), "none older than 1"),
                              (note(numbering=NUMBERING ^ 1), "another Zydis")]:
            tool.write_bytes(whole.replace(note(), other))
            self.is_refused(under_hatpin("true", tool=tool), str(tool), phrase, *HOW)

    def test_one_newer_object_is_enough_and_nothing_runs(self):
        part = self.compiled("part.o", "#include <hatpin.h>\nvoid hatpin_New(void);\n"
                             "__attribute__((constructor)) void early(void) { hatpin_New(); }",
                             "-c", "-fPIC", f"-I{harness.ROOT}/include",
                             f"-I{harness.BUILD}/include")
        part.write_bytes(part.read_bytes().replace(note(), note(VERSION + 1)))
        tool = part.with_name("mixed.so")
        self.succeeds([harness.HATPIN, "build", PLAIN_TOOL, part, "-Wl,-z,undefs", "-o", tool])
        self.is_refused(under_hatpin("true", tool=tool), "newer hatpin")

    def test_tools_built_for_pin(self):
        """Stand-ins with the libraries or the exports of real ones."""
        folder, main = self.scratch(), "int main(void) { return 0; }"
        for bits in "-m64", "-m32":
            shared = bits, "-shared", "-fPIC"
            library = self.compiled("c.so", "", *shared, "-Wl,-soname,libc-dynamic.so")
            for source, flags in [(main, ["-Wl,--no-as-needed", library]),
                                  (main + "void ClientIntC(void) {}", ["-Wl,--hash-style=sysv"])]:
                tool = self.compiled("pintool.so", source, *shared, *flags, folder=folder)
                self.is_refused(under_hatpin("true", tool=tool), "built for Intel's Pin", *HOW)


class Formats(harness.TestCase):
    def test_table_gives_the_versions_that_are_written(self):
        page = (harness.ROOT / "docs" / "compatibility.md").read_text()
        versions = dict(re.findall(r"(?m)^\| \[?([A-Z][\w ]+).*? \| (\d+) \|", page))
        self.assertEqual(int(versions["Built tools"]), VERSION)
        trace, rules = self.scratch() / "trace", self.scratch() / "rules"
        self.succeeds(under_hatpin("true", tool="itrace", tool_options=["-binary", "-o", trace]))
        self.assertEqual(trace.read_bytes()[:10],
                         b"HATPINTR" + struct.pack("<H", int(versions["Binary traces"])))
        rules.write_text(f"hatpin-suppressions {versions['Suppression files']}\n")
        self.succeeds(under_hatpin("true", tool="leaks", tool_options=["-suppressions", rules]))
