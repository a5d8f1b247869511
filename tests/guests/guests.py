"""The guest programs in this folder, and the modes that they run in. See docs/testing.md."""

import contextlib
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
COUNTER = harness.ROOT / "bench" / "tools" / "count.c"
SETTINGS = ("bits", "cc", "needs", "plugins", "variant")

# Each gives the words that go before the guest.
MODES = {
    "native": list,
    "bare": harness.under_hatpin,
    "counter": lambda: harness.under_hatpin(tool=harness.build_tool(COUNTER)),
    "full_call": lambda: harness.under_hatpin(options=["-inline", "0"],
                                              tool=harness.build_tool(HERE / "tools" / "float.c")),
    "tiny_cache": lambda: harness.under_hatpin(options=["-cc_memory_size", "65536"]),
}


@dataclass
class Guest:
    name: str
    source: Path
    bits: int
    flags: list
    settings: dict

    def missing_features(self):
        needs = filter(None, self.settings.get("needs", "").split(","))
        return [name for name in needs if name not in Path("/proc/cpuinfo").read_text().split()]

    def compile(self, *flags, suffix):
        return harness.build_guest(self.source, f"-m{self.bits}", "-pthread", *self.flags, *flags,
                                   compiler=self.settings.get("cc"), suffix=suffix)

    def build(self):
        program = self.compile('-DGUEST_PATH="{output}"', suffix=f".{self.bits}")
        for number in range(1, int(self.settings.get("plugins", 0)) + 1):
            plugin = self.compile(f"-DPLUGIN={number}", "-shared", "-fPIC", suffix=".so")
            with contextlib.suppress(FileExistsError):
                os.symlink(plugin, f"{program}.{number}.so")
        return program

    def check(self, prefix, timeout=harness.TIMEOUT):
        """Runs the guest after `prefix`, and raises AssertionError unless it passes."""
        environment = dict(os.environ, GUEST_ENV_NAMES=f":{':'.join(os.environ)}:")
        result = harness.run([*prefix, self.build()], env=environment, timeout=timeout)
        if result.status != 0 or result.stdout.splitlines()[-1:] != ["ok"]:
            raise AssertionError(result)


def guests_in(source):
    """One guest for each `// build:` line and word size."""
    lines = [line for line in source.read_text().splitlines() if line.startswith("// build:")]
    for line in lines or [""]:
        words = shlex.split(line.partition(":")[2])
        flags = [word for word in words if word.partition("=")[0] not in SETTINGS]
        settings = dict(word.split("=", 1) for word in words if word not in flags)
        stem = "-".join(filter(None, [source.stem, settings.get("variant")]))
        for bits in settings.get("bits", "64,32").split(","):
            yield Guest(f"{stem}.{bits}", source, int(bits), flags, settings)


def all_guests():
    sources = sorted([*HERE.glob("*.c"), *HERE.glob("*.cc")])
    return [guest for source in sources for guest in guests_in(source)]
