"""For tests of Windows programs: builds them with mingw, and keeps a Wine prefix running.

    class Greeting(windows.TestCase):
        def test_output(self):
            program = self.build(HERE / "hello.c")
            self.assertEqual(self.succeeds(harness.under_hatpin(program)).stdout, "hello\\r\\n")

The prefix takes about 1 GB in the build's cache. HATPIN_TEST_WINEPREFIX names another one.
"""

import fcntl
import functools
import os
import shutil
import subprocess
import unittest
from pathlib import Path

import harness

PREFIX = Path(os.environ.get("HATPIN_TEST_WINEPREFIX", harness.CACHE / "wine-prefix"))
TRIPLES = {64: "x86_64-w64-mingw32", 32: "i686-w64-mingw32"}
SYSTEM_FOLDERS = {64: "drive_c/windows/system32", 32: "drive_c/windows/syswow64"}
PACKAGES = {64: "wine64 and g++-mingw-w64-x86-64", 32: "wine32:i386 and g++-mingw-w64-i686"}


def environment(prefix=PREFIX):
    """Quiet, without a display, and without the helpers that download or write to the home."""
    kept = {name: value for name, value in os.environ.items()
            if not name.startswith("WINE") and "DISPLAY" not in name}
    return dict(kept, WINEPREFIX=str(prefix), WINEDEBUG="-all",
                WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=")


@functools.cache
def _hold_prefix():
    """Wine's services last while a program runs, and this one runs until our process ends."""
    harness.CACHE.mkdir(parents=True, exist_ok=True)
    with open(harness.CACHE / "wine-prefix.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shell = subprocess.Popen(["wine", "cmd"], env=environment(), cwd="/", stdin=subprocess.PIPE,
                                 stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                 start_new_session=True)
        if not shell.stdout.read(1):
            raise AssertionError(f"Wine does not start in {PREFIX}")
    return shell


def system_program(name, bits=64):
    return PREFIX / SYSTEM_FOLDERS[bits] / name


def require(bits=64):
    """Skips the test unless programs of this word size can be built and run."""
    if shutil.which("wine") and shutil.which(f"{TRIPLES[bits]}-g++"):
        _hold_prefix()
        if system_program("cmd.exe", bits).exists():
            return
    raise unittest.SkipTest(f"needs the packages wine, {PACKAGES[bits]}")


def build(source, *flags, bits=64, suffix=".exe"):
    """Compiles a program, or with -shared and the suffix .dll a library; gives its path."""
    language = "g++" if Path(source).suffix in (".cc", ".cpp") else "gcc"
    return harness.build_guest(source, "-static", *flags, compiler=f"{TRIPLES[bits]}-{language}",
                               suffix=suffix)


class TestCase(harness.TestCase):
    """Commands run in Wine's environment unless they are given another."""

    bits = 64

    def setUp(self):
        require(self.bits)

    def build(self, source, *flags, **options):
        return build(source, *flags, bits=self.bits, **options)

    def execute(self, command, **run_options):
        return harness.run(command, **{"env": environment(), **run_options})

    def succeeds(self, command, **run_options):
        return super().succeeds(command, **{"env": environment(), **run_options})

    def is_refused(self, command, *phrases, **options):
        return super().is_refused(command, *phrases, **{"env": environment(), **options})
