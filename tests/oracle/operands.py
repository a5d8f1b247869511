"""Turns a pattern from instructions.py into assembly, with memory operands that are in bounds."""

import re
from dataclasses import dataclass

PAGE = 4096
DATA_BYTES = 4 * PAGE
SEGMENT_BASES = {"fs": PAGE, "gs": 2 * PAGE}  # as sequence_runner.c sets them, within the arena

CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()
SIZE_NAMES = {8: "byte", 16: "word", 32: "dword", 48: "fword", 64: "qword", 80: "tbyte",
              128: "xmmword", 256: "ymmword", 512: "zmmword"}
VECTOR_BITS = {"xm": 128, "ym": 256, "zm": 512}
LEGACY_COUNT = 7
REGISTERS = {
    64: "rax rcx rdx rbx rbp rsi rdi".split() + [f"r{n}" for n in range(8, 16)],
    32: "eax ecx edx ebx ebp esi edi".split() + [f"r{n}d" for n in range(8, 16)],
    16: "ax cx dx bx bp si di".split() + [f"r{n}w" for n in range(8, 16)],
    8: "al cl dl bl bpl sil dil".split() + [f"r{n}b" for n in range(8, 16)],
}
NARROW_BYTE_REGISTERS = "al cl dl bl ah ch bh".split()


