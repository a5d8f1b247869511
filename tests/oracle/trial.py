#!/usr/bin/env python3
"""Runs random sequences natively and under hatpin, compares, and shrinks what differs.

A trial is one seed and a word size. The seed chooses the sequences, where they lie, whether their
pages are writable, whether a timer interrupts them, the engine's options, and the calls that
scatter.cpp inserts.
"""

import argparse
import dataclasses
import itertools
import random
import re
import shlex
import struct
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

import harness  # noqa: E402
import sequences  # noqa: E402
from operands import Target  # noqa: E402

SEQUENCES_PER_TRIAL = 100
SHRINK_SECONDS = 30
RUN_SECONDS = 30
BASES = {64: (0x400000, 0x200000000000), 32: (0x400000, 0xd0000000)}
SEQUENCES_OFFSET, SEQUENCES_BYTES = 0x100000, 0x1000000
RUNNER_FLAGS = ("-c", "-ffreestanding", "-fno-stack-protector", "-fno-strict-aliasing",
                "-mgeneral-regs-only")
WORD_SIZE_FLAGS = {64: ("-m64", "-fPIE"), 32: ("-m32", "-fno-pie")}
EMULATIONS = {64: "elf_x86_64", 32: "elf_i386"}
FAMILIES = ("counter", "reader", "inline", "copy", "full", "buffer", "restart")
RARE_OPTIONS = (("-cc_memory_size", "65536"), ("-link", "0"), ("-pair_returns", "0"),
                ("-protect_code", "0"), ("-merge", "0"))

REGISTERS = {64: "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15",
             32: "eax ecx edx ebx esp ebp esi edi"}
FRAME_REGISTERS = {64: "r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi rbp rbx rdx rax rcx rsp rip",
                   32: "gs fs es ds edi esi ebp esp ebx edx ecx eax trap error eip cs"}


def outcome_fields(bits):
    """The names and sizes in sequence_runner.c's Outcome. Fields without a name are unused, or say
    where the last x87 instruction was, which is in the code cache."""
    word, vectors = bits // 8, bits // 4
    facts = [*FRAME_REGISTERS[bits].split(), "the signal", "its code", "its address", "the trap",
             "the direction flag", "mxcsr", "the digest of vectors"]
    return [
        *((name, word) for name in REGISTERS[bits].split()), ("flags", word), (None, 16 - word),
        ("x87 control", 2), ("x87 status", 2), ("x87 tags", 1), (None, 19), ("mxcsr", 4), (None, 4),
        *(field for n in range(8) for field in ((f"st{n}", 10), (None, 6))),
        *((f"xmm{n}", 16) for n in range(vectors)),
        *((f"ymm{n} high", 16) for n in range(vectors)), *((f"k{n}", 8) for n in range(8)),
        *((f"zmm{n} high", 32) for n in range(vectors)),
        *((f"zmm{n}", 64) for n in range(16, 2 * vectors)),
        ("number of faults", 8), ("digest of faults", 8),
        *((f"{name} at the {which} fault", 8) for which in ("first", "last") for name in facts),
        ("digest of data", 8), ("digest of stack", 8), ("digest below the stack pointer", 8),
    ]


@dataclasses.dataclass
class Trial:
    seed: int
    base: int
    target: Target
    uses_timer: bool
    options: list
    tool_flags: tuple
    tool_options: list
    sequences: list

    def only(self, kept):
        return dataclasses.replace(self, sequences=kept)


def choose(seed, bits, families=None, tool_flags=()):
    """The trial for a seed. Eight in a row cover each mix of place, protection and timer."""
    chance = random.Random(seed)
    base, uses_timer = BASES[bits][seed % 2], seed % 8 >= 4
    target = Target(bits, base < 1 << 32, seed % 4 >= 2, bits == 32 and seed % 3 == 0)
    options = [word for option in RARE_OPTIONS if chance.random() < 0.12 for word in option]
    any_families = ",".join(chance.sample(FAMILIES, chance.randint(1, len(FAMILIES))))
    start = base + SEQUENCES_OFFSET
    tool_options = ["-seed", seed, "-families", families or any_families,
                    "-percent", chance.choice([10, 40, 70]), "-timer", int(uses_timer),
                    "-from", start, "-to", start + SEQUENCES_BYTES]
    # Signals take the time: the timer's, and those of the 32-bit instructions that are stepped.
    count = SEQUENCES_PER_TRIAL // (4 if uses_timer else 1) // (2 if bits == 32 else 1)
    return Trial(seed, base, target, uses_timer, options, tuple(tool_flags), tool_options,
                 [sequences.generate(chance.getrandbits(48), target) for _ in range(count)])


def build(trial, directory):
    bits = trial.target.bits
    runner = harness.build_guest(HERE / "sequence_runner.c", *RUNNER_FLAGS, *WORD_SIZE_FLAGS[bits],
                                 suffix=".o")
    source, object_file, program = (directory / f"trial{suffix}" for suffix in (".s", ".o", ""))
    source.write_text(sequences.assembly(trial.sequences, trial.target, trial.uses_timer))
    for command in (["as", f"--{bits}", source, "-o", object_file],
                    ["ld", "-m", EMULATIONS[bits], runner, object_file, "-o", program,
                     f"-Ttext-segment={trial.base:#x}",
                     f"--section-start=.sequences={trial.base + SEQUENCES_OFFSET:#x}",
                     "-z", "noexecstack"]):
        if (result := harness.run(command)).status:
            raise RuntimeError(f"seed {trial.seed} does not build: {result}")
    return program


