#!/usr/bin/env python3
"""Measures the pause of an attach and a detach as the process feels it.

The process wakes each millisecond and reports its longest silence. So the figure includes the
translation of the code that it runs next.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import report
from building import BUILD, HERE, compile_c
from run import positive

HATPIN = str(BUILD / "bin" / "hatpin")
TOOLS = ["icount", "profile"]  # the second reads the symbols of every image
SETTLING_SECONDS = 0.1
PYTHON = """
import select, sys, threading, time
for _ in range(10):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
last, longest = time.monotonic(), 0
while True:
    is_asked = select.select([0], [], [], 0.001)[0]
    now = time.monotonic()
    last, longest = now, max(longest, now - last)
    if is_asked:
        sys.stdin.readline() or sys.exit()
        print(longest * 1000, flush=True)
        last, longest = time.monotonic(), 0
"""
NODE = """
let last = performance.now(), longest = 0;
function beat() {
    const now = performance.now();
    [last, longest] = [now, Math.max(longest, now - last)];
}
setInterval(beat, 1);
process.stdin.on("end", () => process.exit()).on("data", () => {
    beat();
    console.log(longest);
    [last, longest] = [performance.now(), 0];
});
"""


def programs() -> Iterator[tuple[str, list[str]]]:
    for bits in 64, 32:
        program = compile_c(HERE / "programs" / "heartbeat.c", f"heartbeat{bits}", "-pthread",
                            f"-m{bits}")
        for threads in 10, 100, 500:
            yield f"{bits}-bit, {threads} threads", [str(program), str(threads)]
    yield "python, 11 threads", [sys.executable, "-c", PYTHON]
    if shutil.which("node"):
        yield "node", ["node", "-e", NODE]


def longest_silence(process: subprocess.Popen[bytes]) -> float:
    assert process.stdin and process.stdout
    process.stdin.write(b"\n")
    return float(process.stdout.readline())


def pause_for(process: subprocess.Popen[bytes], *words: str) -> float:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        longest_silence(process)
        if subprocess.run([HATPIN, *words, str(process.pid)], cwd=folder, stdout=log,
                          stderr=log).returncode:
            log.seek(0)
            sys.exit(log.read())
        time.sleep(SETTLING_SECONDS)
        return longest_silence(process)


def measure(process: subprocess.Popen[bytes], tool: str, repeats: int) -> list[str]:
    rounds = [(pause_for(process, "-t", tool, "--pid"), pause_for(process, "detach"))
              for _ in range(repeats)]
    return [f"{statistics.median(pauses):.0f}" for pauses in zip(*rounds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-r", "--repeats", type=positive, default=5, metavar="N", help="default 5")
    repeats = parser.parse_args().repeats
    print(report.machine())
    rows = [["", *(heading for tool in TOOLS for heading in (tool, "detach"))]]
    for name, command in programs():
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              bufsize=0) as process:
            cells = [cell for tool in TOOLS for cell in measure(process, tool, repeats)]
        rows.append([name, *cells])
    report.print_table("Pause in ms of an attach with each tool, and of its detach", rows)


if __name__ == "__main__":
    main()
