"""What the end-to-end tests share: paths, cached builds, and runs that cannot hang or linger.

    class Counting(harness.TestCase):
        def test_total(self):
            tool = harness.build_tool(HERE / "count.c")
            guest = harness.build_guest(HERE / "loop.c", "-static")
            result = self.succeeds(harness.under_hatpin(guest, "10", tool=tool))
            self.assertEqual(result.stderr, "42\\n")
"""

import fcntl
import functools
import hashlib
import os
import resource
import select
import shlex
import signal
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parent
BUILD = Path(os.environ.get("HATPIN_BUILD", ROOT / "build")).resolve()
HATPIN = BUILD / "bin" / "hatpin"
CACHE = BUILD / "tests" / "cache"

TIMEOUT = 60
WARNINGS = ("-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror")
HEADER_SUFFIXES = (".h", ".H", ".hpp", ".def", ".inc")


@dataclass
class Result:
    command: list
    status: int  # the exit status, or minus the signal that ended the process
    stdout_bytes: bytes
    stderr_bytes: bytes

    @property
    def stdout(self):
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self):
        return self.stderr_bytes.decode(errors="replace")

    def __str__(self):
        return (f"{shlex.join(self.command)}\nstatus: {self.status}\n"
                f"stdout: {self.stdout[-2000:]}\nstderr: {self.stderr[-4000:]}")


def set_limits():
    """No core files, and the usual 8 MiB of stack, for all that this process starts."""
    for limit, soft in (resource.RLIMIT_CORE, 0), (resource.RLIMIT_STACK, 8 << 20):
        resource.setrlimit(limit, (soft, resource.getrlimit(limit)[1]))


def _finishes(process, timeout):
    """Waits for a process, then kills whatever is left of its process group."""
    handle = os.pidfd_open(process.pid)
    try:
        return bool(select.select([handle], [], [], timeout)[0])
    finally:
        os.close(handle)
        os.killpg(process.pid, signal.SIGKILL)  # not yet reaped, so the id is still ours
        process.wait()


def run(command, *, input=b"", timeout=TIMEOUT, cwd=None, **popen_options):
    """Runs a command in its own process group, and in an empty directory unless `cwd` is given.

    Other keywords, such as `env`, go to Popen. Running out of time fails the test.
    """
    command = [str(word) for word in command]
    with tempfile.TemporaryDirectory(prefix="hatpin-test-") as empty, \
            tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, \
            tempfile.TemporaryFile() as stderr:
        stdin.write(input.encode() if isinstance(input, str) else input)
        stdin.seek(0)
        process = subprocess.Popen(command, cwd=cwd or empty, stdin=stdin, stdout=stdout,
                                   stderr=stderr, start_new_session=True, **popen_options)
        finished = _finishes(process, timeout)
        stdout.seek(0)
        stderr.seek(0)
        result = Result(command, process.returncode, stdout.read(), stderr.read())
    if not finished:
        raise AssertionError(f"timed out after {timeout} s: {result}")
    return result


def under_hatpin(*program, options=(), tool=None, tool_options=()):
    """The command line `hatpin OPTIONS -t TOOL TOOL_OPTIONS -- PROGRAM...`, to give to run()."""
    return [HATPIN, *options, *(["-t", tool, *tool_options] if tool else []), "--", *program]


def _digest(files):
    digest = hashlib.sha256()
    for file in sorted(files):
        digest.update(file.read_bytes())
    return digest.hexdigest()


@functools.cache
def _headers_digest(directory):
    return _digest(file for file in directory.rglob("*") if file.suffix in HEADER_SUFFIXES)


def _build(command, source, suffix, dependencies=()):
    """Runs `command -o OUTPUT` unless it has run on the same sources and headers before."""
    command = [str(word) for word in command]
    named_files = [Path(word) for word in command[1:] if os.path.isfile(word)]
    inputs = [command, _digest(named_files), _headers_digest(source.parent), *dependencies]
    directory = CACHE / hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    directory.mkdir(parents=True, exist_ok=True)
    output = directory / (source.stem + suffix)
    with open(directory / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (directory / "built").exists():
            command = [word.replace("{output}", str(output)) for word in command]
            result = run([*command, "-o", output], cwd=source.parent, timeout=300)
            if result.status:
                raise AssertionError(f"{source.name} does not build: {result}")
            (directory / "built").touch()
    return output


def build_guest(source, *flags, compiler=None, suffix="", headers=()):
    """Compiles a program (or with -shared a library) from C, C++ or assembly; gives its path.

    In a flag, {output} stands for that path. `headers` are other folders that it includes from.
    """
    source = Path(source).resolve()
    compiler = compiler or ("g++" if source.suffix in (".cc", ".cpp") else "gcc")
    return _build([compiler, "-O2", "-g", "-D_GNU_SOURCE", *WARNINGS, source, *flags], source,
                  suffix, map(_headers_digest, headers))


def build_tool(source, *flags, headers=()):
    """Compiles a tool with `hatpin build` and gives the shared object's path."""
    source = Path(source).resolve()
    api = [_headers_digest(ROOT / "include"), _headers_digest(BUILD / "include"), _digest([HATPIN])]
    return _build([HATPIN, "build", source, *WARNINGS, *flags], source, ".so",
                  [*api, *map(_headers_digest, headers)])


class TestCase(unittest.TestCase):
    maxDiff = None

    def scratch(self):
        """An empty directory that is removed when the test ends."""
        directory = tempfile.TemporaryDirectory(prefix="hatpin-test-")
        self.addCleanup(directory.cleanup)
        return Path(directory.name).resolve()

    def succeeds(self, command, **run_options):
        """Runs a command that must exit with status 0."""
        result = run(command, **run_options)
        self.assertEqual(result.status, 0, f"\n{result}")
        return result

    def shell(self, script, folder, **variables):
        """Runs commands from the docs, with hatpin in PATH. Gives both streams' output."""
        path = f"{HATPIN.parent}:{os.environ['PATH']}"
        return self.succeeds(["sh", "-e", "-c", f"exec 2>&1\n{script}"], cwd=folder,
                             env={**os.environ, "PATH": path, **variables}).stdout

    def is_refused(self, command, *phrases, status=125, **run_options):
        """Runs a command that must end with one `hatpin:` line that holds all the phrases."""
        result = run(command, **run_options)
        lines = [line for line in result.stderr.splitlines() if line.startswith("hatpin: ")]
        self.assertEqual((result.status, len(lines)), (status, 1), f"\n{result}")
        for phrase in phrases:
            self.assertIn(phrase, lines[0])
        return result
