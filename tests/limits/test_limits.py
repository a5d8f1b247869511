"""Each limit of docs/limits.md can be reached, and past it there is a clear message."""

import os
import re
import shutil
from pathlib import Path

import harness
from harness import under_hatpin

HERE = Path(__file__).resolve().parent


def stated(subject):
    page = (harness.ROOT / "docs/limits.md").read_text()
    row = re.search(rf"^\| {subject}[^|]*\| ([\d,]+)", page, re.MULTILINE)
    return int(row[1].replace(",", ""))


def straight():
    return harness.build_guest(HERE / "straight.S", "-static", "-nostdlib")


def with_limit(option, kibibytes, command):
    return ["sh", "-c", f'ulimit {option} {kibibytes} && exec "$@"', "sh", *command]


class Tools(harness.TestCase):
    def command(self, part, count=0, options=()):
        return under_hatpin(straight(), tool=harness.build_tool(HERE / "greedy.c"), options=options,
                            tool_options=["-part", part, "-count", count])

    def got(self, *arguments, **options):
        return int(self.succeeds(self.command(*arguments, **options)).stderr)

    def check(self, subject, part, *phrases, options=()):
        most = stated(subject)
        self.assertEqual(self.got(part, most, options=options), most)
        self.is_refused(self.command(part, most + 1, options), f"over {most} ", *phrases)

    def test_arguments(self):
        for inline in "0", "1":
            self.check("Arguments of one call", "arguments", "struct", options=["-inline", inline])

    def test_calls_at_one_instruction(self):
        for part in "counters", "calls", "contexts":
            with self.subTest(part):
                self.check("Calls at one", part, "insert one")
        self.is_refused(self.command("calls", 10 ** 5), "over")

    def test_one_trace(self):
        self.assertEqual(self.got("trace", 20), 20 * 103)
        self.is_refused(self.command("trace", 400, ["-cc_memory_size", "64K"]),
                        f"{stated('Code for one trace')} MiB", "fewer")

    def test_versions(self):
        self.check("Trace versions", "versions", "tool register")

    def test_what_a_tool_claims(self):
        for subject, part in (("Tool registers", "registers"), ("Thread data keys", "keys"),
                              ("Trace buffers", "buffers")):
            most = stated(subject)
            self.assertEqual(self.got(part, most), most)
            self.assertRegex(self.succeeds(self.command(part, 1000)).stderr,
                             rf"^hatpin: PIN_\w+: all {most} .*\n{most}\n$")

    def test_record_size(self):
        most = stated("Bytes of one record")
        self.assertEqual(self.got("record", most), 1)
        for size in 0, most + 1:
            self.assertRegex(self.succeeds(self.command("record", size)).stderr,
                             rf"^hatpin: .* {size}-byte .* to {most} bytes\n0\n$")

    def test_a_register_that_was_not_granted(self):
        result = harness.run(self.command("used_registers", stated("Tool registers") + 1))
        self.assertEqual(result.status, 125, result)
        self.assertRegex(result.stderr, "^hatpin: .* claimed.*\nhatpin: .*IARG_REG_VALUE.*\n$")

    def test_values_kept_from_the_entry(self):
        most = stated("Arguments that")
        self.succeeds(self.command("entry", most))
        self.is_refused(self.command("entry", most + 1), f"over {most} ", "RTN_InsertCall")

    def test_parameters(self):
        self.is_refused(self.command("parameters"), f"over {stated('Arguments of one call')} ")

    def test_cache_size(self):
        self.assertEqual(self.got("cache", options=["-cc_memory_size", "64G"]),
                         stated("Code cache") << 20)
        self.is_refused(self.command("cache", 0, ["-cc_memory_size", "63K"]), "at least 65536")


class Programs(harness.TestCase):
    def hungry(self, bits=64):
        return harness.build_guest(HERE / "hungry.c", f"-m{bits}", "-pthread")

    def test_threads(self):
        most = stated("Threads")
        if int(self.succeeds([self.hungry(), "threads"]).stdout.split()[0]) <= most:
            self.skipTest("the system allows fewer threads")
        result = self.succeeds(under_hatpin(self.hungry(), "threads"))
        self.assertEqual(result.stdout, f"{most} threads, then EAGAIN\n")
        self.assertRegex(result.stderr, f"^hatpin: .* more than {most} threads.*\n$")

    def test_no_memory_for_a_thread(self):
        result = self.succeeds(with_limit("-v", 200_000, under_hatpin(self.hungry(), "threads")))
        self.assertIn("then EAGAIN", result.stdout)
        self.assertRegex(result.stderr, "^hatpin: out of memory for another thread.*ulimit -v")

    def test_memory_runs_out_midway(self):
        for bits, tool in (64, None), (64, "icount"), (64, "coverage"), (64, "profile"), (32, None):
            with self.subTest(bits=bits, tool=tool):
                command = under_hatpin(self.hungry(bits), "memory", tool=tool)
                result = self.is_refused(with_limit("-v", 600_000, command), "memory", "raise")
                self.assertEqual(result.stdout, "full\n")

    def test_too_little_memory_to_start(self):
        """Just short of enough, the program's own loader is the one to fail."""
        for option in "-v", "-d":
            for tool in None, "icount":
                for kibibytes in *range(4000, 14_000, 1000), *range(14_000, 70_000, 4000):
                    result = harness.run(with_limit(option, kibibytes,
                                                    under_hatpin("true", tool=tool)))
                    if result.status and not re.match("true: error while|cannot allocate TLS",
                                                      result.stderr):
                        self.assertIn(result.status, (125, 126), result)
                        self.assertRegex(result.stderr, "^hatpin: .*(memory|ulimit).*\n$", result)
                self.assertEqual(result.status, 0, result)

    def test_no_memory_to_read_the_tool(self):
        tool = shutil.copy(harness.build_tool(HERE / "greedy.c"), self.scratch())
        os.truncate(tool, 1 << 30)
        self.is_refused(with_limit("-v", 200_000, under_hatpin("true", tool=tool)), "out of memory")

    def test_program_headers(self):
        most = stated("Program headers")
        data = bytearray(straight().read_bytes())
        table = data[64:64 + 56 * data[56]].ljust(56 * (most + 1), b"\0")
        data[32:40] = len(data).to_bytes(8, "little")
        program = self.scratch() / "program"
        for count in most, most + 1:
            data[56:58] = count.to_bytes(2, "little")
            program.write_bytes(data + table)
            program.chmod(0o755)
            if count == most:
                self.succeeds(under_hatpin(program))
        self.is_refused(under_hatpin(program), f"over {most} program headers", status=126)
