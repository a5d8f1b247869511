"""The INS queries: chosen forms against written answers, and whole libraries against objdump."""

import functools
import json
import re
from pathlib import Path

import harness
from forms import FORMS, USUAL

HERE = Path(__file__).resolve().parent

CONDITIONS = {"e": "z", "ne": "nz", "a": "nbe", "ae": "nb", "g": "nle", "ge": "nl"}
SIZES = {"byte": 1, "word": 2, "dword": 4, "qword": 8, "tbyte": 10, "oword": 16, "xmmword": 16,
         "ymmword": 32, "zmmword": 64}
PREFIXES = {"lock", "rep", "repz", "repnz", "repne", "notrack", "bnd", "data16", "addr32", "cs"}
# objdump shows other operands for these, or puts the immediate into the mnemonic.
SPELT_OTHERWISE = re.compile(r"^((data16|cs|rep\w*) )*"
                             r"(nop|prefetch|xchg +ax,ax|mov +(eax,gs:|gs:\w+,eax)"
                             r"|f[a-z]\w+|(movs|stos|cmps|scas|lods) "
                             r"|(vp?)?cmp(eq|lt|le|neq|nlt|nle|unord|ord|gt|ge)\w+|v?pclmul\w+)")


def tool():
    return harness.build_tool(HERE / "describe.c")


@functools.cache
def guest():
    """A program that holds FORMS as a routine that it never calls, and that loads libm."""
    lines = [".intel_syntax noprefix", ".globl main", ".type main, @function",
             "main: xor eax, eax", "target: ret", ".size main, .-main",
             ".fill 200, 1, 0x90", ".type forms, @function", "forms:",
             *(form[0] for form in FORMS), ".size forms, .-forms",
             '.section .note.GNU-stack, "", @progbits', ""]
    source = harness.CACHE / "decode" / "forms.s"
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text("\n".join(lines))
    return harness.build_guest(source, "-no-pie", "-Wl,--no-as-needed", "-lm")


def objdump(*arguments):
    """Maps each address to the instruction's size and text."""
    listing = harness.run(["objdump", "-d", "-w", "-z", "-Mintel", *arguments]).stdout
    return {int(address, 16): (len(code.split()), text) for address, code, text
            in re.findall(r"^ *(\w+):\t([^\t\n]*)\t([^#<\n]*)", listing, re.MULTILINE)}


def words_of(text):
    """The mnemonic, then sizes, registers and numbers, spelt alike for objdump and XED."""
    text = re.sub(r"\b(ptr|bcst|1to\d+|[de]s:|riz|eiz\*1)\b|\+0x0\b", " ",
                  text.lower().replace("oword", "xmmword"))
    words = [word for word in re.findall(r"-?\w+", text) if word not in PREFIXES]
    mnemonic = re.sub(r"^(j|set|cmov)(\w+)$", lambda m: m[1] + CONDITIONS.get(m[2], m[2]), words[0])
    operands = [int(word, 16) % 2**64 if re.match(r"-?\d|[\da-f]+$", word) else word
                for word in words[1:]]
    return mnemonic.replace("movabs", "mov"), operands


def same_text(text, their_text, load_offset):
    if SPELT_OTHERWISE.search(their_text):
        return True
    mnemonic, operands = words_of(text)
    if re.fullmatch(r"(\w+ )?(j\w+|call|xbegin|loop\w*) 0x\w+", text):
        operands[0] -= load_offset
    return (mnemonic, operands) == words_of(their_text)


def same_access(size, their_text):
    if re.search(r"\bnop ", their_text):
        return size == 0
    if their_text.startswith("prefetch"):
        return size == 64
    stated = re.search(r"(\w+) (PTR|BCST)", their_text)
    return not stated or size == SIZES[stated[1].lower()]


class Queries(harness.TestCase):
    def test_forms(self):
        output = self.succeeds(harness.under_hatpin(guest(), tool=tool(),
                                                    tool_options=["-routine", "forms"])).stdout
        described = [json.loads(line) for line in output.splitlines()]
        self.assertEqual(len(described), len(FORMS))
        listing = objdump("--disassemble=forms", guest())
        target = min(listing) - 201
        self.assertEqual([(ins["address"], ins["size"], ins["next"]) for ins in described],
                         [(at, size, at + size) for at, (size, _) in listing.items()])
        for ins, (source, text, predicates, answers) in zip(described, FORMS):
            with self.subTest(source):
                text = text.replace("target", hex(target)).replace("next", hex(ins["next"]))
                named = set(f"{USUAL} {predicates}".split())
                expected = {"text": text, "missing_operand": "", **answers,
                            "is": {name for name in named if name[0] != "-"
                                   and "-" + name not in named}}
                if "IsDirectControlFlow" in named:
                    expected["targets"] = [int(text.split()[-1], 16)] * 2
                ins["is"] = set(ins["is"].split())
                self.assertEqual({key: ins[key] for key in expected}, expected)

    def check_library(self, name, program=None):
        output = self.succeeds(harness.under_hatpin(program or guest(), tool=tool(),
                                                    tool_options=["-library", name])).stdout
        first, *lines = (line.split("\t") for line in output.splitlines())
        load_offset, listing = int(first[0], 16), objdump(first[1])
        self.assertGreater(len(lines), 0.95 * len(listing))
        seen, differences = set(), []
        for address, size, access_size, text in lines:
            address = int(address, 16)
            # objdump joins fwait to the instruction that follows it.
            if text.startswith("fwait"):
                joined_size, joined_text = listing[address]
                listing.setdefault(address + 1, (joined_size - 1, joined_text))
            elif (listing[address], size) not in seen:
                seen.add((listing[address], size))
                their_size, their_text = listing[address]
                if int(size) != their_size or not (same_text(text, their_text, load_offset)
                                                   and same_access(int(access_size), their_text)):
                    differences.append((text, their_text, access_size))
        self.assertEqual(differences[:20], [])

    def test_libc_as_objdump_reads_it(self):
        self.check_library("/libc.so")

    def test_libm_as_objdump_reads_it(self):
        self.check_library("/libm.so")

    def test_i386_libm_as_objdump_reads_it(self):
        self.check_library("/libm.so", harness.build_guest(
            harness.TESTS / "word_size" / "chain.c", "-m32", "-Wl,--no-as-needed", "-lm"))

    def test_wrong_questions(self):
        for number, phrases in enumerate([
                ("INS_DirectControlFlowTargetAddress", "INS_IsDirectControlFlow"),
                ("INS_MemoryOperandSize", "INS_MemoryOperandCount"),
                ("INS_OperandWidth", "INS_OperandCount"),
                ("INS_OperandImmediate", "INS_OperandIsImmediate"),
                ("INS_GetFarPointer", "INS_IsDirectFarJump"),
                ("INS_Opcode", "INS_Valid")], start=1):
            options = ["-routine", "forms", "-misuse", number]
            self.is_refused(harness.under_hatpin(guest(), tool=tool(), tool_options=options),
                            *phrases)

    def test_habits_of_cxx_tools(self):
        command = harness.under_hatpin(guest(), tool=harness.build_tool(HERE / "habits.cpp"))
        self.assertEqual(self.succeeds(command).stdout,
                         "{rdi,rsi,rbp} rbp rsi\n"
                         "XOR: xor eax, eax = xor %eax, %eax, writes eax\n")