def commands(trial, program):
    """The command for each way of running under hatpin."""
    tool = {"tool": harness.build_tool(HERE / "scatter.cpp", *trial.tool_flags),
            "tool_options": trial.tool_options}
    return {"no tool": harness.under_hatpin(program, options=trial.options),
            "-inline 0": harness.under_hatpin(program, options=[*trial.options, "-inline", "0"],
                                              **tool),
            "optimised": harness.under_hatpin(program, options=trial.options, **tool)}


def guest_difference(bits, native, result):
    if result.status != native.status or len(result.stdout_bytes) != len(native.stdout_bytes):
        return f"status {result.status}, natively {native.status}\n{result.stderr[-1500:]}"
    fields = outcome_fields(bits)
    layout = "".join(f"{size}{'s' if name else 'x'}" for name, size in fields)
    names = [name for name, _ in fields if name]
    outcomes = (struct.iter_unpack(layout, run.stdout_bytes) for run in (native, result))
    for number, (wanted, seen) in enumerate(zip(*outcomes)):
        if wanted != seen:
            return "\n".join(
                f"sequence {number}: {name} is 0x{ours[::-1].hex()}, natively 0x{real[::-1].hex()}"
                for name, real, ours in zip(names, wanted, seen) if real != ours)
    return None


def tool_difference(plain, optimised):
    pairs = itertools.zip_longest(plain.stderr.splitlines(), optimised.stderr.splitlines())
    lines = [f"the tool has `{seen}`, with -inline 0 `{wanted}`"
             for wanted, seen in pairs if wanted != seen]
    return "\n".join(lines[:8]) or None


def find_failure(trial, directory, modes=None):
    """The first mode that goes wrong and how, or None."""
    program = build(trial, directory)
    native = harness.run([program])
    if native.status:
        raise RuntimeError(f"seed {trial.seed} ends with status {native.status} natively")
    results = {}
    for mode, command in commands(trial, program).items():
        if modes and mode not in modes:
            continue
        try:
            results[mode] = harness.run(command, timeout=RUN_SECONDS)
        except AssertionError:
            return mode, f"still running after {RUN_SECONDS} s"
        difference = guest_difference(trial.target.bits, native, results[mode])
        if not difference and mode == "optimised":
            difference = tool_difference(results["-inline 0"], results[mode])
        if difference:
            return mode, difference
    return None


def without_a_part(items):
    """Lists that lack a half of the items, then a quarter, and so on."""
    size = len(items) // 2
    while size:
        yield from (items[:start] + items[start + size:] for start in range(0, len(items), size))
        size //= 2


def smaller_trials(trial):
    yield from map(trial.only, without_a_part(trial.sequences))
    for position, sequence in enumerate(trial.sequences):
        for snippets in itertools.chain(without_a_part(sequence.snippets),
                                        sequences.simplifications(sequence.snippets)):
            kept = list(trial.sequences)
            kept[position] = dataclasses.replace(sequence, snippets=snippets)
            yield trial.only(kept)


def shrink(trial, fails):
    deadline = time.monotonic() + SHRINK_SECONDS
    while True:
        in_time = itertools.takewhile(lambda _: time.monotonic() < deadline, smaller_trials(trial))
        smaller = next(filter(fails, in_time), None)
        if not smaller:
            return trial
        trial = smaller


def report(trial, failure):
    """Shrinks a failing trial, keeps its program, and says all that is needed to repeat it."""
    directory = harness.BUILD / "tests" / "trials" / f"{trial.target.bits}-{trial.seed}"
    directory.mkdir(parents=True, exist_ok=True)
    modes = [failure[0], "-inline 0"] if failure[0] == "optimised" else [failure[0]]
    if named := re.match(r"sequence (\d+)", failure[1]):
        alone = trial.only([trial.sequences[int(named[1])]])
        trial = alone if find_failure(alone, directory, modes) else trial
    trial = shrink(trial, lambda smaller: find_failure(smaller, directory, modes))
    mode, difference = find_failure(trial, directory, modes) or failure
    command = commands(trial, directory / "trial")[mode]
    listing = [line for sequence in trial.sequences
               for line in [f"# seed {sequence.seed}", *sequences.lines_of(sequence.snippets)]]
    return "\n".join([f"seed {trial.seed}, {trial.target.bits} bits, {mode}: {difference}",
                      shlex.join(map(str, command)), *(f"    {line}" for line in listing[:200])])


def check(seed, bits, families=None, tool_flags=()):
    """The report for a seed that fails, or None."""
    trial = choose(seed, bits, families, tool_flags)
    with tempfile.TemporaryDirectory(prefix="hatpin-trial-") as directory:
        failure = find_failure(trial, Path(directory))
    return report(trial, failure) if failure else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.getrandbits(30), help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many seeds to try")
    parser.add_argument("--bits", type=int, choices=BASES, help="one word size, and not both")
    parser.add_argument("--families", help=f"of inserted calls, from {','.join(FAMILIES)}")
    parser.add_argument("--tool-flag", action="append", default=[], metavar="FLAG",
                        help="for compiling the tool, as in --tool-flag=-O0")
    arguments = parser.parse_args()
    for seed in range(arguments.seed, arguments.seed + arguments.count):
        for bits in [arguments.bits] if arguments.bits else BASES:
            if text := check(seed, bits, arguments.families, arguments.tool_flag):
                sys.exit(text)
    print(f"{arguments.count} seeds from {arguments.seed} passed")


if __name__ == "__main__":
    main()
