"""Starting a Windows program, with made-up PE files and a stand-in for Wine."""

import os
import shutil
import struct
from pathlib import Path

import harness
from harness import under_hatpin

HERE = Path(__file__).resolve().parent
X64, X86, ARM64 = 0x8664, 0x14c, 0xaa64
HEADERS, OPTIONAL, CODE = 0x40, 0x58, 0x200


def pe_file(machine=X64, flags=0x22, subsystem=3, image_size=0x2000, runtime_flags=None):
    """Headers and one section of 1024 bytes. `runtime_flags` makes it a .NET program."""
    file = bytearray(CODE + 1024)
    optional_size = 224 if machine == X86 else 240
    struct.pack_into("<2s58xI", file, 0, b"MZ", HEADERS)
    struct.pack_into("<4sHH12xHH", file, HEADERS, b"PE", machine, 1, optional_size, flags)
    struct.pack_into("<H14xI12xII16xII4xH", file, OPTIONAL, 0x10b if machine == X86 else 0x20b,
                     0x1000, 0x1000, 0x200, image_size, CODE, subsystem)
    struct.pack_into("<I", file, OPTIONAL + optional_size - 132, 16)
    struct.pack_into("<8s4I", file, OPTIONAL + optional_size, b".text", 1024, 0x1000, 1024, CODE)
    if runtime_flags is not None:
        struct.pack_into("<II", file, OPTIONAL + optional_size - 16, 0x1000, 72)
        struct.pack_into("<I", file, CODE + 16, runtime_flags)
    return bytes(file)


def changed(file, offset, value):
    return file[:offset] + value + file[offset + len(value):]


def flat_file(rva=CODE, file_alignment=16):
    """Its sections are aligned to less than a page."""
    file = changed(pe_file(image_size=CODE + 1024), OPTIONAL + 32,
                   struct.pack("<II", 16, file_alignment))
    return changed(file, OPTIONAL + 240 + 12, struct.pack("<I", rva))


class WithStandIn(harness.TestCase):
    """Lays the stand-in out as Debian lays out Wine."""

    def setUp(self):
        self.folder = self.scratch()
        self.loader = self.folder / "lib" / "wine" / "wine64"
        self.loader.parent.mkdir(parents=True)
        shutil.copy(harness.build_guest(HERE / "wine_loader.c"), self.loader)
        command = self.folder / "bin" / "wine"
        command.parent.mkdir()
        command.write_text("#!/bin/sh\nexit 1\n")
        command.chmod(0o755)
        self.program = self.folder / "my program.exe"
        self.program.write_bytes(pe_file())
        self.place = {"cwd": self.folder, "env": {"PATH": str(command.parent), "HOME": "/nowhere"}}

    def started(self, *program, **options):
        result = harness.run(under_hatpin(*program, **options), **self.place)
        self.assertEqual(result.status, 42, result)
        return result

    def refused(self, *phrases, status=126, name="./my program.exe"):
        self.is_refused(under_hatpin(name), *phrases, status=status, **self.place)


