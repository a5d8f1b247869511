"""Processes that the tests start in order to attach to them."""

import contextlib
import os
import re
import select
import subprocess
import time
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
I386 = ("-m32", "-msse2")


def witness(*flags):
    return harness.build_tool(HERE / "witness.c", "-D_GNU_SOURCE", *flags)


def read_line(stream):
    if not select.select([stream], [], [], harness.TIMEOUT)[0]:
        raise AssertionError("no line came")
    return stream.readline().decode()


def wait_until(condition):
    deadline = time.monotonic() + harness.TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("the wait timed out")
        time.sleep(0.005)


class TestCase(harness.TestCase):
    FLAGS = ()

    def program(self, name, *flags):
        return harness.build_guest(HERE / f"{name}.c", "-pthread", *self.FLAGS, *flags)

    def busy(self, *flags):
        return self.program("busy", *flags)

    def idle(self, *flags):
        return self.program("idle", *flags)

    def spawn(self, *command, **options):
        """A process with pipes for its streams, which is killed when the test ends."""
        pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
        process = subprocess.Popen([str(word) for word in command], bufsize=0,
                                   **{"cwd": self.scratch(), **pipes, **options})
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start(self, *command, **options):
        """Like spawn, for a program that answers each line with "ok"."""
        process = self.spawn(*command, **options)
        self.answers(process)
        return process

    def answers(self, process, line=""):
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(f"{line}\n".encode())
        answer = read_line(process.stdout)
        if answer != "ok\n":
            self.fail(f"it said {answer!r}, and ended with status {process.wait(harness.TIMEOUT)}")

    def start_waiting(self, call):
        process = self.spawn(self.idle(), "wait", call)
        self.assertEqual(read_line(process.stdout), "waiting\n")
        wait_until(lambda: "sleeping" in proc(process, "status").read_text())
        return process

    def ends_well(self, process):
        """It must still work, end with status 0, and have none of the tool's output."""
        self.answers(process)
        output = process.communicate(timeout=harness.TIMEOUT)
        self.assertEqual((process.returncode, *output), (0, b"", b""))

    def attach(self, process, *tool_options, tool=None, **options):
        """Gives the file that gets the tool's standard output."""
        log = self.scratch() / "log"
        with open(log, "w") as output:
            command = self.spawn(*attach_command(process, *tool_options, tool=tool), stdout=output,
                                 stderr=output, **options)
        self.assertEqual(command.wait(harness.TIMEOUT), 0, log.read_text())
        return log

    def detach(self, process):
        self.succeeds([harness.HATPIN, "detach", process.pid])


def attach_command(process, *tool_options, tool=None):
    return [harness.HATPIN, "-t", tool or witness(), *tool_options, "--pid", process.pid]


def proc(process, name):
    return Path(f"/proc/{process.pid}/{name}")


def footprint(process):
    """What an attach must leave as it was, in a process whose own threads and memory are steady."""
    status = proc(process, "status").read_text()
    seen = {"status": re.findall(r"^(?:Sig[BIC]\w+|Threads|TracerPid|VmSize):.*", status, re.M),
            "limits": proc(process, "limits").read_text()}
    if os.access(proc(process, "fd"), os.R_OK):  # only root sees more of one that is not dumpable
        seen.update(maps=proc(process, "maps").read_text(),
                    descriptors=sorted(os.listdir(proc(process, "fd"))),
                    directory=proc(process, "cwd").resolve())
    return seen


def has_engine(process):
    return "libhatpin.so" in proc(process, "maps").read_text()


def records(text, kind):
    """The other words of each line of the witness's that starts with this one."""
    return [words[1:] for words in map(str.split, text.splitlines()) if words[:1] == [kind]]
