#!/usr/bin/env python3
"""Checks formatting and runs the static checkers on all code, or on the PATHs given.

clang-tidy needs the build folder, for the compiler's flags and the generated headers.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
C_SUFFIXES = {".c"}
CXX_SUFFIXES = {".cc", ".cpp"}
HEADER_SUFFIXES = {".h", ".H"}
# Built against another project's headers, which clang-tidy would need too.
PEER_CLIENTS = Path("bench/dynamorio")
WINDOWS_PROGRAMS = Path("tests/real/windows")  # they need the headers of mingw
# For tools and guests, which the tests compile, so that the build has no flags for them.
LOOSE_FLAGS = ["-Iinclude", "-Ibuild/include", "-Isrc", "-D_GNU_SOURCE", '-DGUEST_PATH="guest"',
               "-DTARGET_LINUX", "-DTARGET_IA32E", "-Wall", "-Wextra", "-Wno-unused-parameter",
               "-Wno-unknown-attributes", "-Itools"]
RAW_STRING = re.compile(r'\bR"\((.*?)\)"', re.DOTALL)

Command = list[str | Path]


def project_files(paths: list[str]) -> list[Path]:
    listing = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths])
    return [Path(name) for name in listing.decode().split("\0") if os.path.isfile(name)]


def is_shell_script(file: Path) -> bool:
    return file.suffix == ".sh" or bool(re.match(rb"#!.*\b(ba)?sh\n", file.read_bytes()))


def without_raw_strings(files: list[Path], scratch: Path) -> Path:
    """An overlay that empties raw strings. Guests hold assembly in them, which clang's C lacks."""
    entries: list[dict[str, str]] = []
    for file in files:
        text, count = RAW_STRING.subn(lambda match: '""' + "\n" * match[1].count("\n"),
                                      file.read_text())
        if count:
            copy = scratch / str(len(entries))
            copy.write_text(text)
            entries.append({"type": "file", "name": str(ROOT / file),
                            "external-contents": str(copy)})
    overlay = scratch / "overlay.json"
    overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": entries}))
    return overlay


def tidy_commands(sources: list[Path], scratch: Path) -> Iterator[Command]:
    built = {entry["file"] for entry in json.loads((BUILD / "compile_commands.json").read_text())}
    overlay = without_raw_strings(project_files(["*.c", "*.h"]), scratch)
    for source in sources:
        command: Command = ["clang-tidy", "--quiet", f"--vfsoverlay={overlay}", ROOT / source]
        if str(ROOT / source) in built:
            yield [*command, "-p", BUILD]
        elif not any(map(source.is_relative_to, (PEER_CLIENTS, WINDOWS_PROGRAMS))):
            standard = "-std=gnu++17" if source.suffix in CXX_SUFFIXES else "-std=gnu17"
            word_size = "-m32" if "// build: bits=32" in source.read_text() else "-m64"
            yield [*command, "--", standard, word_size, *LOOSE_FLAGS]


def commands(files: list[Path], scratch: Path) -> Iterator[Command]:
    def having(suffixes: set[str]) -> list[Path]:
        return [file for file in files if file.suffix in suffixes]

    python = having({".py"})
    checks: list[tuple[Command, list[Path]]] = [
        (["clang-format", "--dry-run", "--Werror"],
         having(C_SUFFIXES | CXX_SUFFIXES | HEADER_SUFFIXES)),
        (["shellcheck"], [file for file in files if is_shell_script(file)]),
        (["flake8"], python),
        (["mypy", "--strict"], [file for file in python if not file.is_relative_to("tests")]),
    ]
    yield from ([*command, *inputs] for command, inputs in checks if inputs)
    if any(file.is_relative_to("src") for file in files):
        yield ["scripts/layers.py"]
    yield from tidy_commands(having(CXX_SUFFIXES) + having(C_SUFFIXES), scratch)  # slowest first


def passes(command: Command) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode:
        print(f"{command[0]}:\n{result.stdout}", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", metavar="PATH", type=Path)
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    paths = [str(path.resolve()) for path in arguments.paths]
    os.chdir(ROOT)
    files = project_files(paths)
    if not files:
        parser.error("no file of the project is under these paths")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(passes, commands(files, Path(scratch))))
    print(f"lint: {results.count(True)} checks passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
