"""The calls that the API has for the sake of the ready-made tools."""

import harness
import scenes


class Extensions(scenes.TestCase):
    def printed(self, *program, options=(), at=1 << 40):
        return self.succeeds(harness.under_hatpin(
            *program, options=options, tool=harness.build_tool(scenes.HERE / "extensions.c"),
            tool_options=["-at", at])).stderr

    def test_a_stripped_function_reaches_to_the_next(self):
        symbols = self.succeeds(["nm", "-n", "--defined-only", self.guest()]).stdout.split()
        at = symbols.index("descend")
        start, end = int(symbols[at - 2], 16), int(symbols[at + 1], 16)
        self.assertEqual(self.printed(self.guest("-s"), at=start + 3), f"{start} {end - start}\n")

    def test_only_an_exec_that_succeeds_is_announced(self):
        for followed, options in enumerate([[], ["-follow_execv"]]):
            self.assertEqual(self.printed(self.guest(), "exec", "/bin/true", options=options),
                             f"exec {followed}\n")

    def test_first_run_calls_come_as_ordinary_calls_do(self):
        def first_runs(*tool_options, options=()):
            result = self.succeeds(harness.under_hatpin(
                self.guest(), "signals", options=options, tool_options=tool_options,
                tool=harness.build_tool(scenes.HERE / "first_runs.c")))
            return [int(word, 16) for word in result.stderr.split()]

        expected = first_runs()
        for step in 1, 2, 16:
            self.assertEqual([address % 4096 for address in first_runs("-once", step)],
                             [address % 4096 for address in expected if address % step == 0])
        for options in [], ["-cc_memory_size", "65536"]:
            mixed = first_runs("-once", 2, "-mixed", options=options)
            self.assertEqual([address % 4096 for address in mixed],
                             [address % 4096 for address in expected])
