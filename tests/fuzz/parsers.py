"""Builds the libFuzzer programs in parsers/, makes their seeds, and runs them."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import harness

sys.path.append(str(harness.TESTS / "pe"))
import pe_files  # noqa: E402

HERE = Path(__file__).resolve().parent / "parsers"
FOLDER = harness.BUILD / "fuzz"
SANITIZE = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
INCLUDES = [harness.ROOT / "src", harness.ROOT / "include", harness.ROOT / "tools",
            harness.BUILD / "include"]
TOOL = ["tools/common/tool.c", "tools/common/text.c", "tools/common/names.c",
        "tools/common/patterns.c", "tests/fuzz/parsers/tool_exit.c"]

# Patterns of the files that each fuzzer is built from, besides its own.
SOURCES = {
    "program": ["src/linux/load/executable.c", "src/cli/pe_program.c", "src/base/fail.c"],
    "image": ["src/image/image.c", "src/image/routines.c", "src/image/symbols.c",
              "src/image/lookup.c", "src/image/file_copy.c", "src/image/elf/[!r]*.c",
              "src/image/pe/*.c", "src/image/dwarf/*.c", "src/base/arena.c", "src/base/table.c",
              "src/base/options.c", "src/base/fail.c"],
    "command_line": ["src/base/options.c", "src/cli/solve/settings.c", "src/api/knobs.c",
                     "src/api/utilities.c", "src/api/text.c", "src/base/table.c",
                     "src/base/fail.c"],
    "peek": ["tools/peek/expressions.c", "tools/common/places.c", "tools/common/map.c", *TOOL],
    "suppressions": TOOL,
}


def is_available():
    if not shutil.which("clang"):
        return False
    runtime = subprocess.check_output(["clang", "--print-runtime-dir"], text=True).strip()
    return any(Path(runtime).glob("libclang_rt.fuzzer*"))


def compiled(source):
    flags = ['-DHATPIN_VERSION_TEXT=""', *(f"-I{folder}" for folder in INCLUDES)]
    return harness.build_guest(source, "-c", "-O0", "-gline-tables-only", "-w", *SANITIZE, *flags,
                               compiler="clang", suffix=".o", headers=[HERE, *INCLUDES])


def build(name):
    sources = [HERE / "fuzz.c"]
    for pattern in SOURCES[name]:
        sources += sorted(harness.ROOT.glob(pattern))
    library = harness.BUILD / "lib"
    flags = {"image": ["-Wl,--wrap=munmap"]}.get(name, [])
    flags += [f"-L{library}", "-Wl,--as-needed", "-lhatpin", "-Wl,--no-as-needed", "-Xlinker",
              f"-rpath={library}"]
    # Where addresses are very random, clang 14's sanitizer may find a PIE in the place of its heap.
    return harness.build_guest(compiled(HERE / f"{name}.c"), *map(compiled, sources), *SANITIZE,
                               "-no-pie", "-Wl,--wrap=exit,--wrap=_exit", *flags, compiler="clang")


def elf_seeds():
    small = ["-nostdlib", "-fPIC", "-g0", "-fcf-protection", "-Wl,-z,noseparate-code,-z,norelro"]
    for bits in "-m64", "-m32":
        for kind in (["-shared"], ["-shared", "-s", "-Wl,--hash-style=sysv"], ["-c"],
                     ["-pie", "-Wl,-e,exported,--defsym=imported=label"]):
            data = harness.build_guest(HERE / "seed.c", bits, *small, *kind).read_bytes()
            yield data
            sections = 40 if bits == "-m64" else 32  # e_shoff
            yield data[:sections] + bytes(4) + data[sections + 4:]


def bytes_of(pe):
    with tempfile.TemporaryDirectory() as folder:
        return pe.write(Path(folder) / "seed").read_bytes()


def pe_seeds(is_dll):
    for bits in 64, 32:
        pe = pe_files.varied(bits)
        pe.is_dll = is_dll
        yield bytes_of(pe)
        if is_dll:
            pe = pe_files.Pe(b"\xc3" * 16, bits)
            pe.add_exports([("a", "own.b"), ("b", "own.#3"), ("c", pe_files.TEXT), ("d", "own.d")])
            pe.add_section(".debug_line", b"lines", 0x42000040)
            yield bytes_of(pe)


def lines(*commands):
    return [command.replace(" ", "\n").encode() for command in commands]


def seeds(name):
    if name == "program":
        return [b"#!/bin/sh -e\n", b"#! \t" + b"/" * 300, *elf_seeds(), *pe_seeds(is_dll=False)]
    if name == "image":
        return [*elf_seeds(), *pe_seeds(is_dll=True)]
    if name == "command_line":
        return lines("hatpin -log inline,all -cc_memory_size 64K -stats -inline 0 -t a -o b -- c d",
                     "hatpin --pause-tool 0x10 -injection child -t64 a -word_size 4 -t b -- c",
                     "solve --charset a-f\\x01-\\xff- --length=9 --prefix a{ --suffix } -- a b{}",
                     "solve --file --timeout 0.5 --jobs 2 --json --success a --failure b -- a {}",
                     "tool -20 -21 -5 -32 0xffff -23 1e9 -44 a -44 b -42 9 -42 -3 -43 .5 -40 true",
                     "tool -51 1 -51 2 --54 a -logfile a -short_name -xyzzy -help")
    if name == "peek":
        return [b"rax,eax,regs,stack,xmm1,ymm2", b"str(arg0),wstr(arg1, 4),mem([rsp+8]*2-1,0x2000)",
                b"int(ret), [[(0x1000)]], fs_base", b"main+0x10", b"src/a.c:12", b"0x401000"]
    return [b"hatpin-suppressions 1\nleak: list*\nfree : *[a-z].h # why\n",
            b"\xef\xbb\xbf# first\r\nhatpin-suppressions 1\r\nLEAK:\tlist<int>::operator[]\r"]


def fuzz(name, *options, corpus=(), timeout=harness.TIMEOUT):
    """Gives the result of one run. An input that fails is kept in build/fuzz."""
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for number, seed in enumerate(seeds(name)):
            files.append(f"{number}.seed")
            (Path(folder) / files[-1]).write_bytes(seed)
        # The parsers keep what they have read for the life of the process, so leaks are no fault.
        return harness.run([build(name), f"-seed_inputs={','.join(files)}", "-detect_leaks=0",
                            "-close_fd_mask=3", "-timeout=20", f"-artifact_prefix={FOLDER}/{name}-",
                            *options, *corpus], cwd=folder, timeout=timeout,
                           env={"ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=16",
                                "UBSAN_OPTIONS": "print_stacktrace=1", "PATH": "/usr/bin:/bin"})
