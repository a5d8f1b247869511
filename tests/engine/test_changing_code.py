"""Code that changes itself stays exact as write protection gives way to checking its bytes."""

from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent


class ChangingCode(harness.TestCase):
    def run_under(self, tool, *tool_options):
        guest = harness.build_guest(HERE / "patching_ahead.c")
        result = self.succeeds(harness.under_hatpin(guest, options=["-stats"], tool=tool,
                                                    tool_options=tool_options))
        self.assertEqual(result.stdout, "2\n3\n4\n")
        return result.stderr

    def test_a_block_tool_whose_first_call_goes_into_writable_code(self):
        report = self.run_under(harness.build_tool(HERE / "generated_blocks.c"))
        self.assertRegex(report, r"(?m)^counted$")
        self.assertNotRegex(report, r" 0  traces that check their bytes")

    def test_a_block_tool_that_inserts_nothing_leaves_protection_on(self):
        report = self.run_under("coverage", "-o", "/dev/null")
        self.assertRegex(report, r" 0  traces that check their bytes")
