"""What the loader accepts and refuses. The kernel's own verdict on each file is the reference."""

import signal
import struct
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
TRUE = Path("/bin/true").read_bytes()
LOADER = b"/lib64/ld-linux-x86-64.so.2"


def patched(contents, offset, layout, value):
    changed = bytearray(contents)
    struct.pack_into(layout, changed, offset, value)
    return bytes(changed)


class Loading(harness.TestCase):
    def program(self, contents, name="program"):
        path = self.scratch() / name
        path.write_bytes(contents)
        path.chmod(0o755)
        return path

    def test_bad_programs(self):
        cases = [
            (b"echo no first line\n", 126, "#! line"),
            (b"", 126, "not an ELF program"),
            (TRUE[:20], 126, "cut short"),
            (TRUE[:200], 126, "cut short"),
            (TRUE[:len(TRUE) // 2], 126, "cut short"),
            (patched(TRUE, 18, "H", 183), 126, "another architecture"),
            (patched(TRUE, 16, "H", 1), 126, "object file"),
            (patched(TRUE, 54, "H", 7), 126, "damaged"),
            (TRUE.replace(LOADER, LOADER[:-1] + b"9"), 127, "so.9, which does not exist"),
            (b"#!/no/such/shell\n", 127, "interpreter /no/such/shell"),
            (b"#!/bin/sh\r\nexit\r\n", 127, "Windows line ends"),
            (b"#!/etc/passwd\n", 126, "/etc/passwd, which is not executable"),
            (b"#!  \n", 126, "empty or too long"),
            (b"#!/" + b"x" * 300, 126, "empty or too long"),
        ]
        for contents, status, phrase in cases:
            with self.subTest(phrase=phrase, size=len(contents)):
                path = self.program(contents)
                self.is_refused(harness.under_hatpin(path), str(path), phrase, status=status)

    def test_script_that_names_itself(self):
        path = self.program(b"#!./program\n")
        self.is_refused(harness.under_hatpin(path), "chain", status=126, cwd=path.parent)

    def test_i386_program_without_a_stack_header_may_run_its_data(self):
        guest = harness.build_guest(HERE / "runs_data.c", "-m32")
        self.assertEqual(harness.run(harness.under_hatpin(guest)).status, -signal.SIGSEGV)
        gnu_stack = struct.pack("<I", 0x6474e551)
        old = self.program(guest.read_bytes().replace(gnu_stack, bytes(4), 1))
        for command in [old], harness.under_hatpin(old):
            self.assertEqual(self.succeeds(command).stdout, "1 1 1\n2 2 2\n")

    def test_i386_places_are_the_native_ones_without_randomisation(self):
        guest = harness.build_guest(HERE / "layout.c", "-m32")
        fixed = ["setarch", "--addr-no-randomize"]
        if harness.run([*fixed, "true"]).status:
            self.skipTest("randomisation cannot be turned off here")
        self.assertEqual(self.succeeds([*fixed, *harness.under_hatpin(guest)]).stdout,
                         self.succeeds([*fixed, guest]).stdout)

    def test_script_lines_are_split_as_the_kernel_does(self):
        inner = self.program(b"#!/bin/echo inner word\n", "inner")
        for line in [b"#!/bin/echo", b"#! \t/bin/echo \t\n", b"#!/bin/echo  a \t b \t\nmore\n",
                     b"#!/bin/echo a\r\n", b"#!/bin/echo a\0b\n", b"#!/bin/echo " + b"x" * 300,
                     b"#!" + b"/" * 245 + b"bin/echo cut", b"#!%s outer\n" % bytes(inner)]:
            with self.subTest(line=line):
                command = [self.program(line), "last"]
                self.assertEqual(self.succeeds(harness.under_hatpin(*command)).stdout,
                                 self.succeeds(command).stdout)

    def test_places_are_the_usual_ones_and_random(self):
        guest = harness.build_guest(HERE / "layout.c")
        runs = [self.succeeds(harness.under_hatpin(guest)).stdout.split() for _ in range(3)]
        places = [[int(word, 16) for word in words] for words in runs]
        for program, heap, loader, stack in places:
            self.assertTrue(0x55 << 40 < program < heap < 0x57 << 40 < loader < stack)
        self.assertGreater(len({program for program, *_ in places}), 1)
        self.assertGreater(len({heap - program for program, heap, *_ in places}), 1)

    def test_limits_set_beforehand(self):
        guest = harness.under_hatpin("/bin/dash", "-c", "ulimit -v")
        for limit in "-Sv 50000", "-v 100000":
            with self.subTest(limit):
                result = self.succeeds(["sh", "-c", f'ulimit {limit}; exec "$@"', "sh", *guest])
                self.assertEqual(result.stdout.strip(), limit.split()[1])

    def test_kernel_that_refuses_the_new_layout(self):
        """The break and the files in /proc are then emulated."""
        script = "open F, '</proc/self/cmdline'; print <F>; $x .= 'x' x 999 for 1..9999"
        command = ["/usr/bin/perl", "-e", script]
        refuse = harness.build_guest(HERE / "refuse_prctl.c")
        self.assertEqual(self.succeeds([refuse, *harness.under_hatpin(*command)]).stdout,
                         self.succeeds(command).stdout)
