"""The workloads: real programs on generated inputs, and a few small programs of our own.

Each is one process that ignores standard input, writes no file, exits 0 and prints the same on
every run. A steady one takes 1-2 s natively, and a start-up one milliseconds.
"""

import subprocess
from dataclasses import dataclass

from building import HERE, WORK, compile_c
from inputs import write_inputs


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    # A word @NAME is a generated input, %NAME is in programs/, %NAME:32 is built for i386, and
    # CC1 is gcc's compiler proper.
    line: str

    @property
    def clock(self) -> str:
        return "wall" if self.group in ("startup", "threads") else "cpu"

    def command(self) -> list[str]:
        return [expand(word) for word in self.line.split()]


def expand(word: str) -> str:
    if word == "CC1":
        return subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    if word.startswith("@"):
        write_inputs(WORK / "inputs")
        return str(WORK / "inputs" / word[1:])
    if word.startswith("%"):
        name, _, bits = word[1:].partition(":")
        file = HERE / "programs" / name
        if file.suffix == ".c":
            file = compile_c(file, file.stem + bits, f"-m{bits or 64}", "-pthread", "-lm")
        return str(file)
    return word


STYLES = ["loops", "calls", "interpreter", "library", "floats"]

WORKLOADS = [
    # tight loops
    Workload("bzip2", "steady", "/usr/bin/bzip2 -9 -c @large.txt"),
    Workload("xz", "steady", "/usr/bin/xz -T1 -6 -c @small.txt"),
    Workload("zstd", "steady", "/usr/bin/zstd --single-thread --no-asyncio -11 -q -c @large.txt"),
    # interpreters: indirect branches
    Workload("python", "steady", "/usr/bin/python3 %mix.py"),
    Workload("perl", "steady", "/usr/bin/perl %mix.pl"),
    Workload("lua", "steady", "/usr/bin/lua5.4 %mix.lua"),
    # calls and returns
    Workload("sqlite", "steady", "/usr/bin/sqlite3 -batch -bail -init %queries.sql :memory: .quit"),
    # a large code footprint
    Workload("cc1", "steady", "CC1 -quiet -nostdinc -O2 @unit.c -o -"),
    # generated and patched code
    Workload("luajit", "steady", "/usr/bin/luajit %jit.lua"),
    Workload("node", "steady", "/usr/bin/node --single-threaded %jit.js"),
    # floating point, AVX2 and FMA; the output may differ between processor models
    Workload("cjxl", "steady", "/usr/bin/cjxl --quiet --num_threads=0 -e 8 @image.ppm /dev/stdout"),
    Workload("start-true", "startup", "/bin/true"),
    Workload("start-ls", "startup", "/bin/ls -l @tree"),
    Workload("start-python", "startup", "/usr/bin/python3 -c pass"),
    Workload("syscalls", "system", "%syscalls.c"),
    Workload("heap", "system", "%heap.c"),
    # Each thread does the same work, so with two free cores both take equally long natively.
    Workload("threads-1", "threads", "%threads.c 1"),
    Workload("threads-2", "threads", "%threads.c 2"),
    # Code that runs once, so that translation is all there is: functions, then mappings.
    Workload("code-1", "growth", "%sprawl.c 20000 1"),
    Workload("code-10", "growth", "%sprawl.c 200000 1"),
    Workload("maps-1000", "growth", "%sprawl.c 1 1000"),
    Workload("maps-10000", "growth", "%sprawl.c 1 10000"),
    # The same compute-bound source for both word sizes.
    *(Workload(f"{style}-{bits}", f"bits-{bits}", f"%styles.c:{bits} {style}")
      for style in STYLES for bits in (64, 32)),
]

GROUPS = {
    "first-eight": WORKLOADS[:8],
    **{group: [workload for workload in WORKLOADS if workload.group == group]
       for group in dict.fromkeys(workload.group for workload in WORKLOADS)},
}
