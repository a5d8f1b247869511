"""Runs random bytes as code, natively and translated, and compares how they end."""

import random
import re
import signal
import struct
from collections import namedtuple
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
CODE, DATA, DATA_BYTES, CASE_BYTES, DISTANCE = 0x20000000, 0x30000000, 4096, 24, 320
CASES = 4000
NATIVE_MICROSECONDS, TRANSLATED_MICROSECONDS = 2000, 20_000_000
ARITHMETIC_FLAGS, RESUME_FLAG, ALIGNMENT_FLAG = 0x8d5, 0x10000, 0x40000
FAULTS, SI_KERNEL = {signal.SIGSEGV, signal.SIGBUS}, 0x80
REGISTERS = "ax cx dx bx sp bp si di r8 r9 r10 r11 r12 r13 r14 r15"
Case = namedtuple("Case", "code registers flags")
Outcome = namedtuple("Outcome", f"signal code address pc flags memory vectors {REGISTERS}")

PREFIXES = b"\x66\x66\x67\x67\xf2\xf3\xf0\x26\x2e\x36\x3e\x64\x65"
REX = bytes(range(0x40, 0x50))
ESCAPES = [b""] * 8 + [b"\x0f"] * 4 + [b"\x0f\x38", b"\x0f\x3a", b"\xc5", b"\xc4\xe1", b"\xc4\xe2",
                                       b"\xc4\xe3", b"\x62\xf1", b"\x62\xf2", b"\xff"]
# System calls, and wrpkru, which would lock the signal handler out of its own memory.
FORBIDDEN = re.compile(rb"\x0f[\x05\x34]|\xcd\x80|\x0f\x01\xef")
# These run, but their results vary, or differ as docs/differences.md says.
UNCOMPARED = re.compile(rb"""(?xs)
    \x0f [\x01\x03\x31\x33\xa2\xc7]                         # clocks, chance, the core, cpuid
  | \x0f \xae [\x00-\x07\x20-\x37\x40-\x47\x60-\x77\x80-\x87\xa0-\xb7]  # fxsave and xsave
  | [\xd9\xdd] [\x30-\x37\x70-\x77\xb0-\xb7]                # the x87 instruction pointer
  | [\xf2\xf3] .{0,3} [\xe0\xe1\x6c-\x6f]                  # loope, loopne, ins and outs with rep
  | [\x48-\x4f] \x0f [\xb2\xb4\xb5]                         # far pointers with REX.W
  | [\x48-\x4f] \xff [\x18-\x1f\x28-\x2f\x58-\x5f\x68-\x6f\x98-\x9f\xa8-\xaf]
""")
FAR_RETURNS = b"\xca", b"\xcb", b"\xcf"
# Processors take some of these that the decoder rejects: new extensions, and reserved bits.
MAY_BE_REJECTED = (b"\x8f", b"\xc4", b"\xc5", b"\x62", b"\xd5",
                   b"\x0f\x00", b"\x0f\x20", b"\x0f\x22", b"\x0f\x38")
NARROW_BRANCH = re.compile(rb"(?s)\x66[\x26\x2e\x36\x3e\x40-\x4f\x64-\x67\xf0\xf2\xf3]*"
                           rb"([\x70-\x7f\xc2\xc3\xe0-\xe3\xe8\xe9\xeb\xff]|\x0f[\x80-\x8f])")


def random_instruction(chance, bits):
    """Plain random bytes would seldom have prefixes or an escape."""
    prefixes = bytes(chance.choices(PREFIXES, k=chance.choice([0, 0, 0, 1, 1, 2, 3])))
    if bits == 64 and chance.random() < 0.3:
        prefixes += bytes([chance.choice(REX)])
    rest = [chance.choice([0, chance.randrange(256)]) for _ in range(chance.randrange(6))]
    return prefixes + chance.choice(ESCAPES) + chance.randbytes(2) + bytes(rest)


def random_word(chance, bits):
    return chance.choice([DATA + chance.randrange(0x400, 0xc00, 16)] * 4 + [
        DATA + chance.randrange(DATA_BYTES), chance.randrange(40), chance.randrange(40),
        CODE + chance.randrange(16), chance.getrandbits(bits)])


def random_case(chance, bits):
    while True:
        parts = [random_instruction(chance, bits) for _ in range(chance.choice([1, 1, 2, 3]))]
        code = chance.choice([b"".join(parts)] * 3 + [chance.randbytes(15)])[:CASE_BYTES]
        if not FORBIDDEN.search(code):
            return Case(code, [random_word(chance, bits) for _ in range(16)],
                        chance.getrandbits(12) & (ARITHMETIC_FLAGS | 0x400))


