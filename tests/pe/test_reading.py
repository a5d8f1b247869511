"""What IMG_Open makes of PE files, whole and damaged."""

import random
import struct

import harness
import pe_files
from pe_files import CODE, DEBUG, TEXT, Pe, described, varied

SECTION_TYPES = {".text": 4, ".edata": 16, ".idata": 8, ".xdata": 13, ".pdata": 13, ".eh_fram": 13,
                 ".bss": 18}


class Reading(harness.TestCase):
    def write(self, pe, name="own.dll"):
        return pe.write(self.scratch() / name)

    def routines(self, pe, *options):
        return [(each.name, each.address - pe.base - TEXT, each.size)
                for each in described.opened(self.write(pe), *options)["routine"]]

    def test_layout_and_sections_are_objdumps(self):
        for bits, is_dll in (64, True), (32, False):
            pe = varied(bits)
            pe.is_dll = is_dll
            path = self.write(pe)
            image = described.opened(path)
            self.assertEqual([each[:4] for each in image["section"]],
                             pe_files.objdump_sections(path))
            self.assertEqual([each.type for each in image["section"]],
                             [SECTION_TYPES.get(each.name, 5) for each in image["section"]])
            [facts] = image["image"]
            self.assertEqual((facts.type, facts.low, facts.high + 1, facts.entry, facts.traits),
                             (3 if is_dll else 2, pe.base, pe.base + pe.end, pe.base + TEXT, ""))
            self.assertEqual(pe_files.objdump_exports(path), {
                "first": TEXT, "_counted@8": TEXT + 0x20, "datum": 0x3000, "away": "other.there"})

    def test_routines_of_pe32_plus(self):
        self.assertEqual(self.routines(varied()), [
            ("first", 0, 5), ("#6", 0x10, 0x10), ("_counted@8", 0x20, 0x10),
            ("_by_ordinal", 0x30, 0x10), ("_private_and_long", 0x40, 0x10),
            ("@fast@12", 0x50, 0x10), ("_label", 0x60, 0x20), ("sub_180001080", 0x80, 0x1b),
            ("sub_1800010a0", 0xa0, 0x40), ("puts@iat", 0xe0, 8), ("#77@iat", 0xe8, 8),
            ("exit@iat", 0xf0, 8)])

    def test_routines_of_pe32_lose_their_decoration(self):
        self.assertEqual([name for name, _, _ in self.routines(varied(32))], [
            "first", "#6", "counted", "by_ordinal", "private_and_long", "fast", "label", "puts@iat",
            "#77@iat", "exit@iat"])

    def test_routines_of_stripped_pe32_come_from_its_frames(self):
        pe = Pe(b"\xc3" * 0x60, 32)
        pe.add_exports([("first", TEXT)])
        pe.add_frames([(TEXT + 0x40, 0x20), (TEXT, 0xd), (-pe.base, 9), (TEXT + 0x10, 0x2e)])
        self.assertEqual(self.routines(pe), [
            ("first", 0, 0xd), ("sub_10001010", 0x10, 0x2e), ("sub_10001040", 0x40, 0x20)])

    def test_names_that_are_found(self):
        asked = "a", "counted", "_counted@8", "#10", "puts", "datum", "away", "looks_so"
        image = described.opened(self.write(varied(32)),
                                 *(word for name in asked for word in ("-find", name)))
        self.assertEqual([(each.asked, each.name) for each in image["named"]], [
            ("a", "first"), ("counted", "counted"), ("_counted@8", "counted"),
            ("#10", "by_ordinal")])
        self.assertEqual({each.name for each in image["symbol"] if each.is_dynamic},
                         {"first", "#6", "#10", "counted", "_counted@8"})

    def test_without_symbols_a_section_is_one_routine(self):
        self.assertEqual(self.routines(varied(), "-symbols", "0"), [(".text", 0, 0x100)])

    def test_mark_for_shadow_stacks(self):
        pe = Pe(struct.pack("<I", 1))
        pe.add_section(".rdata", struct.pack("<7I", 0, 0, 0, 20, 4, TEXT, 0x600), directory=DEBUG)
        self.assertEqual(described.opened(self.write(pe))["image"][0].traits, "SHSTK ")

    def test_lines_are_those_of_the_same_code_in_elf(self):
        for bits in 64, 32:
            lines = described.opened(self.write(pe_files.library(bits)), "-lines", "weigh")["line"]
            theirs = described.output_of("addr2line", "-e", pe_files.linked_library(bits),
                                         *(hex(each.address) for each in lines))
            self.assertGreater(len(lines), 5)
            self.assertEqual([f"{each.file}:{each.line}" for each in lines], theirs.splitlines())

    def test_frame_rules(self):
        steps = [("55", "rsp+8"),  # push rbp
                 ("4154", "rsp+16 saved-16"),  # push r12
                 ("4881ec00010000", "rsp+24 saved-16"),  # sub rsp, 0x100
                 ("488d6c2420", "rsp+280 saved-16"),  # lea rbp, [rsp + 0x20]
                 ("eb00", "rbp+248 saved-16"),  # a jump within the function
                 ("488da5e0000000", "rbp+248 saved-16"),  # lea rsp, [rbp + 0xe0]
                 ("415c", "rsp+24 saved-16"), ("5d", "rsp+16 saved-16"), ("c3", "rsp+8"),
                 ("90", "rsp+8"),  # a function without an entry
                 ("4883ec28", "rsp+8"),  # sub rsp, 0x28
                 ("48896c2430", "rsp+48"),  # in a chained part: mov [rsp + 0x30], rbp
                 ("4883c428", "rsp+48 saved+0"), ("48ffe0", "rsp+8"),  # a tail call
                 ("90", "none")]  # an interrupt's frame
        pe = Pe(bytes.fromhex("".join(code for code, _ in steps)))
        pe.add_functions([(TEXT, TEXT + 28, bytes.fromhex("010f0525 0f03 0a012000 03c0 0150")),
                          (TEXT + 29, TEXT + 33, bytes.fromhex("01040100 0442")),
                          (TEXT + 33, TEXT + 45, bytes.fromhex("21050200 05540600"), 1),
                          (TEXT + 45, TEXT + 46, bytes.fromhex("01000100 000a"))])
        tool = harness.build_tool(pe_files.HERE / "frames.c")
        rules = self.succeeds(harness.under_hatpin(
            "/bin/true", tool=tool, tool_options=["-open", self.write(pe)])).stdout.splitlines()
        for code, rule in steps:
            self.assertEqual(rules[0], rule, code)
            del rules[:len(code) // 2]


class Damage(harness.TestCase):
    def describe_all(self, files):
        folder, options = self.scratch(), ["-lines", "all", "-find", "away", "-find", "weigh"]
        for number, data in enumerate(files):
            (folder / str(number)).write_bytes(data)
            options += "-open", folder / str(number)
        return described.run_describe(options).stdout_bytes

    def originals(self):
        return [pe.write(self.scratch() / "file").read_bytes()
                for pe in (varied(), varied(32), pe_files.library())]

    def test_cut_files(self):
        whole = self.originals()[0]
        output = self.describe_all(whole[:size] for size in range(0, 0x700, 23))
        images = described.parse(output.decode())
        self.assertGreater(len(images), 50)
        self.assertEqual([image["routine"] for image in images], [[]] * len(images))

    def test_changed_bytes(self):
        chance, files = random.Random(1), []
        for whole in self.originals() * 100:
            data = bytearray(whole)
            for _ in range(4):
                at = chance.randrange(0x300) if chance.random() < 0.5 else chance.choice(
                    [at for at in chance.sample(range(len(data)), 200) if data[at]])
                data[at] = chance.choice([0, 1, 0x7f, 0x80, 0xff])
            files.append(data)
        self.assertGreater(self.describe_all(files).count(b"\nroutine\t"), 1000)

    def test_many_symbols_with_one_long_name(self):
        pe = Pe(b"\xc3" * 0x10000)
        pe.add_symbol("x" * 16000, TEXT)
        pe.symbols = [pe.symbols[0][:8] + struct.pack("<I", offset) + pe.symbols[0][12:]
                      for offset in range(0x10000)]
        self.assertLess(len(self.describe_all([pe.write(self.scratch() / "file").read_bytes()])),
                        20 << 20)

    def test_code_that_the_file_holds_only_in_part(self):
        pe = Pe(b"\xc3")
        pe.add_section("packed", b"\xc3", CODE, size=0x100000)
        pe.add_section("unpacked", b"", CODE, size=0x100000)
        image = described.opened(pe.write(self.scratch() / "file"))
        self.assertEqual([(each.name, each.size) for each in image["routine"]],
                         [(".text", 1), ("packed", 0x200)])
