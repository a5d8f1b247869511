"""Random sequences end in the same state natively and translated, and inserted routines are given
the same values whether or not the engine optimises them. trial.py does the work, and runs more
seeds from its command line."""

import harness
import instructions
import sequences
import trial


class Sequences(harness.TestCase):
    def check(self, first_seed, families=None, tool_flags=()):
        """Each word size gets every mix of place, protection and timer, over two such calls."""
        for seed in range(first_seed, first_seed + 8):
            bits = (64, 32)[(first_seed // 100 + bin(seed % 8).count("1")) % 2]
            if report := trial.check(seed, bits, families, tool_flags):
                self.fail(report)

    def test_any_routines(self):
        self.check(100)

    def test_counters(self):
        self.check(200, "counter")

    def test_counters_with_readers(self):
        self.check(300, "counter,reader")

    def test_counters_in_traces_left_midway(self):
        self.check(400, "counter,restart")

    def test_inlined_routines(self):
        self.check(500, "inline")

    def test_copied_routines(self):
        self.check(600, "copy")

    def test_full_calls(self):
        self.check(700, "full")

    def test_trace_buffers(self):
        self.check(800, "buffer")

    def test_a_tool_built_without_optimisation(self):
        self.check(900, tool_flags=["-O0"])

    def test_avx512_state_survives_each_form_of_call_and_a_handler(self):
        if "avx512bw" not in instructions.processor_flags():
            self.skipTest("the processor has no AVX-512")
        tool = harness.build_tool(trial.HERE / "scatter.cpp")
        for bits in trial.BASES:
            guest = harness.build_guest(harness.TESTS / "guests" / "state-vectors.c", f"-m{bits}",
                                        "-static", "-DAVX512", "-mgeneral-regs-only")
            for family in ("inline", "copy", "full"):
                options = ["-all", 1, "-families", family]
                result = self.succeeds(harness.under_hatpin(guest, 3, tool=tool,
                                                            tool_options=options))
                self.assertEqual(result.stdout, "ok\n")

    def test_shrinking_leaves_only_the_cause(self):
        def lines(candidate):
            return [line for sequence in candidate.sequences
                    for line in sequences.lines_of(sequence.snippets)]

        shrunk = trial.shrink(trial.choose(1, 64), lambda candidate: "cmc" in lines(candidate))
        self.assertEqual(lines(shrunk), ["cmc"])

    def test_a_difference_is_named(self):
        program = trial.build(trial.choose(1, 64), self.scratch())
        native, altered = self.succeeds([program]), self.succeeds([program])
        self.assertIsNone(trial.guest_difference(64, native, altered))
        outcomes = bytearray(altered.stdout_bytes)
        outcomes[len(outcomes) // trial.SEQUENCES_PER_TRIAL * 7 + 3 * 8] ^= 1
        altered.stdout_bytes = bytes(outcomes)
        self.assertRegex(trial.guest_difference(64, native, altered), "^sequence 7: rbx is 0x")
