"""Makes random instruction sequences that always end, for sequence_runner.c.

A sequence is a list of snippets. A snippet is a tuple of lines and of further such lists, and
leaves the stack pointer as it found it, so any snippet can be removed when a failure is shrunk.
"""

import itertools
from dataclasses import dataclass

import i386_shapes
import shapes

GENERATORS = {64: shapes.Generator, 32: i386_shapes.Generator}


@dataclass
class Sequence:
    seed: int  # of its code, and of the state that it starts from
    snippets: list


def generate(seed, target):
    return Sequence(seed, GENERATORS[target.bits](seed, target).body(30))


def lines_of(snippets):
    for part in itertools.chain.from_iterable(snippets):
        yield from [part] if isinstance(part, str) else lines_of(part)


def simplifications(snippets):
    """Each list that lacks one snippet, at any depth, or has one replaced by what it encloses."""
    for position, snippet in enumerate(snippets):
        yield snippets[:position] + snippets[position + 1:]
    for position, snippet in enumerate(snippets):
        before, after = snippets[:position], snippets[position + 1:]
        for place, part in enumerate(snippet):
            if isinstance(part, list):
                yield before + part + after
                for simpler in simplifications(part):
                    yield [*before, (*snippet[:place], simpler, *snippet[place + 1:]), *after]


def assembly(sequences, target, uses_timer):
    lines = [".intel_syntax noprefix", f'.section .sequences, "a{"w" * target.is_writable}x"']
    for number, sequence in enumerate(sequences):
        lines += [f"sequence_{number}:", *lines_of(sequence.snippets), "jmp sequence_end",
                  ".balign 64", "9: .skip 64"]
    lines += ["sequences_end:", ".section .rodata",
              ".globl sequences, sequences_end, uses_timer", "sequences:"]
    lines += [f".quad {sequence.seed}; .dc.a sequence_{number}"
              for number, sequence in enumerate(sequences)]
    lines += [".quad 0, 0", f"uses_timer: .byte {int(uses_timer)}"]
    return "\n".join(lines) + "\n"
