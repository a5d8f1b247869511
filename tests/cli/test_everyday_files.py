"""Files and names as people save them."""

import os
import re
import shlex
import shutil
import unittest
from pathlib import Path

import harness
from harness import HATPIN, under_hatpin

HERE = Path(__file__).resolve().parent
NAME = "Zoë's 文件 $(touch x); *"
UPX = shutil.which("upx") or shutil.which("upx-ucl")
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def as_on_windows(text):
    return BYTE_ORDER_MARK + text.replace("\n", "\r\n").encode()


def guest(bits=64, linking="-pie"):
    return harness.build_guest(HERE / "everyday.c", f"-m{bits}", "-O0", linking)


class Names(harness.TestCase):
    def setUp(self):
        self.folder = self.scratch() / NAME
        self.folder.mkdir()
        self.program = Path(shutil.copy(guest(), self.folder / f"{NAME} program"))

    def succeeds(self, command, **settings):
        result = super().succeeds(command, cwd=self.folder, env=dict(os.environ, **settings))
        self.assertFalse((self.folder / "x").exists())
        return result

    def test_a_tool_from_windows_with_its_header_compiler_and_cache(self):
        headers = self.folder / "my headers"
        headers.mkdir()
        (headers / "zähler.h").write_bytes(as_on_windows("#define NUMBER \\\n    7\n"))
        source = self.folder / f"{NAME}.c"
        source.write_bytes(as_on_windows(f'#include "zähler.h"\n{(HERE / "report.c").read_text()}'))
        (self.folder / "cc").symlink_to(shutil.which("gcc"))
        settings = {"CC": shlex.quote(f"{self.folder}/cc"), "HATPIN_CACHE": f"{self.folder}/cache",
                    "HATPIN_FLAGS": f'-I "{headers}"', "TMPDIR": str(self.folder)}
        self.succeeds([HATPIN, "build", source.name, "-I", headers], **settings)
        for tool in source, f"{NAME}.so":
            result = self.succeeds(under_hatpin("env", self.program, tool=tool,
                                                options=["-follow_execv"]), **settings)
            self.assertEqual(result.stderr.split()[-1], "7")

    def test_a_quote_that_is_left_open(self):
        self.is_refused(under_hatpin("true", tool=HERE / "report.c"), "quote is left open",
                        env=dict(os.environ, HATPIN_FLAGS="-I'a b"))

    def test_every_ready_made_tool(self):
        needs = {"peek": ["-at", f"{self.program.name}+0x1000"]}
        for line in self.succeeds([HATPIN, "tools"]).stdout.splitlines():
            tool, report = line.split()[0], self.folder / f"{NAME} report"
            if tool == "afl":  # writes no report
                continue
            with self.subTest(tool):
                report.unlink(missing_ok=True)
                words = ["-o", report.name, *needs.get(tool, [])]
                result = self.succeeds(under_hatpin(self.program, tool=tool, tool_options=words))
                self.assertEqual(result.stdout, "42\n")
                self.assertTrue(report.stat().st_size)

    def test_the_log_and_a_script(self):
        script, log = self.folder / f"{NAME}.sh", self.folder / f"{NAME}.log"
        script.write_text('#!/bin/sh\necho "$0"\n')
        script.chmod(0o755)
        result = self.succeeds(under_hatpin(script, options=["-log", "all", "-logfile", log.name]))
        self.assertEqual((result.stdout, result.stderr), (f"{script}\n", ""))
        self.assertTrue(log.stat().st_size)

    def test_a_suppression_file_from_windows(self):
        rules = self.folder / f"{NAME}.supp"
        rules.write_bytes(as_on_windows(f"hatpin-suppressions 1\nleak: {self.program.name}\n"))
        plain = self.succeeds(under_hatpin(self.program, tool="leaks"))
        quiet = self.succeeds(under_hatpin(self.program, tool="leaks",
                                           tool_options=["-suppressions", rules.name]))
        self.assertIn("lose_memory", plain.stderr)
        self.assertNotIn("lose_memory", quiet.stderr)

    def test_solve(self):
        for way in [], ["--file", "--", self.program, "{}"]:
            result = self.succeeds([HATPIN, "solve", "--charset", "a-c", "--length", "2",
                                    "--success", "right", *(way or ["--", self.program, "-"])],
                                   TMPDIR=str(self.folder))
            self.assertEqual(result.stdout, "cb\n")


class Programs(harness.TestCase):
    def check(self, program):
        """Gives the count of instructions."""
        self.assertEqual(self.succeeds([program]).stdout, "42\n")
        for tool in None, "coverage", "profile", "calltrace", "leaks", "icount":
            result = self.succeeds(under_hatpin(program, tool=tool))
            self.assertEqual(result.stdout, "42\n", result)
        return int(re.search(r"\d[\d,]*", result.stderr)[0].replace(",", ""))

    def test_without_section_headers(self):
        for bits, offset, sizes in ((64, slice(40, 48), slice(58, 64)),
                                    (32, slice(32, 36), slice(46, 52))):
            with self.subTest(bits):
                data = bytearray(guest(bits).read_bytes())
                del data[int.from_bytes(data[offset], "little"):]
                data[offset], data[sizes] = bytes(bits // 8), bytes(6)
                program = self.scratch() / "program"
                program.write_bytes(data)
                program.chmod(0o755)
                self.assertGreater(self.check(program), 1000)

    @unittest.skipUnless(UPX, "needs upx, from upx-ucl in bookworm-backports")
    def test_packed_with_upx(self):
        for bits in 64, 32:
            for linking in "-static", "-pie":
                with self.subTest(bits=bits, linking=linking):
                    packed = self.scratch() / "packed"
                    self.succeeds([UPX, "-1", "-o", packed, guest(bits, linking)])
                    self.assertGreater(self.check(packed), 100_000)