def commands(bits):
    guest = harness.build_guest(HERE / "random_code.c", f"-m{bits}", "-static", "-nostdlib",
                                "-ffreestanding", "-fno-pie", "-fno-stack-protector",
                                "-mgeneral-regs-only", "-mno-red-zone",
                                "-Wl,-Ttext-segment=0x5a5a0000")  # out of small offsets' reach
    tool = harness.build_tool(HERE / "everything.c", headers=[harness.TESTS / "decode"])
    return [guest], {"bare": harness.under_hatpin(guest),
                     "tool": harness.under_hatpin(guest, tool=tool),
                     "full calls": harness.under_hatpin(guest, tool=tool, options=["-inline", "0"])}


def run(command, data, cases, limits):
    records = [struct.pack("<24s18Q", case.code.ljust(CASE_BYTES, b"\xcc"), *case.registers,
                           case.flags, limit) for case, limit in zip(cases, limits)]
    result = harness.run(command, input=data + b"".join(records), timeout=300)
    return result, [Outcome(*fields) for fields in struct.iter_unpack("<23Q", result.stdout_bytes)]


def bytes_at(case, outcome):
    """The case's bytes from where it ended."""
    offset = (outcome.pc - CODE) % DISTANCE - DISTANCE // 2
    return case.code[offset:] if offset >= 0 else b""


def opcode_at(bits, case, outcome):
    return bytes_at(case, outcome).lstrip(PREFIXES + REX * (bits == 64))


def prefixes_at(case, outcome):
    return bytes_at(case, outcome).removesuffix(opcode_at(32, case, outcome))


def is_comparable(bits, case, native, translated):
    if UNCOMPARED.search(case.code) or signal.SIGVTALRM == native.signal:
        return False
    opcode = opcode_at(bits, case, translated)
    if translated.signal == signal.SIGILL and opcode.startswith(MAY_BE_REJECTED):
        return False
    # Processors differ in the order in which these read the stack and check what they find.
    if opcode.startswith(FAR_RETURNS) and native.pc == translated.pc:
        return False
    if native.flags & ALIGNMENT_FLAG and native.signal == signal.SIGBUS:
        return False
    both_fault = native.pc == translated.pc and {native.signal, translated.signal} <= FAULTS
    if both_fault and native.code == SI_KERNEL and (bits == 32 or b"\x64" in case.code):
        return False  # a segment or a page, or which segment
    if bits == 32 and native.code == SI_KERNEL and b"\x65" in prefixes_at(case, native):
        return False  # GS has only ever been null
    if bits == 32 and (native.signal, native.code) == (signal.SIGBUS, SI_KERNEL):
        return False  # the stack wraps
    if bits == 32:  # the stack and the vDSO lie at random, and processors differ at the very end
        return not any(0xf7000000 <= each.address < 0xffffe000 or each.address > 0xffffffc0
                       for each in (native, translated))
    is_canonical = translated.pc >> 47 in (0, 0x1ffff)
    return is_canonical and not NARROW_BRANCH.search(case.code)


def difference(native, translated, has_tool):
    # Under a tool, flags that were about to be overwritten may differ.
    may_be_dead = has_tool and native.signal != signal.SIGTRAP
    kept = ~(RESUME_FLAG | ARITHMETIC_FLAGS * may_be_dead)
    native, translated = (each._replace(flags=each.flags & kept) for each in (native, translated))
    return ", ".join(f"{name} is {seen:#x}, not {expected:#x}"
                     for name, expected, seen in zip(Outcome._fields, native, translated)
                     if seen != expected)


def compare(bits, data, cases):
    """Gives a line for each case that ends in another way than natively, or ends hatpin."""
    guest, modes = commands(bits)
    result, natives = run(guest, data, cases, [NATIVE_MICROSECONDS] * len(cases))
    assert len(natives) == len(cases), f"{cases[len(natives)].code.hex(' ')}: {result.status}"
    limits = [NATIVE_MICROSECONDS if native.signal == signal.SIGVTALRM else TRANSLATED_MICROSECONDS
              for native in natives]
    problems = []
    for mode, command in modes.items():
        result, outcomes = run(command, data, cases, limits)
        for case, native, translated in zip(cases, natives, outcomes):
            if is_comparable(bits, case, native, translated):
                if text := difference(native, translated, mode != "bare"):
                    problems.append(f"{mode}: {case.code.hex(' ')}: signal {native.signal}: {text}")
        if result.status or len(outcomes) < len(cases):
            last = cases[min(len(outcomes), len(cases) - 1)].code.hex(" ")
            problems.append(f"{mode}: {last}: status {result.status}: {result.stderr}")
        elif mode != "bare":
            assert re.fullmatch(r"[1-9]\d* instructions\n", result.stderr), result.stderr
    return problems


def check(bits, seed, codes=None):
    """With `codes`, runs each of those from several random states."""
    chance = random.Random(seed)
    data = b"".join(random_word(chance, bits).to_bytes(bits // 8, "little")
                    for _ in range(DATA_BYTES * 8 // bits))
    if codes:
        cases = [random_case(chance, bits)._replace(code=code) for code in codes for _ in range(8)]
    else:
        cases = [random_case(chance, bits) for _ in range(CASES)]
    return compare(bits, data, cases)