@dataclass(frozen=True)
class Target:
    """The program that sequences are made for."""
    bits: int
    is_low: bool  # whether 32 bits reach its data
    is_writable: bool
    # One limited or null segment changes how all of a process's fs: and gs: operands translate.
    has_odd_segments: bool = False

    def spell(self, line):
        """Gives xax, xword, W and rip-relative addresses the form that they have in this size."""
        is_wide = self.bits == 64
        line = re.sub(r"\bx(?=([a-d]x|[sb]p|[sd]i)\b)", "r" if is_wide else "e", line)
        line = re.sub(r"\bW\b", str(self.bits // 8), line.replace("xword", SIZE_NAMES[self.bits]))
        return line if is_wide else line.replace("rip + ", "")


def plain_operands(bits):
    vectors, with_evex = (16, 32) if bits == 64 else (8, 8)
    names = {"x": ("xmm", vectors), "y": ("ymm", vectors), "z": ("zmm", with_evex),
             "ex": ("xmm", with_evex), "ey": ("ymm", with_evex), "k": ("k", 8), "mm": ("mm", 8),
             "i8": ("", 128)}
    masks = ["", *(f"{{k{n}}}" for n in range(1, 8))]
    return {"h": "ah ch dh bh".split(), "l": REGISTERS[8][:4], "e": REGISTERS[32][:LEGACY_COUNT],
            "st": [f"st({n})" for n in range(8)], "cc": CONDITIONS,
            "mask": masks, "maskz": masks + [mask + "{z}" for mask in masks[1:]],
            **{name: [f"{stem}{n}" for n in range(count)] for name, (stem, count) in names.items()}}


def signed_32(value):
    return (value + (1 << 31)) % (1 << 32) - (1 << 31)


class Operands:
    def __init__(self, random, target):
        self.random = random
        self.target = target
        self.is_narrow = target.bits == 32
        self.register_count = LEGACY_COUNT if self.is_narrow else 15
        self.words = REGISTERS[target.bits][:self.register_count]
        self.plain = plain_operands(target.bits)
        # Favourites, so that instructions depend on each other. rax and rcx are the engine's too.
        self.favourite_registers = [0, 1, *random.sample(range(self.register_count), 3)]
        self.favourite_offsets = [random.randrange(1, 4) * PAGE - random.choice([0, 32, 320])
                                  for _ in range(3)]
        self.setup = []

    def register(self, width=None):
        favourite = self.random.random() < 0.6
        names = (NARROW_BYTE_REGISTERS if self.is_narrow and width == 8
                 else REGISTERS[width or self.target.bits])
        return names[self.random.choice(self.favourite_registers if favourite
                                        else range(self.register_count))]

    def expand(self, pattern):
        """The lines for one pattern: those that aim its memory operand, then the instruction."""
        widths = {"b:": (8, 16, 32, 64), "d:": (32, 64)}.get(pattern[:2], (16, 32, 64))
        width = self.random.choice([width for width in widths if width <= self.target.bits])
        text, choices = re.sub("^[bd]:", "", pattern), 1
        while choices:
            text, choices = re.subn(r"\(([^()]*)\)",
                                    lambda match: self.random.choice(match[1].split("|")), text)
        self.setup = []
        text = re.sub(r"\{(\w+)\}", lambda match: self._operand(match[1], width, "{h}" in text),
                      text)
        return [*self.setup, text]

    def _operand(self, name, width, without_rex):
        if name in self.plain:
            return self.random.choice(self.plain[name])
        if name == "i":
            limit = 1 << min(width, 32) - 1
            return str(self.random.choice([0, 1, -1, -limit, self.random.randrange(limit)]))
        if name.startswith("1to"):
            return f"{{{name}}}"
        kind, bits = re.fullmatch(r"(\D+)(\d*)", name.replace("w", str(self.target.bits))).groups()
        width = VECTOR_BITS.get(kind) or int(bits or width)
        if kind == "a":
            return re.sub("^[fg]s:", "", self._address(self._offset(1), without_rex))
        if kind == "r" or (kind != "m" and self.random.random() < 0.6):
            return self.register(width) if width <= 64 else self._operand(kind[0], 0, False)
        return f"{SIZE_NAMES[width]} ptr {self._memory(width // 8 + 7 & ~7, without_rex)}"

    def _offset(self, alignment):
        if self.random.random() < 0.7:
            offset = self.random.choice(self.favourite_offsets) + self.random.randrange(32)
        else:
            offset = self.random.randrange(DATA_BYTES - 64)
        return offset // alignment * alignment

    def _memory(self, size, without_rex):
        luck = self.random.random()
        if luck < 0.1 and size <= 8:
            return self._below_stack_pointer(self.random.randrange(1, 17) * 8)
        if luck < 0.15 and self.target.is_writable:
            return "[rip + 9f]"  # data that follows the sequence, in a page of code
        return self._address(self._offset(size), without_rex)

    def _below_stack_pointer(self, distance):
        if not self.is_narrow or self.random.random() < 0.7:
            return f"[xsp - {distance}]"
        segment, index = self.random.choice(list(SEGMENT_BASES)), self.register()
        self.setup += [f"lea {index}, [arena + {SEGMENT_BASES[segment]}]", f"not {index}"]
        return f"{segment}:[esp + {index} + {1 - distance}]"

    def address(self, offset):
        """The lines that aim an operand at this offset in the arena, and the operand."""
        self.setup = []
        operand = self._address(offset, False)
        return self.setup, operand

    def _address(self, offset, without_rex):
        random = self.random
        segment = random.choice(["", "", "", "fs", "fs", "gs"])
        prefix = f"{segment}:" if segment else ""
        offset -= SEGMENT_BASES.get(segment, 0)
        is_short = random.random() < 0.15 and (offset >= 0 if segment else self.target.is_low)
        if self.is_narrow and is_short and segment:
            return prefix + self._address_of_16_bits(offset)
        if self.is_narrow and not segment and random.random() < 0.1:
            prefix = random.choice(["es:", "ss:", "ds:"])
        if random.random() < 0.45:
            if segment:
                return f"{prefix}[{offset}]"
            absolute = self.target.is_low and random.random() < 0.3
            return f"{prefix}[{'' if absolute else 'rip + '}arena + {offset}]"
        names = REGISTERS[32 if is_short else self.target.bits]
        base, index = random.sample(range(LEGACY_COUNT if without_rex else self.register_count), 2)
        wrapping = [0x7fffffff, -0x80000000, -0x1234567] if self.is_narrow else []
        displacement = random.choice([0, 0, 8, -128, 127, 128, 0x1234, *wrapping])
        terms = f"{names[base]} + {displacement}"
        offset -= displacement
        if random.random() < 0.4:
            scale = random.choice([1, 2, 4, 8])
            value = random.randrange(-9, 100) + random.choice([0, 0, *wrapping[1:]])
            self.setup.append(f"mov {self.words[index]}, {signed_32(value)}")
            terms += f" + {names[index]} * {scale}"
            offset = signed_32(offset - value * scale)
        self.setup.append(f"mov {self.words[base]}, {signed_32(offset)}" if segment else
                          f"lea {self.words[base]}, [rip + arena + {signed_32(offset)}]")
        return f"{prefix}[{terms}]"

    def _address_of_16_bits(self, offset):
        """The sum wraps, and the upper halves of the registers hold anything."""
        first, *others = self.random.choice(["bx", "bp", "si", "di", "bx si", "bp di"]).split()
        displacement = self.random.choice([0, 8, -128, 0x7654])
        for other in others:
            value = self.random.getrandbits(16)
            self.setup.append(f"mov {other}, {value}")
            offset -= value
        self.setup.append(f"mov {first}, {(offset - displacement) % (1 << 16)}")
        return f"[{' + '.join([first, *others])} + {displacement}]"