class Starting(WithStandIn):
    def test_the_loader_gets_the_program_and_its_arguments(self):
        for name in self.program, "./my program.exe", "my program.exe":
            self.assertEqual(self.started(name, "", "-t").stdout.splitlines()[:5],
                             [f"[{self.loader}]", f"[{self.program}]", "[]", "[-t]", "1 fixme-all"])

    def test_the_contents_count_and_not_the_name(self):
        self.program.rename(self.folder / "sample")
        self.started("./sample")
        shutil.copy("/bin/true", self.folder / "linux.exe")
        self.succeeds(under_hatpin("./linux.exe"), **self.place)
        self.refused("write ./ before", status=127, name="linux.exe")

    def test_a_program_in_path_needs_no_permission_either(self):
        moved = self.program.rename(self.folder / "bin" / "other.exe")
        self.assertIn(f"[{moved}]", self.started("other.exe").stdout)

    def test_a_preloader_comes_first(self):
        preloader = shutil.copy(self.loader, f"{self.loader}-preloader")
        self.assertEqual(self.started(self.program).stdout.splitlines()[:3],
                         [f"[{preloader}]", f"[{self.loader}]", f"[{self.program}]"])

    def test_a_tool_gets_the_command_without_wine(self):
        shutil.copy(self.loader, f"{self.loader}-preloader")
        self.assertIn(" instructions in my program.exe ",
                      self.started(self.program, tool="icount").stderr)

    def test_wine_variables_are_honoured(self):
        self.place["env"].update(PATH="", WINELOADER=str(self.loader), WINEDEBUG="+relay")
        self.assertIn("1 +relay\n", self.started(self.program).stdout)
        self.place["env"]["WINELOADER"] = "/nowhere/wine"
        self.refused("WINELOADER=/nowhere/wine", status=125)

    def test_programs_of_the_prefix(self):
        self.refused("/nowhere/.wine", "wineboot", status=127, name="cmd.exe")
        system = self.folder / "drive_c" / "windows" / "system32"
        system.mkdir(parents=True)
        self.program.rename(system / "cmd.exe")
        self.place["env"]["WINEPREFIX"] = str(self.folder)
        self.assertIn(f"[{system}/cmd.exe]", self.started("cmd.exe").stdout)

    def test_a_missing_wine_names_the_package(self):
        self.program.write_bytes(pe_file(X86))
        self.refused("32-bit", "wine32:i386", status=125)
        self.program.write_bytes(pe_file())
        self.loader.unlink()
        self.refused("64-bit", "wine64", status=125)
        self.place["env"]["PATH"] = os.devnull
        self.refused("64-bit", "packages wine and wine64", status=125)


class Files(WithStandIn):
    def test_what_wine_would_not_run(self):
        whole = pe_file()
        for phrase, file in [("is a DLL", pe_file(flags=0x2022)),
                             ("another architecture", pe_file(ARM64)),
                             ("EFI", pe_file(subsystem=10)),
                             ("16-bit", changed(whole, HEADERS, b"NE")),
                             ("damaged", pe_file(image_size=0x1000)),
                             ("damaged", changed(whole, OPTIONAL, b"\x0b\x01")),
                             ("damaged", changed(whole, HEADERS + 6, b"\xff\xff")),
                             ("damaged", flat_file(rva=CODE + 16)),
                             ("damaged", flat_file(file_alignment=512)),
                             ("cut short", changed(whole, 0x3c, b"\xff\xff\xff\xff")),
                             *(("cut short", whole[:size]) for size in range(2, CODE + 512, 37))]:
            with self.subTest(phrase=phrase, size=len(file)):
                self.program.write_bytes(file)
                self.refused("my program.exe", phrase)

    def test_oddities_that_wine_accepts(self):
        whole = pe_file()
        for file in (whole[:-100], whole + b"overlay", pe_file(subsystem=2), pe_file(flags=0),
                     flat_file()):
            self.program.write_bytes(file)
            self.started(self.program)

    def test_dotnet_for_any_processor_runs_as_64_bits(self):
        self.program.write_bytes(pe_file(X86, runtime_flags=1))
        self.started(self.program)
        self.program.write_bytes(pe_file(X86, runtime_flags=3))
        self.refused("32-bit", status=125)


class Inside(WithStandIn):
    def test_code_that_the_server_writes_is_run(self):
        self.assertIn("before: 1\nafter: 2\n", self.started(self.program).stdout)

    def test_the_tool_sees_the_windows_program_and_reports_before_the_server_knows(self):
        result = self.started(self.program, tool=harness.build_tool(HERE / "wine_witness.c"),
                              tool_options=["-delay", "100"])
        self.assertEqual(result.stderr,
                         "witness: first 0x7bc01000, 0 early calls, 0 forks, status 42\n")

    def test_a_report_on_wines_substitute_comes_with_a_warning(self):
        self.place["env"]["SUBSTITUTE"] = "1"
        self.assertIn(f"Wine could not load {self.program}, so the tool sees start.exe",
                      self.started(self.program, tool="icount").stderr)
        starter = self.program.rename(self.folder / "START.EXE")
        self.assertNotIn("could not load", self.started(starter, tool="icount").stderr)

    def test_statistics_come_once(self):
        result = self.started(self.program, options=["-stats"])
        self.assertEqual(result.stderr.count("statistics"), 1)
