"""What an instruction does with given registers, worked out from objdump's text.

This shares nothing with the engine's decoder. It knows the instructions in programs/.
"""

import re
from dataclasses import dataclass

import harness

PREFIXES = {"rep", "repz", "repnz", "lock", "bnd", "notrack", "addr16", "addr32", "cs", "ds", "fs",
            "gs"}
SIZES = {"BYTE": 1, "WORD": 2, "DWORD": 4, "FWORD": 6, "QWORD": 8, "TBYTE": 10, "XMMWORD": 16,
         "OWORD": 16}
STRINGS = {"movs", "stos", "lods", "cmps", "scas"}
FIRST_OPERAND_IS_ONLY_READ = {"cmp", "bt", "mul", "push", "call", "jmp", "cmps", "xlat", "fild"}
# How many items an instruction pops, or pushes if negative.
STACK_ITEMS = {"push": -1, "pushf": -1, "call": -1, "enter": -1, "pusha": -8, "pop": 1, "popf": 1,
               "ret": 1, "popa": 8, "iret": 3, "iretq": 5}
MEMORY_OPERAND = re.compile(r"(?:(\w+) PTR )?(?:(\ws):)?(?:\[(.*)\]|(?<=:)(0x\w+))")


def register(name, state):
    """The value and the size of a general register or its low part."""
    if name in state:
        return state[name], 8
    if name[0] == "e":
        whole, size = "r" + name[1:], 4
    elif name[0] == "r":
        whole, size = name[:-1], {"d": 4, "w": 2, "b": 1}[name[-1]]
    else:
        whole, size = ("r" + name[0] + "x", 1) if name[1] == "l" else ("r" + name, 2)
    return state[whole] & ((1 << 8 * size) - 1), size


def holds(condition, flags):
    carry, parity, zero, sign, overflow = (flags >> bit & 1 for bit in (0, 2, 6, 7, 11))
    opposites = {("o", "no"): overflow, ("b", "ae"): carry, ("e", "ne"): zero,
                 ("be", "a"): carry or zero, ("s", "ns"): sign, ("p", "np"): parity,
                 ("l", "ge"): sign != overflow, ("le", "g"): zero or sign != overflow}
    return next(bool(value) == (condition == names[0])
                for names, value in opposites.items() if condition in names)


@dataclass
class Instruction:
    address: int
    size: int
    text: str
    word: int  # the program's, in bytes

    def __post_init__(self):
        words = self.text.split()
        self.prefixes = set()
        while words[0] in PREFIXES:
            self.prefixes.add(words.pop(0))
        self.mnemonic = words[0].split(",")[0]  # without a branch hint
        self.operands = " ".join(words[1:]).split(",")
        self.end = self.address + self.size
        self.repeats = self.mnemonic in STRINGS and any("rep" in word for word in self.prefixes)
        self.is_system_call = self.mnemonic in ("syscall", "int")
        self.always_leaves = self.mnemonic.startswith(("jmp", "call", "ret", "iret"))
        self.is_branch = self.mnemonic.startswith(("j", "loop")) and not self.always_leaves

    def is_taken(self, state, following):
        if not self.is_branch:
            return self.always_leaves
        if self.branch_target() == self.end:
            return holds(self.mnemonic[1:], state["flags"])
        return following["rip"] != self.end

    def branch_target(self):
        return int(self.operands[0], 16)

    def is_executing(self, state):
        if self.repeats:
            return register("ecx" if "[e" in self.text else "rcx", state)[0] != 0
        return not self.mnemonic.startswith("cmov") or holds(self.mnemonic[4:], state["flags"])

    def accesses(self, state):
        """The address and size of each memory operand, and whether it is written."""
        if self.mnemonic in ("lea", "nop"):
            return []
        found = self._stack_accesses(state)
        for position, operand in enumerate(self.operands):
            if match := MEMORY_OPERAND.fullmatch(operand):
                size_name, segment, terms, absolute = match.groups()
                size = SIZES.get(size_name) or register(self.operands[1 - position], state)[1]
                address = self._sum(terms or absolute, state) + self._extra_offset(size, state)
                written = position == 0 and self.mnemonic not in FIRST_OPERAND_IS_ONLY_READ
                address += state.get(f"{segment}_base", 0)
                found.append((address % (1 << 8 * self.word), size, written))
        return found

    def _stack_accesses(self, state):
        if self.mnemonic == "leave":
            return [(state["rbp"], self.word, False)]
        size = self._stack_bytes()
        return [(state["rsp"] + min(size, 0), abs(size), size < 0)] if size else []

    def _stack_bytes(self):
        name, operand = self.mnemonic, self.operands[0]
        if name == "retfq":
            return 16
        if name == "retf" or name == "call" and re.match(r"FWORD|0x\w+:", operand):
            return 8 if name == "retf" else -8
        is_short = name.endswith("w") or re.fullmatch("[a-d]x|WORD .*", operand)
        return STACK_ITEMS.get(name.removesuffix("w"), 0) * (2 if is_short else self.word)

    def _sum(self, terms, state):
        state = {**state, "rip": self.end, "riz": 0, "eiz": 0}
        if self.mnemonic == "pop":
            state["rsp"] += self._stack_bytes()
        total, address_size = 0, self.word
        for sign, term, scale in re.findall(r"([+-]?)(\w+)(?:\*(\d))?", terms):
            if term.startswith("0x"):
                value = int(term, 16)
            else:
                value, address_size = register(term, state)
            total += value * int(sign + (scale or "1"))
        return total % (1 << 8 * address_size)

    def _extra_offset(self, size, state):
        if self.mnemonic == "xlat":
            return state["rax"] & 0xff
        if self.mnemonic.startswith("bt") and not self.operands[1].startswith("0x"):
            value = register(self.operands[1], state)[0]
            bit = int.from_bytes(value.to_bytes(size, "little"), "little", signed=True)
            return bit // (8 * size) * size
        return 0


def disassemble(program, entry):
    """The instructions by address, for a program whose first one is loaded at `entry`."""
    command = ["objdump", "-d", "-M", "intel", "--insn-width=15", program]
    header = program.read_bytes()
    word = 4 * header[4]
    linked_entry = int.from_bytes(header[24:24 + word], "little")
    text = harness.run([*command, f"--adjust-vma={entry - linked_entry}"]).stdout
    lines = re.findall(r"^ *(\w+):\t([\w ]+)\t([^#<\n]+)", text, re.MULTILINE)
    return {int(address, 16): Instruction(int(address, 16), len(code.split()), words.strip(), word)
            for address, code, words in lines}
