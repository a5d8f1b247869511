"""PE images under Wine, against objdump, addr2line and what the programs are known to do."""

import json
import re
import sys

import harness
import windows

sys.path += [str(harness.TESTS / folder) for folder in ("attach", "pe", "tools")]
import pe_files  # noqa: E402
import targets  # noqa: E402
from pe_files import described  # noqa: E402
from sources import line_of  # noqa: E402

SOURCE = harness.TESTS / "real" / "windows" / "calls.c"
LOADERS = {64: "/usr/lib/wine/wine64", 32: "/usr/lib/wine/wine"}
PROGRAM_BASES = {64: 0x140000000, 32: 0x400000}
LOADS, CALLS = 2, 2 * 3 * 1000


class Images(windows.TestCase, targets.TestCase):
    def setUp(self):
        super().setUp()
        self.folder, self.extras = self.scratch(), []
        self.program = self.build(SOURCE, "-Wno-cast-function-type")
        self.library = self.build(pe_files.HERE / "library.c", "-shared", "-Wl,--kill-at",
                                  suffix=".dll")

    def run_tool(self, tool, *options, command=None):
        command = command or [self.program, self.library, *self.extras]
        return self.succeeds(harness.under_hatpin(*command, tool=tool, tool_options=options),
                             cwd=self.folder)

    def report(self, tool, *options):
        """What a bundled tool writes as JSON. The program must print what it does natively."""
        result = self.run_tool(tool, "-json", "-o", "out", *options)
        native = self.succeeds(["wine", self.program, self.library])
        self.assertEqual(result.stdout, native.stdout)
        return [json.loads(line) for line in (self.folder / "out").read_text().splitlines()]

    def hooked(self, mode):
        return self.run_tool(harness.build_tool(pe_files.HERE / "hooks.c"), "-mode", mode)

    def binutils(self, name, *arguments):
        return self.succeeds([f"{windows.TRIPLES[self.bits]}-{name}", *arguments]).stdout

    def instructions_in_library(self, name):
        """Of a function without branches."""
        listing = self.binutils("objdump", "-d", "--no-show-raw-insn", self.library)
        body = re.search(rf"<_?{name}>:\n(.*?\tret)", listing, re.DOTALL)[1]
        return len(body.splitlines())

    def test_loads_and_exact_calls(self):
        lines = self.hooked("watch").stderr.splitlines()
        self.assertEqual(lines[:2], ["load calls.exe main first", "load ntdll.dll"])
        self.assertEqual([line for line in lines if "library" in line or "(" in line], [
            "load library.dll", "weigh(1, 2, 3, 4, 5, 6)", "blend(1, 2.5, 3, 4.5, 5.5, 6) = 88.5",
            "spread(1, 2, 3) = 321", "unload library.dll"] * LOADS)
        self.assertEqual(lines[-1], f"calls {CALLS}")

    def test_dll_that_cannot_have_its_base(self):
        self.library = self.build(pe_files.HERE / "library.c", "-shared", "-Wl,--kill-at",
                                  f"-Wl,--image-base={PROGRAM_BASES[self.bits]:#x}", suffix=".dll")
        lines = self.hooked("watch").stderr.splitlines()
        self.assertEqual((lines.count("load library.dll moved"), lines[-1]),
                         (LOADS, f"calls {CALLS}"))

    def test_dll_that_is_cut_short(self):
        whole = self.library.read_bytes()
        for size in 0x100, 0x900:
            (self.folder / "cut.dll").write_bytes(whole[:size])
            result = self.run_tool(harness.build_tool(pe_files.HERE / "hooks.c"),
                                   command=[self.program, "cut.dll"])
            self.assertIn("no library", result.stdout)
            self.assertNotIn("cut.dll", result.stderr)

    def test_attach_finds_the_images(self):
        process = self.spawn(LOADERS[self.bits], self.program, self.library, "wait",
                             env=windows.environment())
        while not targets.read_line(process.stdout).startswith("waiting"):
            self.assertIsNone(process.poll())
        log = self.attach(process, tool=harness.build_tool(pe_files.HERE / "hooks.c"))
        process.communicate(b"\n", timeout=harness.TIMEOUT)
        first, *others = log.read_text().splitlines()
        self.assertEqual((process.returncode, first), (0, "load calls.exe main first"))
        self.assertLess({"load ntdll.dll", "load kernel32.dll", "load msvcrt.dll"}, set(others))

    def test_replacement(self):
        for mode, spread in ("replace", 123), ("probe", 321):
            self.assertEqual(self.hooked(mode).stdout.splitlines()[:3 * LOADS],
                             ["weigh 123456", "blend 66.0", f"spread {spread}"] * LOADS)

    def test_replacement_of_a_jump_to_an_import(self):
        result = self.run_tool(harness.build_tool(pe_files.HERE / "hooks.c"),
                               command=[self.build(SOURCE.with_name("tail_call.c"))])
        self.assertEqual(result.stdout, "result 13, moved by 0\r\n")

    def test_every_export_of_kernel32(self):
        path = windows.system_program("kernel32.dll", self.bits)
        exports = pe_files.objdump_exports(path)
        tool = harness.build_tool(described.HERE / "describe.c")
        result = self.run_tool(tool, "-only", "nothing",
                               *(word for name in exports for word in ("-find", name)))
        records = "\n".join(line for line in result.stdout.splitlines() if "\t" in line)
        images = {image["image"][0].name.rpartition("/")[2]: image
                  for image in described.parse(records)}
        tables = {name: pe_files.objdump_exports(images[name]["image"][0].name)
                  for name in ("kernel32.dll", "kernelbase.dll", "ntdll.dll")}

        def address_of(file, name):
            target = tables[file][name]
            if isinstance(target, int):
                return images[file]["image"][0].low + target
            file, _, name = target.rpartition(".")
            return address_of(file.lower() + ".dll", name) if ".exe16" not in file else None

        found = {each.asked: each.address for each in images["kernel32.dll"]["named"]}
        self.assertEqual({name: found.get(name) for name in exports},
                         {name: address_of("kernel32.dll", name) for name in exports})
        self.assertIsInstance(exports["HeapAlloc"], str)

    def test_sections_symbols_and_lines(self):
        image = described.opened(self.program, "-lines", "use_library")
        self.assertEqual([each[:4] for each in image["section"]],
                         pe_files.objdump_sections(self.program))
        names = {each.address: each.name for each in image["routine"]}
        theirs = re.findall(r"(\w+) T _?(main|use_library|step_over|leaf)\b",
                            self.binutils("nm", self.program))
        self.assertEqual([names[int(address, 16)] for address, _ in theirs],
                         ["leaf", "main", "step_over", "use_library"])
        self.assertIn("malloc@iat", names.values())
        places = self.binutils("addr2line", "-e", self.program,
                               *(hex(each.address) for each in image["line"]))
        self.assertEqual([each.line for each in image["line"]],
                         [int(line) for line in re.findall(r":(\d+)", places)])
        self.assertIn(str(SOURCE), {each.file for each in image["line"]})

    def test_stripped_program_has_the_routines_of_its_function_table(self):
        listed = pe_files.objdump_functions if self.bits == 64 else pe_files.objdump_frames
        self.binutils("strip", "-o", self.folder / "stripped.exe", self.program)
        routines = described.opened(self.folder / "stripped.exe")["routine"]
        self.assertEqual([(each.address, each.address + each.size) for each in routines
                          if each.name.startswith("sub_")],
                         listed(self.program))

    def test_frame_rules_against_the_calls_made(self):
        tool = harness.build_tool(pe_files.HERE / "frames.c")
        *wrong, last = self.run_tool(tool).stderr.splitlines()
        # That one is libgcc's assembly, which pushes and has no entry in the table.
        self.assertEqual(sorted({line for line in wrong if "chkstk_ms" not in line}), [])
        self.assertGreater(int(last.split()[1]), CALLS)

    def test_icount(self):
        counts = map(self.instructions_in_library, ("twice_next", "hidden"))
        [report] = self.report("icount")
        [counted] = [each["instructions"] for each in report["images"]
                     if each["name"] == str(self.library)]
        [profile] = self.report("profile")
        self.assertEqual(counted, sum(each["self"] for each in profile["functions"]
                                      if each["image"] == str(self.library)))
        self.assertGreater(counted, CALLS * sum(counts))

    def test_profile(self):
        [report] = self.report("profile", "-folded", "folded")
        functions = {each["name"]: each for each in report["functions"]}
        own, callee = map(self.instructions_in_library, ("twice_next", "hidden"))
        self.assertEqual([functions["twice_next"][key] for key in ("calls", "self", "inclusive")],
                         [CALLS, CALLS * own, CALLS * (own + callee)])
        stacks = [line.rpartition(" ")[0].partition(";main;")[2]
                  for line in (self.folder / "folded").read_text().splitlines()]
        self.assertEqual(sorted(stack for stack in stacks if stack.endswith("leaf")),
                         ["catch_leap;leaf", "fault;leaf"])
        for pattern in (r"fault;.*;step_over",
                        r"open_missing;CreateFileW;.*NtCreateFile;.*;NtCreateFile"):
            self.assertTrue(any(re.fullmatch(pattern, stack) for stack in stacks), pattern)
        self.assertNotIn("[generated]", functions)
        self.assertEqual(report["command"][0], str(self.program))

    def test_coverage(self):
        self.run_tool("coverage", "-lcov", "lines")
        [record] = [each for each in (self.folder / "lines").read_text().split("end_of_record")
                    if f"SF:{SOURCE}\n" in each]
        self.assertIn(f"\nDA:{line_of(SOURCE, 'reached')},1\n", record)
        self.assertIn(f"\nDA:{line_of(SOURCE, 'missed')},0\n", record)
        self.assertEqual(re.findall(r"FNDA:0,(\w+)", record),
                         ["in_fiber", "never_called", "visit_fiber", "wait_for_input"])

    def traced(self, *names):
        events = self.report("calltrace", *(word for name in names for word in ("-function", name)))
        return [f"{each['depth']} {each['event']} {each['function']}" for each in events]

    def test_calltrace_shows_the_programs_calls_of_dlls_once(self):
        events = [each.split(maxsplit=1)[1] for each in self.traced()]
        self.assertEqual(events[events.index("call open_missing"):][:6], [
            "call open_missing", "call CreateFileW", "return CreateFileW", "call GetLastError",
            "return GetLastError", "return open_missing"])
        self.assertEqual(events[events.index("call malloc@iat") + 1], "return malloc@iat")
        self.assertEqual(events.count("return twice_next"), CALLS)

    def test_calltrace_across_a_fault_and_longjmp(self):
        events = self.traced("fault", "step_over", "leaf", "leap", "descend", "catch_leap")
        self.assertEqual(events, [
            "0 call fault", "1 call step_over", "1 return step_over", "1 call leaf",
            "1 return leaf", "0 return fault", "0 call catch_leap", "1 call descend", "2 call leap",
            "2 unwound leap", "1 unwound descend", "1 call leaf", "1 return leaf",
            "0 return catch_leap"])

    def test_calltrace_across_fibers(self):
        self.extras = ["fiber"]
        self.assertEqual(self.traced("main", "visit_fiber", "in_fiber"), [
            "0 call main", "1 call visit_fiber", "2 call in_fiber", "1 return visit_fiber",
            "0 return main"])

    def test_calltrace_across_the_dispatcher(self):
        events = self.traced("open_missing", "NtCreateFile")
        self.assertEqual(events[events.index("0 call open_missing"):][:6], [
            "0 call open_missing", "1 call NtCreateFile", "2 call NtCreateFile",
            "2 return NtCreateFile", "1 return NtCreateFile", "0 return open_missing"])

    def test_calltrace_across_a_cxx_exception(self):
        program = self.build(harness.TESTS / "tools" / "throwing.cc")
        self.run_tool("calltrace", "-o", "out", "-args", "1", "-function", "shapes::*",
                      command=[program])
        self.assertEqual(re.sub(r"(?m)^\d+ ", "", (self.folder / "out").read_text()).splitlines(), [
            "-> shapes::outer(long) (0x1)", "  -> shapes::inner(long) (0x1)",
            "  <- shapes::inner(long) unwound", "<- shapes::outer(long) unwound",
            "-> shapes::after(long) (0x2)", "<- shapes::after(long) = 0x3"])

    def test_peek_at_a_call_of_the_api(self):
        shown = {"wstr(arg0)": '"missing-é世😀.txt"', "arg1": "0x80000000", "arg2": "0x2",
                 "arg3": "0x0", "int(arg4)": "3", "int(arg5)": "2", "arg6": "0x0",
                 "stack": "CreateFileW < open_missing < main"}
        lines = self.report("peek", "-at", "CreateFileW", "-show", ",".join(shown) + ",int(ret)")
        self.assertEqual([line["values"] for line in lines[-2:]], [shown, {"int(ret)": "-1"}])
        self.assertEqual(sum("missing" in str(line) for line in lines), 1)

    def test_peek_at_a_forwarded_export(self):
        lines = self.report("peek", "-at", "HeapAlloc", "-at", "RtlAllocateHeap", "-show", "arg2")
        sizes = {name: [line["values"] for line in lines if line["at"] == name]
                 for name in ("HeapAlloc", "RtlAllocateHeap")}
        self.assertGreater(len(sizes["HeapAlloc"]), 50)
        self.assertCountEqual(sizes["HeapAlloc"],
                              sizes["RtlAllocateHeap"][-len(sizes["HeapAlloc"]):])


class Images32(Images):
    bits = 32
