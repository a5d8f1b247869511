"""Writes the adapters that adapters.h describes: generate.py OUTPUT COMPILER [FLAGS...]."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

DECLARATION = re.compile(r'([\w\s*]+?)\b(\w+)\s*\(([^;{}]*)\)\s*__asm__\("hatpin_"\s*"\2"\)')
NARROW = {"ADDRINT": "UINT32", "USIZE": "UINT32", "ADDRDELTA": "INT32"}
# A list of arguments cannot be passed on, so these convert their named ones by themselves.
SELF_CONVERTING = {"INS_InsertVersionCase", "PIN_InsertCallProbed"}


def preprocess(compiler: list[str], header: str, *flags: str) -> str:
    return subprocess.run([*compiler, "-E", "-P", *flags, "-x", "c", "-"], check=True, text=True,
                          input=f"#include <{header}>", stdout=subprocess.PIPE).stdout


def adapter(result: str, name: str, parameters: list[str]) -> str:
    declared, passed = [], []
    for parameter in parameters:
        kind, _, identifier = parameter.rpartition(" ")
        if "..." in parameter or (kind not in NARROW and NARROW.keys() & parameter.split()):
            sys.exit(f"{name} needs an adapter of its own in src/api/i386/adapters.c")
        declared.append(f"{NARROW[kind]} {identifier}" if kind in NARROW else parameter)
        identifier = identifier.lstrip("*")
        passed.append(f"register_from_i386({identifier})" if kind == "REG" else identifier)
    call = f"{name}({', '.join(passed)})"
    if result == "REG":
        call = f"register_to_i386({call})"
    return (f"I386_FUNCTION({result}, {name}, ({', '.join(declared) or 'void'})) {{\n"
            f"    {'return ' * (result != 'VOID')}{call};\n}}")


def adapters(declarations: str) -> Iterator[str]:
    own = re.findall(r"I386_FUNCTION\([^,]*, (\w+)",
                     Path(__file__).with_name("adapters.c").read_text())
    for statement in declarations.split(";"):
        found = DECLARATION.search(statement) if '"hatpin_"' in statement else None
        if not found or found[2] in own:
            continue
        result, name, parameters = (" ".join(part.split()) for part in found.groups())
        words = set(re.findall(r"\w+", parameters))
        if name not in SELF_CONVERTING and (result == "REG" or words & {"REG", *NARROW}):
            yield adapter(result, name, parameters.split(", ") if parameters != "void" else [])
        else:
            yield f"PASS_ON({name});"


def syscall_numbers(compiler: list[str], header: str) -> dict[str, str]:
    return dict(re.findall(r"#define __NR_(\w+) (\d+)", preprocess(compiler, header, "-dM")))


def syscall_cases(compiler: list[str]) -> Iterator[str]:
    """i386 marks with a suffix the calls that x86-64 has only in their wide form."""
    wide = syscall_numbers(compiler, "asm/unistd_64.h")
    for name, number in syscall_numbers(compiler, "asm/unistd_32.h").items():
        counterpart = wide.get(name) or wide.get(re.sub(r"(32|_time64|_?64)$", "", name))
        if counterpart:
            yield f"    case {number}: return {counterpart};"


def main(output: str, *compiler: str) -> None:
    Path(output).write_text("\n".join([
        '#include "api/i386/adapters.h"',
        r'#define PASS_ON(name) __asm__(".pushsection .text\n.globl hatpin32_" #name'
        r' "\n.type hatpin32_" #name ", @function\nhatpin32_" #name ": jmp hatpin_" #name'
        r' "@PLT\n.popsection")',
        *adapters(preprocess(list(compiler), "hatpin.h")),
        "long syscall_number_from_i386(long number) {\n    switch (number) {",
        *syscall_cases(list(compiler)),
        "    default: return -1;\n    }\n}\n"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
