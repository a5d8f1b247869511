"""Windows programs give the same results under hatpin as under the wine command."""

import re
import shutil

import harness
import real
import windows
from harness import under_hatpin

PROGRAMS = harness.TESTS / "real" / "windows"
ALL_MODES = ("bare", "counter", "full_call", "tiny_cache")
WITNESS = re.compile(r"^witness: first (\w+), (\d+) early calls, (\d+) forks, status (-?\d+)$",
                     re.MULTILINE)


class Running:
    """A mixin. Each program must print the phrases natively, and then the same in each mode."""

    def program(self, name, *flags, **options):
        # gcc 12 takes mingw's own access to the thread block for a null pointer.
        return self.build(PROGRAMS / name, "-Wno-array-bounds", *flags, **options)

    def matches_wine(self, *command, phrases, status=0, modes=("bare", "counter"), **run_options):
        native = self.execute(["wine", *command], **run_options)
        self.assertEqual(native.status, status, native)
        for phrase in phrases:
            self.assertIn(phrase, native.stdout)
        for mode in modes:
            with self.subTest(mode=mode):
                result = self.execute([*real.guests.MODES[mode](), *command], timeout=real.TIMEOUT,
                                      **run_options)
                errors, reports = real.REPORT.subn("", result.stderr)
                self.assertEqual((result.status, result.stdout), (status, native.stdout), result)
                if mode != "full_call":
                    self.assertEqual((errors, reports), (native.stderr, mode == "counter"))

    def test_arguments_streams_and_status(self):
        words = ["", "two words", 'a "quote"', "back\\slash\\", "-t", "--"]
        self.matches_wine(self.program("streams.c"), *words, status=42, input="in\nput\n",
                          env=dict(windows.environment(), GREETING="hello"),
                          phrases=[*(f"[{word}]" for word in words), "=hello\r\nin\r\nput\r\n"])

    def test_threads(self):
        self.matches_wine(self.program("threads.c"), phrases=[
            "total: 1440000, own stacks: 8", "exact contexts: 200, steered to: 77",
            "terminated with: 9", "queued call: 3", "fiber turns: 1000"])

    def test_hardware_exceptions(self):
        codes = ["c0000005", "c0000094", "c000001d", "80000003", "c0000096", "80000004", "80000001"]
        self.matches_wine(self.program("faults.c"), modes=ALL_MODES,
                          phrases=["overflow: 0xc00000fd", *(f"code 0x{code} " for code in codes)])

    def test_unhandled_exception(self):
        """Wine's debugger looks at the process from outside, and finds the program's own state."""
        def outcome(*prefix):
            result = self.execute([*prefix, self.program("faults.c"), "unhandled"])
            return result.status, re.findall(r"^Unhandled exception: .*", result.stdout, re.M)

        status, (heading,) = native = outcome("wine")
        self.assertEqual(status, 0xc0000005 & 0xff)
        self.assertIn("page fault on write access", heading)
        self.assertEqual(outcome(*under_hatpin(tool="icount")), native)

    def test_cxx_exceptions(self):
        self.matches_wine(self.program("throwing.cc"), phrases=["11001793, 11001793"])

    def test_libraries_loaded_at_run_time(self):
        folder = self.scratch()
        for factor in 3, 5:
            shutil.copy(self.program("plugin.c", "-shared", f"-DFACTOR={factor}",
                                     "-Wl,--image-base=0x20000000", suffix=".dll"),
                        folder / f"times{factor}.dll")
        self.matches_wine(self.program("loading.c"), "times3.dll", "times5.dll", cwd=folder,
                          phrases=[": 14850", ": 24750"])

    def test_changing_code(self):
        self.matches_wine(self.program("patching.c"), modes=ALL_MODES, phrases=[
            "store: 2", "writable: 3", "VirtualProtect: 4", "read-only: 5", "second view: 6"])

    def test_window_procedure(self):
        self.matches_wine(self.program("messages.c"), phrases=["created", "sum: 55"])

    def test_cmd(self):
        folder = self.scratch()
        shutil.copy(self.program("streams.c"), folder)
        (folder / "job.bat").write_text("@echo off\nset sum=0\n"
                                        "for /l %%i in (1,1,100) do set /a sum+=%%i\n"
                                        "echo sum %sum% >sum.txt\nstreams.exe child <sum.txt\n"
                                        "echo child gave %errorlevel%\nexit 3\n")
        self.matches_wine(windows.system_program("cmd.exe", self.bits), "/c", "job.bat", status=3,
                          cwd=folder, phrases=["[child]", "sum 5050", "child gave 42"])

    def witnessed(self, *command, delay=0, options=(), **run_options):
        """Gives the result, and the numbers of each report."""
        tool = harness.build_tool(harness.TESTS / "cli" / "wine_witness.c")
        result = self.execute(under_hatpin(*command, options=options, tool=tool,
                                           tool_options=["-delay", str(delay)]), **run_options)
        return result, [[int(number, 0) for number in report]
                        for report in WITNESS.findall(result.stderr)]

    def test_the_tool_begins_at_the_first_windows_instruction(self):
        result, reports = self.witnessed(self.program("entry.c"))
        self.assertEqual(reports, [[int(result.stdout, 16), 0, 0, 0]], result)

    def test_a_slow_report_is_not_cut_off(self):
        """wineserver kills a process half a second after it has said goodbye."""
        result, reports = self.witnessed(self.program("streams.c"), delay=1500)
        self.assertEqual((result.status, len(reports)), (42, 1), result)

    def test_children_report_only_when_followed(self):
        command = ["cmd.exe", "/c", f"Z:{self.program('streams.c')} & exit 3".replace("/", "\\")]
        for options, statuses in ([], [3]), (["-follow_execv"], [42, 3]):
            result, reports = self.witnessed(*command, options=options, delay=700)
            self.assertEqual([report[1:] for report in reports],
                             [[0, 0, status] for status in statuses], result)
        self.assertRegex(result.stderr, r"child: Z:\S*streams.exe\n")

    def test_services_are_not_followed(self):
        result, reports = self.witnessed(self.program("faults.c"), "unhandled",
                                         options=["-follow_execv"])
        self.assertIn("Unhandled exception", result.stdout)
        self.assertEqual([status % 2**32 for *_, status in reports], [0xc0000005], result)


class X64(Running, windows.TestCase):
    def test_a_name_is_found_as_wine_finds_it(self):
        folder = self.scratch()
        shutil.copyfile(self.program("streams.c"), folder / "My Program.EXE")  # not executable
        self.assertEqual(self.execute(under_hatpin("My Program.EXE"), cwd=folder).status, 42)
        self.assertEqual(self.execute(under_hatpin("cmd.exe", "/c", "exit 3")).status, 3)

    def test_a_new_prefix(self):
        """The instrumented process starts the server and the services, and the tool sees none."""
        environment = windows.environment(self.scratch() / "prefix")
        self.addCleanup(harness.run, ["wineserver", "-w"], env=environment)
        self.addCleanup(harness.run, ["wineserver", "-k"], env=environment)
        result, reports = self.witnessed(self.program("streams.c"), options=["-follow_execv"],
                                         env=environment, timeout=real.TIMEOUT)
        self.assertEqual((result.status, [report[1:] for report in reports]), (42, [[0, 0, 42]]))


class X86(Running, windows.TestCase):
    bits = 32
