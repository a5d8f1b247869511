"""Guests whose subject matters under a kind of tool that no mode has."""

import guests
import harness


class OtherTools(harness.TestCase):
    def check(self, source, tool, *tool_flags, options=()):
        built = harness.build_tool(harness.ROOT / "bench" / "tools" / tool, *tool_flags)
        chosen = [guest for guest in guests.all_guests() if guest.source.name == source]
        self.assertTrue(chosen)
        for guest in chosen:
            guest.check(harness.under_hatpin(options=options, tool=built))

    def test_watchpoint_in_the_middle_of_a_block(self):
        self.check("signal-watchpoint.c", "blocks.c")

    def test_watchpoint_before_an_inlined_routine(self):
        self.check("signal-watchpoint.c", "count.c", options=["-merge", "0"])

    def test_reserved_ranges_beside_a_tool_in_low_memory(self):
        self.check("i386-reserved-ranges.c", "count.c", "-m32")
