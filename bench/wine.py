#!/usr/bin/env python3
"""Measures hatpin's slowdown on one compute-bound source, built for Linux and for Windows."""

import argparse
import os
import shutil
import subprocess
import sys

import engines
import report
from building import BUILD, HERE, WORK, compile_c
from measuring import Series, run_once
from run import list_from, positive

MINGW = "x86_64-w64-mingw32-gcc"
TIMEOUT = 600


def start_wine() -> str:
    """Gives the loader. The wine command would add a process whose time goes uncounted."""
    loader = shutil.which("wine64", path=f"{os.environ['PATH']}:/usr/lib/wine")
    if not loader or not shutil.which(MINGW):
        sys.exit("install the packages wine, wine64 and gcc-mingw-w64-x86-64")
    os.makedirs(os.environ.setdefault("WINEPREFIX", str(WORK / "wine-prefix")), exist_ok=True)
    os.environ.update(WINEDEBUG="-all", WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=")
    # The services then outlast the pauses between runs, and no run pays for starting them.
    for command in ["wineserver", "-p30"], [loader, "cmd", "/c", "exit"]:
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL)
    return loader


def median_times(commands: list[list[str]], repeats: int) -> list[float]:
    """Runs the commands in turns. All must print the same."""
    runs = [(command, Series()) for command in commands]
    outputs = {run_once(command, TIMEOUT, series)
               for _ in range(repeats) for command, series in runs}
    if len(outputs) > 1 or any(series.problem for _, series in runs):
        sys.exit("a run failed or printed something else:\n"
                 + "\n".join(series.tool_report for _, series in runs if series.problem))
    return [series.median("cpu") or 0 for _, series in runs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--modes", type=list_from(list(engines.MODES)), default="none,count",
                        metavar="A,B", help="as for run.py; default none,count")
    parser.add_argument("-r", "--repeats", type=positive, default=3, metavar="N", help="default 3")
    arguments = parser.parse_args()
    loader = start_wine()
    source = HERE / "programs" / "compute.c"
    linux = str(compile_c(source, "compute"))
    windows = str(compile_c(source, "compute.exe", compiler=(MINGW, "-O2")))

    commands = [[linux], [loader, windows]]
    for mode in arguments.modes:
        setup = engines.hatpin_setup(BUILD / "bin" / "hatpin", [], mode)
        commands += [[*setup.prefix, linux], [*setup.prefix, windows]]
    times = median_times(commands, arguments.repeats)
    rows = [["", "Linux", "Windows", "ratio"],
            ["native", *(f"{1000 * time:.0f} ms" for time in times[:2])]]
    for mode, on_linux, on_windows in zip(arguments.modes, times[2::2], times[3::2]):
        first, second = on_linux / times[0], on_windows / times[1]
        rows.append([mode, *(f"{value:.2f}" for value in (first, second, second / first))])
    print(report.machine())
    report.print_table("One source for two systems: slowdown over native, in CPU time", rows)


if __name__ == "__main__":
    main()
