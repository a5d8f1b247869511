#!/usr/bin/env python3
"""Times `hatpin solve` on a 30-character answer, and compares its runs a second with those of a
script that starts an engine with an instruction counter for each guess, on as many cores."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import engines
from building import BUILD, HERE, compile_c
from engines import Setup
from report import machine, print_table
from run import existing_path, positive

ANSWER_LENGTH = 30
PRINTABLE = [chr(code) for code in range(ord(" "), ord("~") + 1)]


def solve(hatpin: Path, program: Path, jobs: int) -> tuple[float, float]:
    """The seconds for the whole command, and the runs a second over that time."""
    start = time.monotonic()
    result = subprocess.run([hatpin, "solve", "--json", f"--jobs={jobs}", "--", program],
                            capture_output=True, check=True)
    seconds = time.monotonic() - start
    report = json.loads(result.stdout)
    subprocess.run([program], input=report["answer"] + "\n", text=True, check=True,
                   stdout=subprocess.DEVNULL)
    return seconds, report["runs"] / seconds


def script_runs_per_second(setup: Setup, program: Path, jobs: int) -> float:
    """Over one position's guesses, which is the step that such a script repeats."""
    def count(first: str) -> int:
        result = subprocess.run([*setup.prefix, program], capture_output=True, text=True,
                                input=first.ljust(ANSWER_LENGTH, "a") + "\n")
        return int(result.stderr.split()[0])

    start = time.monotonic()
    with ThreadPoolExecutor(jobs) as pool:
        counts = list(pool.map(count, PRINTABLE))
    return len(counts) / (time.monotonic() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-r", "--repeats", type=positive, default=3, metavar="N")
    parser.add_argument("-j", "--jobs", type=positive, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--hatpin", type=existing_path, default=str(BUILD / "bin" / "hatpin"))
    parser.add_argument("--dynamorio", type=existing_path, default=engines.installed_dynamorio(),
                        metavar="FOLDER", help="the folder that holds bin64/drrun")
    arguments = parser.parse_args()
    program = compile_c(HERE / "programs" / "password.c", "password")
    setups = [engines.hatpin_setup(arguments.hatpin, [], "blocks")]
    if arguments.dynamorio:
        setups.append(engines.dynamorio_setup(arguments.dynamorio, "blocks"))
    else:
        print("DynamoRIO is not in PATH; name it with --dynamorio", file=sys.stderr)

    rounds = [(*solve(arguments.hatpin, program, arguments.jobs),
               *(script_runs_per_second(setup, program, arguments.jobs) for setup in setups))
              for _ in range(arguments.repeats)]
    seconds, speed, *others = (float(statistics.median(column)) for column in zip(*rounds))
    print(machine())
    print_table(f"hatpin solve: {ANSWER_LENGTH} characters in {seconds:.2f} s, "
                f"with {arguments.jobs} jobs",
                [["", "runs/s", "ratio"], ["hatpin solve", f"{speed:.0f}", ""],
                 *([f"script on {setup.engine}", f"{other:.0f}", f"{speed / other:.1f}"]
                   for setup, other in zip(setups, others))])


if __name__ == "__main__":
    main()
