"""Turns measurements into tables and JSON. Every figure is a median over the repeats."""

import dataclasses
import os
import platform
import re
import shlex
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

from engines import MODES, NATIVE, Setup
from measuring import Series
from workloads import GROUPS, Workload

Results = dict[Workload, dict[Setup, Series]]


def ratio(above: float | None, below: float | None) -> float | None:
    return above / below if above is not None and below else None


def slowdown(results: Results, workload: Workload, setup: Setup) -> float | None:
    return ratio(results[workload][setup].median(workload.clock),
                 results[workload][NATIVE].median(workload.clock))


def geometric_mean(results: Results, workloads: list[Workload], setup: Setup) -> float | None:
    """None unless every workload ran well: a mean over the rest would flatter the engine."""
    values = [value for workload in workloads if (value := slowdown(results, workload, setup))]
    return statistics.geometric_mean(values) if len(values) == len(workloads) else None


def summaries(results: Results, setup: Setup) -> dict[str, float | None]:
    steady = [workload for workload in GROUPS["steady"] if workload in results]
    figures = {}
    if set(GROUPS["first-eight"]) <= set(steady):
        figures["geomean, first eight"] = geometric_mean(results, GROUPS["first-eight"], setup)
    if steady:
        figures[f"geomean, {len(steady)} steady"] = geometric_mean(results, steady, setup)
    if set(GROUPS["bits-64"] + GROUPS["bits-32"]) <= set(results):
        wide, narrow = (geometric_mean(results, GROUPS[group], setup)
                        for group in ("bits-64", "bits-32"))
        figures.update({"geomean, 64-bit builds": wide, "geomean, 32-bit builds": narrow,
                        "32-bit over 64-bit": ratio(narrow, wide)})
    one, two = GROUPS["threads"]
    if one in results and two in results:
        figures["two threads over one"] = ratio(results[two][setup].median("wall"),
                                                results[one][setup].median("wall"))
    return figures


def print_table(title: str, rows: list[list[str]]) -> None:
    print(f"\n{title}")
    for label, *cells in rows:
        print(f"  {label:<22}" + "".join(f"{cell:>12}" for cell in cells))


def print_mode(results: Results, mode: str, setups: list[Setup]) -> None:
    def text(value: float | None, problem: str = "") -> str:
        return problem or "-" if value is None else f"{value:.2f}"

    def rows(cell: Callable[[Workload, Setup], str]) -> list[list[str]]:
        return [["", *(setup.engine for setup in setups)],
                *([workload.name, *(cell(workload, setup) for setup in setups)]
                  for workload in results)]

    def time_cell(workload: Workload, setup: Setup) -> str:
        series = results[workload][setup]
        if setup == NATIVE:
            return series.problem or f"{1000 * (series.median(workload.clock) or 0):.1f} ms"
        return text(slowdown(results, workload, setup), series.problem)

    totals = [summaries(results, setup) for setup in setups]
    print_table(f"{MODES[mode]}: slowdown over native", rows(time_cell) + [
        [label, *(text(total[label]) for total in totals)] for label in totals[0]])
    print_table(f"{MODES[mode]}: peak memory in MiB",
                rows(lambda workload, setup: text(results[workload][setup].median("peak_mib"))))


def print_tables(results: Results, setups: list[Setup]) -> None:
    print(f"{machine()}\nStart-up and thread workloads are in wall time, the others in CPU time.")
    for mode in dict.fromkeys(setup.mode for setup in setups):
        print_mode(results, mode, [NATIVE, *(setup for setup in setups if setup.mode == mode)])


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"Linux {platform.release()}")


def as_json(results: Results, setups: list[Setup]) -> object:
    def workload_entry(workload: Workload, setup: Setup) -> object:
        return {"clock": workload.clock, "slowdown": slowdown(results, workload, setup),
                **dataclasses.asdict(results[workload][setup])}

    return {
        "command": shlex.join(sys.argv),
        "machine": machine(),
        "setups": [{**dataclasses.asdict(setup), "summary": summaries(results, setup),
                    "workloads": {workload.name: workload_entry(workload, setup)
                                  for workload in results}}
                   for setup in [NATIVE, *setups]],
    }
