"""A watchpoint's trap is on time under the kinds of tool that the guests' modes leave out."""

import sys

import harness

sys.path.append(str(harness.TESTS / "guests"))
import guests  # noqa: E402


class Watchpoints(harness.TestCase):
    def check(self, tool, *options):
        prefix = harness.under_hatpin(
            options=options, tool=harness.build_tool(harness.ROOT / "bench" / "tools" / tool))
        watching = [guest for guest in guests.all_guests() if "signal-watchpoint" in guest.name]
        self.assertEqual(len(watching), 2)
        for guest in watching:
            guest.check(prefix)

    def test_in_the_middle_of_a_block(self):
        self.check("blocks.c")

    def test_before_an_inlined_routine(self):
        self.check("count.c", "-merge", "0")
