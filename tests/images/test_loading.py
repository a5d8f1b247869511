"""When images are announced in a running program, and where their indirect functions lead."""

import os
import re

import harness
from described import (HERE, file_functions, output_of, parse, plugin, plugin_user, run_describe,
                       sample)

INDIRECT = ["picked", "strlen", "memcpy", "sin", "gettimeofday"]


def finding(names):
    return [word for name in names for word in ("-find", name)]


def reported_addresses(result):
    return {name: int(address, 16) for name, address in re.findall(r"(\w+) (0x\w+)", result.stderr)}


def found_routines(result):
    return {each.asked: each for image in parse(result.stdout) for each in image["named"]
            if not image["image"][0].traits.startswith(("loader", "vdso"))}


class Order(harness.TestCase):
    def watch(self, mode, *options):
        return harness.under_hatpin(plugin_user(), mode, plugin(), tool_options=options,
                                    tool=harness.build_tool(HERE / "watch.c"))

    def test_loads_and_unloads(self):
        lines = self.succeeds(self.watch("twice")).stdout.splitlines()
        routine_ids = [line for line in lines if line.startswith("work ")]
        self.assertEqual(len(set(routine_ids)), 2)
        self.assertEqual([line for line in lines if line not in routine_ids], [
            "load plugin_user 1 1", "split 8 8 8 8 rest main rest 1", "renamed 1 renamed renamed 0",
            "load ld-linux-x86-64.so.2 2 1", "load [vdso] 3 1", "start", "load libc.so.6 4 1",
            "load plugin.so 5 1", "unload plugin.so 5", "load plugin.so 6 1", "unload plugin.so 6",
            "unload plugin_user 1", "unload ld-linux-x86-64.so.2 2", "unload [vdso] 3",
            "unload libc.so.6 4", "forwards 1 2 4", "backwards 4 2 1", "unannounced 0",
            "routines_missed 0", "work_calls 2", "still_found 0", "lookups 0 wrong 0"])

    def test_lookups_while_another_thread_loads(self):
        lines = self.succeeds(self.watch("threads")).stdout.splitlines()
        self.assertEqual(lines[-3:], ["work_calls 200", "still_found 0", "lookups 1 wrong 0"])

    def test_name_of_a_link_on_the_search_path(self):
        link = self.scratch() / "libc.so.6"
        link.symlink_to("/lib/x86_64-linux-gnu/libc.so.6")
        result = run_describe(["-only", "nothing"], ["/bin/true"],
                              env={"LD_LIBRARY_PATH": str(link.parent)})
        self.assertIn(str(link), [image["image"][0].name for image in parse(result.stdout)])

    def test_names_and_places_are_the_loaders(self):
        result = run_describe(["-only", "nothing"], ["/bin/ls"],
                              env={"LD_TRACE_LOADED_OBJECTS": "1"})
        records, _, listing = result.stdout.partition("\tlinux-vdso")
        theirs = {name: int(address, 16) for name, address
                  in re.findall(r"(\S+) \((0x\w+)\)", "[vdso]" + listing.removeprefix(".so.1"))}
        [program, *others] = [image["image"][0] for image in parse(records)]
        self.assertEqual({each.name: each.low for each in others}, theirs)
        self.assertEqual([each.traits.replace("lines ", "") for each in (program, *others[:2])],
                         ["main ", "loader ", "vdso "])
        self.assertEqual((program.name, program.entry),
                         (os.path.realpath("/bin/ls"), program.bias + program.file_entry))

    def test_static_programs(self):
        for flag in "-static", "-static-pie":
            images = parse(run_describe(["-only", "nothing"], [sample(flag)]).stdout)
            self.assertEqual([image["image"][0].traits for image in images],
                             ["main static lines ", "vdso "])

    def test_misuse(self):
        for call, advice in [("IMG_Name", "IMG_Valid"), ("RTN_Address", "RTN_Valid"),
                             ("SEC_Next", "SEC_Valid"), ("IMG_RegionLowAddress", "IMG_NumRegions"),
                             ("IMG_Close", "IMG_Open")]:
            self.is_refused(self.watch("twice", "-misuse", call), f"{call}: ", advice)

    def test_libdw_is_loaded_only_for_lines(self):
        tool = harness.build_tool(HERE / "watch.c")
        command = harness.under_hatpin(plugin_user(), "twice", plugin(), tool=tool)
        opens = self.succeeds(["strace", "-f", "-e", "trace=openat", *command]).stderr
        self.assertIn("plugin.so", opens)
        self.assertNotRegex(opens, "libdw|libelf|libstdc")


class IndirectFunctions(harness.TestCase):
    def check_predictions(self, program, names=INDIRECT, **run_options):
        result = run_describe(["-only", "nothing", *finding(names)], [program], **run_options)
        found, real = found_routines(result), reported_addresses(result)
        self.assertEqual({name: each.address for name, each in found.items()},
                         {name: real[name] for name in names})
        return found

    def test_dynamic_program(self):
        found = self.check_predictions(sample())
        self.assertEqual([found[name].name for name in INDIRECT], INDIRECT)

    def test_static_programs(self):
        for flag in "-static", "-static-pie":
            self.check_predictions(sample(flag))

    def test_32_bit_programs(self):
        for flags in ["-Wl,-z,now", "-fstack-protector-all"], ["-static"]:
            self.check_predictions(sample("-m32", "-fno-pie", "-no-pie", *flags),
                                   ["picked", "strlen", "memcpy"])

    def test_the_guests_tunables_count(self):
        plain = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-AVX512VL,-FMA"}
        for program in sample(), sample("-static"):
            self.check_predictions(program, env=plain)

    def test_size_in_a_stripped_library_ends_at_the_next_function(self):
        stripped = plugin("-s")
        result = run_describe(["-find", "plugin_indirect", "-only", "nothing"],
                              [plugin_user(), "indirect", stripped])
        size = next(each.size for each in file_functions(plugin()) if each.name == "second")
        self.assertIn(found_routines(result)["plugin_indirect"].size, range(size, size + 16))

    def test_resolvers_leave_no_trace_and_may_crash(self):
        packed = plugin("-Wl,-z,pack-relative-relocs")
        self.assertIn("RELR", output_of("readelf", "-d", packed))
        narrow = plugin_user("-m32")
        for user, library in [(plugin_user(), plugin()), (plugin_user(), packed),
                              (narrow, plugin("-m32")),
                              (narrow, plugin("-m32", "-Wl,-z,pack-relative-relocs"))]:
            options = ["-only", "nothing", *finding(["plugin_indirect", "plugin_crashing"])]
            result = run_describe(options, [user, "indirect", library])
            self.assertEqual(result.stderr.count("resolving"), 1)
            self.assertEqual({name: each.address for name, each in found_routines(result).items()},
                             reported_addresses(result))

    def test_resolvers_are_listed_only_on_request(self):
        addresses = {each.name: each.address for each in file_functions(sample())}
        for mode, expected in [("3", []), ("7", [(addresses["choose"], 0, 1, 0)])]:
            result = run_describe(["-only", "sample", "-symbols", mode, "-find", "picked"],
                                  [sample()])
            image = parse(result.stdout)[0]
            bias = image["image"][0].bias
            self.assertCountEqual(
                [(each.address - bias, *each[4:]) for each in image["symbol"]
                 if each.name == "picked"],
                [(addresses["wide_version"], 1, 0, 1), *expected])
            self.assertEqual(image["named"][0].resolver, bias + addresses["choose"])
