"""Editing instructions, and replacing, calling and leaving routines."""

import harness
import transcript
from transcript import HERE

UNTOUCHED = "41 8721.75 2.50\n5"


def callers(*flags):
    return harness.build_guest(HERE / "callers.cc", "-no-pie", "-pthread", *flags)


class Edits(transcript.TestCase):
    def test_in_traces_and_ahead_of_time(self):
        for part in ("traces", "ahead"):
            self.check("edits.c", part, transcript.bare_guest("edited.S"), """
                after the deleted one
                result 1
                before the jump
                result 2
                result 1303
                result 44
                xlat read hidden+24
                hidden holds 6 6 6 128
                result 134
            """)

    def test_every_operand_of_a_real_program_can_be_rewritten(self):
        self.check("edits.c", "everywhere", callers(), "", stdout=UNTOUCHED)


class Routines(transcript.TestCase):
    def notes(self, part, expected, stdout, *arguments, also_i386=False):
        for guest in [callers()] + [callers("-m32", "-fno-pie")] * also_i386:
            self.check("routines.c", part, guest, expected, stdout=stdout, arguments=arguments)

    def test_untouched(self):
        self.notes("", "", UNTOUCHED)

    def test_replaced_with_the_same_arguments(self):
        self.notes("replace", "jumped, and got 6", "60 5040.00 1.25\n6")

    def test_wrapped(self):
        self.notes("wrap", """
            original got 6
            wrapped 5
            nine doubles give 21
            ten halves are 25
            original got 21
            wrapped 20
            original got 3
            wrapped 2
            3 records
        """, "43 9800.50 2.50\n7", also_i386=True)

    def test_called_without_instrumentation(self):
        self.notes("native", """
            nine doubles give 19
            ten halves are 25
            wrapped 20
            wrapped 2
            0 records
        """, "43 9800.50 2.50\n7", also_i386=True)

    def test_probes(self):
        self.notes("probe", "at halve\nat halve\nbefore 1\nafter 1005", "1041 9822.75 1.25\n1005")

    def test_each_entry_has_one_exit(self):
        self.notes("exits", """
            twice(4) = 8
            jump_to_twice(3) = 8
            descend(0) = 50
            descend(1) = 51
            descend(0) unwound
            descend(1) unwound
            twice(10) = 20
            descend(0) unwound
            descend(1) unwound
            twice(11) = 22
            twice(12) = 24
            descend(0) = 50
            descend(0) unwound
            twice(13) = 26
            descend(0) = 50
            spin(2) reentered
            spin(1) = 9
            descend(0) ended
            descend(0) ended
        """, "", "leave", also_i386=True)

    def test_entries_and_exits_of_all_routines_balance(self):
        self.notes("balance", "many entries 1, unmatched 0", "", "leave")

    def test_unloading_drops_what_was_inserted(self):
        library = harness.build_guest(HERE / "library.c", "-shared", "-fPIC", suffix=".so")
        self.notes("", "library got 70", "71\n2", library)

    def test_changed_code_is_reported(self):
        self.notes("", "the changed byte is in the range: 1", "1\n2", "change")
        self.notes("quiet", "", "1\n2", "change")
