"""PE images in a process that maps them as Wine does, and the conventions of their functions."""

import shutil

import harness
import pe_files
from pe_files import HERE, Pe


class Running(harness.TestCase):
    bits = 64

    def setUp(self):
        self.folder = self.scratch()
        self.library = pe_files.library(self.bits).write(self.folder / "library.dll")
        self.loader = harness.build_guest(HERE / "loader.c", f"-m{self.bits}")

    def calling(self, *names):
        rvas = pe_files.library_parts(self.bits)[1]
        return [word for name in names for word in (name, hex(rvas[name]))]

    def file(self, name, base_offset, exports=(), **options):
        pe = Pe(b"\xc3", self.bits, **options)
        pe.base += base_offset
        pe.add_exports(exports)
        return pe.write(self.folder / name)

    def events(self, *commands, mode="count"):
        """The lines of the tool and of the program, in their order."""
        command = harness.under_hatpin(self.loader, *commands, tool_options=["-mode", mode],
                                       tool=harness.build_tool(HERE / "hooks.c"))
        lines = self.succeeds(["sh", "-c", '"$@" 2>&1', "sh", *command]).stdout.splitlines()
        return [line for line in lines if line != "load loader main first"]

    def test_loads_and_both_ways_to_unload(self):
        call = self.calling("twice_next")
        self.assertEqual(
            self.events("map", self.library, *call, *call, "unmap", "say", "gone",
                        "move", self.library, *call, "reserve", "say", "gone"),
            ["load library.dll", "twice_next 42", "twice_next 42", "unload library.dll", "gone",
             "load library.dll moved", "twice_next 42", "unload library.dll", "gone", "calls 3"])

    def test_images_that_never_run(self):
        resources = self.file("resources.dll", 1 << 24, entry=0)
        self.assertEqual(
            self.events("map", resources, "say", "mapped", "map", self.library, "unmap"),
            ["load resources.dll", "mapped", "load library.dll", "unload library.dll",
             "unload resources.dll", "calls 0"])

    def test_a_view_or_a_failed_load_is_no_image(self):
        cut = self.folder / "cut.dll"
        cut.write_bytes(self.library.read_bytes()[:0x900])
        self.assertEqual(self.events("view", self.library, "map", cut), ["calls 0"])

    def test_the_program_takes_the_place_of_wine(self):
        program = self.file("program.exe", 1 << 24, is_dll=False)
        commands = ["map", program, "map", self.file("second.exe", 2 << 24, is_dll=False),
                    "map", self.library, *self.calling("twice_next")]
        self.assertEqual(self.events(*commands)[0], "load program.exe")
        self.loader = shutil.copy(self.loader, self.folder / "wine64")
        self.assertEqual(self.events(*commands)[:3],
                         ["load program.exe main first", "load second.exe", "load library.dll"])

    def test_forwarded_exports(self):
        ordinal = sorted(pe_files.objdump_exports(self.library)).index("twice_next") + 1
        forwards = {"named": "LIBRARY.twice_next", "chained": "numbered.twice_next",
                    "numbered": f"library.dll.#{ordinal}", "set": "api-ms-win-x-l1.twice_next",
                    "circle": "circle.twice_next", "absent": "nowhere.twice_next",
                    "unknown": "library.nothing", "malformed": "library"}
        commands = [word for number, (name, forward) in enumerate(forwards.items(), 1) for word in
                    ("map", self.file(f"{name}.dll", number << 24, [("twice_next", forward)]))]
        events = self.events(*commands, "map", self.library, *self.calling("twice_next"))
        self.assertEqual([load for load, after in zip(events, events[1:])
                          if after == "forwarded to library.dll"],
                         [f"load {name}.dll" for name in ("named", "chained", "numbered", "set")])

    def test_routines_are_read_as_relocated(self):
        self.assertEqual(self.events("move", self.library, "unmap", mode="relocation")[:2],
                         ["load library.dll moved", "own_address is off by 0"])

    def with_calls(self, mode):
        return self.events("map", self.library, *self.calling("weigh", "blend", "spread"),
                           mode=mode)[1:-2]

    def test_arguments_and_results(self):
        self.assertEqual(self.with_calls("watch"), [
            "weigh(1, 2, 3, 4, 5, 6)", "weigh 654321", "blend(1, 2.5, 3, 4.5, 5.5, 6) = 88.5",
            "blend 88.50", "spread(1, 2, 3) = 321", "spread 321"])

    def test_replacement_and_calls(self):
        self.assertEqual(self.with_calls("replace"), ["weigh 123456", "blend 66.00", "spread 123"])

    def test_probed_replacement(self):
        self.assertEqual(self.with_calls("probe"), ["weigh 123456", "blend 66.00", "spread 321"])

    def test_peek(self):
        rva = self.calling("weigh")[1]
        result = self.succeeds(harness.under_hatpin(
            self.loader, "map", self.library, *self.calling("weigh"), tool="peek",
            tool_options=["-at", f"library.dll+{rva}", "-show", "int(arg0),int(arg3),int(arg5)"]))
        self.assertIn(": int(arg0)=1, int(arg3)=4, int(arg5)=6\n", result.stderr)


class Running32(Running):
    bits = 32
