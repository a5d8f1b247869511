#!/usr/bin/env python3
"""Measures afl-fuzz's runs a second on a plain binary under hatpin, and on an afl-clang-fast build.

Both get the same seed and random numbers, and take turns on one core.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import report
from building import BUILD, HERE, compile_c
from run import positive

SEED = '{"name": "hatpin", "sizes": [32, 64.0, -1e3], "path": "a\\/b\\u0041", "x": [true, null]}\n'
# A name, the flags of both builds, those of afl-clang-fast's alone, and the tool's options.
CASES: list[tuple[str, list[str], list[str], list[str]]] = [
    ("short runs", [], [], []),
    ("long runs", ["-DPASSES=2000"], [], []),
    ("persistent", [], ["-DPERSISTENT"], ["-persistent", "check_input"]),
]
SETTINGS = {"AFL_NO_UI": "1", "AFL_NO_AFFINITY": "1", "AFL_SKIP_CPUFREQ": "1", "AFL_QUIET": "1",
            "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1"}


def fuzz(command: list[str], seconds: int) -> tuple[float, float]:
    """Gives the runs a second, and the stability in percent."""
    # AFL++ rewrites the input for each run, and a disk would slow both sides down alike.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        Path(name, "in").mkdir()
        Path(name, "in", "seed").write_text(SEED)
        result = subprocess.run(["afl-fuzz", "-i", "in", "-o", "out", "-s", "1", "-V", str(seconds),
                                 "--", *command], cwd=name, capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"afl-fuzz failed:\n{result.stdout[-2000:]}")
        lines = Path(name, "out", "default", "fuzzer_stats").read_text().splitlines()
    figures = {key.strip(): value for key, value in (line.split(":", 1) for line in lines)}
    return float(figures["execs_per_sec"]), float(figures["stability"].rstrip("%"))


def compare(compiled: list[str], plain: list[str], seconds: int, repeats: int) -> list[str]:
    rounds = [(fuzz(compiled, seconds), fuzz(plain, seconds)) for _ in range(repeats)]
    theirs = statistics.median(speed for (speed, _), _ in rounds)
    ours = statistics.median(speed for _, (speed, _) in rounds)
    stability = min(stability for _, (_, stability) in rounds)
    return [f"{theirs:.0f}", f"{ours:.0f}", f"{ours / theirs:.2f}", f"{stability:.1f}%"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-r", "--repeats", type=positive, default=3, metavar="N", help="default 3")
    parser.add_argument("-s", "--seconds", type=positive, default=5, help="each; default 5")
    arguments = parser.parse_args()
    print(report.machine())
    os.environ.update(SETTINGS)
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    source = HERE / "programs" / "parser.c"
    rows = [["", "compiled", "hatpin", "ratio", "stability"]]
    for name, flags, afl_flags, options in CASES:
        stem = f"parser-{name.split()[0]}"
        compiled = compile_c(source, f"{stem}-afl", *flags, *afl_flags,
                             compiler=("afl-clang-fast", "-O2"))
        plain = compile_c(source, stem, *flags, compiler=("clang", "-O2"))
        command = [str(BUILD / "bin" / "hatpin"), "-t", "afl", *options, "--", str(plain)]
        rows.append([name, *compare([str(compiled)], command, arguments.seconds,
                                    arguments.repeats)])
    report.print_table("afl-fuzz: runs a second, beside a build with afl-clang-fast", rows)


if __name__ == "__main__":
    main()
