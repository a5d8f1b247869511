"""The ready-made tools on long runs and at their limits."""

import signal
import sys

import harness

sys.path.append(str(harness.TESTS / "tools"))
import scenes  # noqa: E402


class LongRuns(scenes.TestCase):
    def peak_kib(self, tool, rounds):
        program = [sys.executable, "-c", "import resource, subprocess, sys\n"
                   "subprocess.run(sys.argv[1:], check=True)\n"
                   "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"]
        words = scenes.command(tool.replace(" out", " /dev/null"), self.guest(), "long", rounds)
        return int(self.succeeds([*program, *words], timeout=300).stdout)

    def test_memory_stays_bounded(self):
        for tool in *scenes.EVERY_TOOL, "profile -flame out":
            if tool.startswith(("itrace", "memtrace")):
                tool = tool.replace("-json", "-binary")
            with self.subTest(tool):
                self.assertLess(self.peak_kib(tool, 8000), self.peak_kib(tool, 1000) + 1024)

    def test_icount_sums_up_later_threads(self):
        (report,) = self.json_from("icount", self.guest(), "long", 41_000)
        threads = {row["name"]: row["instructions"] for row in report["threads"]}
        self.assertEqual((len(threads), sum(threads.values())), (10_001, report["instructions"]))
        self.assertIn("[later threads]", threads)

    def test_leaks_goes_on_after_too_many_stacks(self):
        result = self.run_tool("leaks -depth 30 -json -o out", self.build("leaking.c", "-O0", "-w"),
                               "many_stacks")
        self.assertIn("give a lower -depth", result.stderr)
        (group,) = self.read_json()[0]["groups"]
        self.assertEqual((group["bytes"], len(group["stack"]["frames"])), (1100, 1))

    def test_a_stack_overflow(self):
        for tool in scenes.EVERY_TOOL:
            with self.subTest(tool):
                self.run_tool(tool.replace("-image counted", "-function main"), self.guest(),
                              "overflow", status=-signal.SIGSEGV)
                self.assertTrue(self.read_json())


class LongRuns32(LongRuns):
    bits = 32
