"""Writes PE files without mingw, and reads them with objdump."""

import functools
import re
import struct
import sys
import tempfile
from pathlib import Path

import harness

sys.path.append(str(harness.TESTS / "images"))
import described  # noqa: E402

output_of = described.output_of
HERE = Path(__file__).resolve().parent
BASES = {64: 0x180000000, 32: 0x10000000}
PAGE, SECTOR, TEXT = 0x1000, 0x200, 0x1000
CODE, CONSTANTS, ZEROS = 0x60000020, 0x40000040, 0xc0000080
EXPORTS, IMPORTS, FUNCTIONS, RELOCATIONS, DEBUG = 0, 1, 3, 5, 6
EXTERNAL, STATIC, FUNCTION = 2, 3, 0x20
NO_FRAME, CHAINED = b"\x01\0\0\0", b"\x21\0\0\0"


def pack(code, numbers):
    return struct.pack(f"<{len(numbers)}{code}", *numbers)


def padded(data, unit):
    return data + bytes(-len(data) % unit)


class Pe:
    """A file in the making. Its first section is its code."""

    def __init__(self, code, bits=64, is_dll=True, entry=TEXT):
        self.bits, self.is_dll, self.entry, self.base = bits, is_dll, entry, BASES[bits]
        self.word = "Q" if bits == 64 else "I"
        self.sections, self.directories, self.symbols, self.long_names = [], {}, [], b""
        self.end = TEXT
        self.add_section(".text", code, CODE)

    def add_section(self, name, data, flags=CONSTANTS, directory=None, size=0):
        rva, size = self.end, size or len(data)
        self.sections.append((name, rva, size, data, flags))
        self.end += size + -size % PAGE
        if directory is not None:
            self.directories[directory] = rva, size
        return rva

    def add_exports(self, targets, first_ordinal=1):
        """Takes pairs of a name or None, and an rva or the text of a forward."""
        names = sorted((name, index) for index, (name, _) in enumerate(targets) if name)
        rvas_at = self.end + 40
        names_at = rvas_at + 4 * len(targets)
        indices_at = names_at + 4 * len(names)
        texts = bytearray()

        def text(value):
            texts.extend(value.encode() + b"\0")
            return indices_at + 2 * len(names) + len(texts) - len(value) - 1

        data = pack("I", [0, 0, 0, text("own.dll"), first_ordinal, len(targets), len(names),
                          rvas_at, names_at, indices_at,
                          *(text(to) if isinstance(to, str) else to for _, to in targets),
                          *(text(name) for name, _ in names)])
        self.add_section(".edata", data + pack("H", [index for _, index in names]) + texts,
                         directory=EXPORTS)

    def add_imports(self, imports):
        """Takes names and ordinals, and gives the rvas of their slots."""
        word = self.bits // 8
        slots_at = self.end + 40
        texts_at, texts, entries = slots_at + word * (len(imports) + 1), b"other.dll\0", []
        for each in imports:
            entries.append(each | 1 << self.bits - 1 if isinstance(each, int)
                           else texts_at + len(texts))
            texts += padded(f"\0\0{each}\0".encode(), 2)
        self.add_section(".idata", pack("I", [0, 0, 0, texts_at, slots_at]) + bytes(20)
                         + pack(self.word, [*entries, 0]) + texts, directory=IMPORTS)
        return [slots_at + word * i for i in range(len(imports))]

    def put_code(self, rva, code):
        name, start, size, data, flags = self.sections[0]
        data = data[:rva - start] + code + data[rva - start + len(code):]
        self.sections[0] = name, start, size, data, flags

    def put_stub(self, rva, slot):
        operand = slot - rva - 6 if self.bits == 64 else self.base + slot
        self.put_code(rva, b"\xff\x25" + pack("I", [operand]))

    def add_functions(self, functions):
        """Takes the start, end and unwind data of each. Data may end with the index of another."""
        start, data, entries = self.end, b"", []
        for first, end, unwind, *chained in functions:
            entries.append(pack("I", [first, end, start + len(data)]))
            data += padded(unwind, 4) + b"".join(entries[index] for index in chained)
        self.add_section(".xdata", data)
        self.add_section(".pdata", b"".join(entries), directory=FUNCTIONS)

    def add_frames(self, functions):
        """Takes the start and size of each, for the .eh_frame of a stripped PE32 file."""
        data = pack("I", [16, 0]) + b"\1zR\0\1\x7c\x08\1\x1b\x0c\4\4"
        for start, size in functions:
            data += pack("i", [16, len(data) + 4, start - (self.end + len(data) + 8), size, 0])
        self.add_section(".eh_fram", data + bytes(4))

    def add_relocation(self, rva):
        entry = (10 if self.bits == 64 else 3) << 12 | rva % PAGE
        self.add_section(".reloc", struct.pack("<IIHH", rva - rva % PAGE, 12, entry, 0),
                         directory=RELOCATIONS)

    def long_name(self, name):
        self.long_names += name.encode() + b"\0"
        return 4 + len(self.long_names) - len(name) - 1

    def add_symbol(self, name, rva, storage=EXTERNAL, kind=FUNCTION, extra=b""):
        field = name.encode() if len(name) <= 8 else pack("I", [0, self.long_name(name)])
        self.symbols.append(struct.pack("<8sIhHBB", field, rva - TEXT, 1, kind, storage,
                                        len(extra) // 18) + extra)

    def headers(self, symbols_at, header_size):
        directories = pack("I", [n for i in range(16) for n in self.directories.get(i, (0, 0))])
        optional = (struct.pack("<HH5I", 0x20b if self.bits == 64 else 0x10b, 0, 0, 0, 0,
                                self.entry, TEXT)
                    + pack(self.word, [self.base] if self.bits == 64 else [0, self.base])
                    + struct.pack("<9IHH", PAGE, SECTOR, 4, 0, 4, 0, self.end, header_size, 0, 3, 0)
                    + pack(self.word, [PAGE] * 4) + pack("I", [0, 16]) + directories)
        return (b"MZ".ljust(0x3c, b"\0") + pack("I", [0x40]) + b"PE\0\0"
                + struct.pack("<HHIIIHH", 0x8664 if self.bits == 64 else 0x14c, len(self.sections),
                              0, symbols_at, len(b"".join(self.symbols)) // 18, len(optional),
                              0x2002 if self.is_dll else 2) + optional)

    def write(self, path):
        header_size, table, body = 3 * SECTOR, b"", b""
        for name, rva, size, data, flags in self.sections:
            name = name if len(name) <= 8 else f"/{self.long_name(name)}"
            data = padded(data, SECTOR)
            table += struct.pack("<8s8I", name.encode(), size, rva, len(data),
                                 header_size + len(body) if data else 0, 0, 0, 0, flags)
            body += data
        path.write_bytes(
            (self.headers(header_size + len(body), header_size) + table).ljust(header_size, b"\0")
            + body + b"".join(self.symbols) + pack("I", [4 + len(self.long_names)])
            + self.long_names)
        return path


def linked_library(bits):
    """library.c as an ELF file, with its code where a Pe has it."""
    return harness.build_guest(HERE / "library.c", "-mabi=ms" if bits == 64 else "-m32", "-fno-pie",
                               *(["-fpie"] if bits == 64 else []), "-nostdlib", "-static",
                               "-fno-asynchronous-unwind-tables",
                               f"-Wl,-Ttext={BASES[bits] + TEXT:#x},-e,weigh")


@functools.cache
def library_parts(bits):
    """The sections of that file, and the rvas of its functions."""
    elf = linked_library(bits)
    with tempfile.TemporaryDirectory() as folder:
        names = re.findall(r" (\.text|\.debug_\w+) ", output_of("objdump", "-h", elf))
        output_of("objcopy", *(f"--dump-section={name}={name}" for name in names), elf, "copy",
                  cwd=folder)
        sections = {name: (Path(folder) / name).read_bytes() for name in names}
    return sections, {name: int(address, 16) - BASES[bits] for address, name
                      in re.findall(r"(\w+) [tT] ([a-z]\w+)", output_of("nm", elf))}


def library(bits=64, **options):
    """It with its DWARF, and with a function own_address that needs a relocation."""
    sections, rvas = library_parts(bits)
    code = padded(sections[".text"], 16)
    own, opcode = TEXT + len(code), b"\x48\xb8" if bits == 64 else b"\xb8"
    code += opcode + (BASES[bits] + own).to_bytes(bits // 8, "little") + b"\xc3"
    pe = Pe(code, bits, **options)
    pe.add_exports(sorted(each for each in dict(rvas, own_address=own).items()
                          if each[0] != "hidden"))
    pe.add_symbol("hidden" if bits == 64 else "_hidden", rvas["hidden"], STATIC)
    pe.add_relocation(own + len(opcode))
    for name, data in sections.items():
        if name != ".text":
            pe.add_section(name, data)
    return pe


def varied(bits=64):
    """Has a name of every kind."""
    pe = Pe(b"\xc3" * 0x100, bits)
    pe.add_exports([("first", TEXT), (None, TEXT + 0x10), ("_counted@8", TEXT + 0x20),
                    ("datum", 0x3000), ("away", "other.there"), (None, TEXT + 0x30)], 5)
    for number, slot in enumerate(pe.add_imports(["puts", 77, "exit"])):
        pe.put_stub(TEXT + 0xe0 + 8 * number, slot)
    pe.put_stub(TEXT + 0x42, slot)  # a tail call
    pe.add_symbol(".text", TEXT, STATIC, 0, extra=b"looks_so".ljust(12, b"\0") + b"\1\0\x20\0\2\0")
    pe.add_symbol("_a", TEXT)
    pe.add_symbol("_by_ordinal", TEXT + 0x30)
    pe.add_symbol("_private_and_long", TEXT + 0x40, STATIC)
    pe.add_symbol("@fast@12", TEXT + 0x50)
    pe.add_symbol("_label", TEXT + 0x60, kind=0)
    pe.add_symbol("_puts", TEXT + 0xe0)
    if bits == 64:
        pe.add_functions([(TEXT, TEXT + 5, NO_FRAME), (TEXT + 0x80, TEXT + 0x90, NO_FRAME),
                          (TEXT + 0x90, TEXT + 0x9b, CHAINED, 1),
                          (TEXT + 0xa0, TEXT + 0xe0, NO_FRAME)])
    else:
        pe.add_frames([(TEXT, 5), (TEXT + 0x10, 0x10)])
    pe.add_section(".bss", b"", ZEROS, size=0x2345)
    pe.add_section(".a_long_name", b"data", size=0x1234)
    return pe


def objdump_sections(path):
    """The name, address, size and file offset of each; the last is -1 if it has no contents."""
    pattern = r"^ *\d+ (\S+) +(\w+) +(\w+) +\w+ +(\w+) .*\n(.*)"
    return [(name, int(address, 16), int(size, 16), int(offset, 16) if "CONTENTS" in flags else -1)
            for name, size, address, offset, flags
            in re.findall(pattern, output_of("objdump", "-h", path), re.MULTILINE)]


def objdump_exports(path):
    """From each name to its rva, or to the text of its forward."""
    listing = output_of("objdump", "-p", path)
    targets = {int(index): forward or int(rva, 16) for index, rva, forward in re.findall(
        r"\[ *(\d+)\] \+base\[ *\d+\] +(\w+) (?:Export RVA|Forwarder RVA -- (\S+))", listing)}
    names = listing.partition("[Ordinal/Name Pointer] Table")[2].partition("\n\n")[0]
    return {name: targets[int(index)] for index, name in re.findall(r"\[ *(\d+)\] (\S+)", names)}


def objdump_functions(path):
    """The first address of each entry of .pdata, and the one after its last."""
    table = output_of("objdump", "-p", path).partition("The Function Table")[2]
    return [(int(start, 16), int(end, 16)) for start, end
            in re.findall(r"^ \w+:\t(\w+) (\w+) \w+$", table, re.MULTILINE)]


def objdump_frames(path):
    """The same for .eh_frame, by address."""
    listing = output_of("objdump", "--dwarf=frames", path).partition(".debug_frame")[0]
    return sorted((int(start, 16), int(end, 16))
                  for start, end in re.findall(r" FDE .* pc=(\w+)\.\.(\w+)", listing))
