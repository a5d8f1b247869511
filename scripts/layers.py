#!/usr/bin/env python3
"""Checks that each folder of src includes only what docs/architecture.md allows it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"

# Beside base and its own headers. Another processor replaces the two x86 headers that the
# portable folders name.
ALLOWED: dict[str, list[str]] = {
    "base": [],
    "plan": ["x86/effects.h"],
    "core": ["plan/", "x86/cpu.h"],
    "x86": ["core/", "plan/"],
    "host": [],
    "image": ["core/engine.h", "host/kernel.h"],
    "linux": ["core/", "x86/", "host/", "image/"],
    "api": ["core/engine.h", "core/hooks.h", "core/fork_server.h", "plan/", "image/", "host/",
            *(f"x86/{name}.h" for name in
              ["effects", "machine", "segments", "shape", "state", "xsave"])],
}
PORTABLE = ["base", "plan", "core"]
UNPORTABLE = re.compile(r"\b(SYS_\w+|X86_\w+|FLAG_\w+|Zydis\w*|ZYDIS_\w+|__asm__)|<(linux|asm)/")


def complaints(file: Path, folder: str) -> Iterator[str]:
    allowed = ("base/", f"{folder}/", *ALLOWED[folder])
    for number, line in enumerate(file.read_text().splitlines(), 1):
        header = re.match(r'#include "((\w+)/.*)"', line)
        if header and (SOURCE / header[2]).is_dir() and not header[1].startswith(allowed):
            yield f"{file}:{number}: {folder} may not include {header[1]}"
        if folder in PORTABLE and (name := UNPORTABLE.search(line)):
            yield f"{file}:{number}: {name[0]} belongs in the folder of a processor or a system"


def main() -> int:
    found = [complaint for folder in ALLOWED for file in sorted((SOURCE / folder).rglob("*.[chS]"))
             for complaint in complaints(file, folder)]
    print("\n".join(found), end="\n" if found else "")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
