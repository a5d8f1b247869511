"""Many threads and many signals, and the guests that test those, over and over."""

import harness
import real
from real import guests

ROUNDS = 200


class Load(real.InMode):
    def holds(self, kind):
        program = harness.build_guest(real.PROGRAMS / "load.c")
        self.assertEqual(self.instrumented(program, kind).stdout, "ok\n")

    def repeats(self, family):
        chosen = [guest for guest in guests.all_guests() if guest.name.startswith(family)
                  and not guest.missing_features()]
        self.assertTrue(chosen)
        prefix = self.command()
        for guest in chosen:
            with self.subTest(guest.name):
                for _ in range(ROUNDS):
                    guest.check(prefix)

    def test_live_threads(self):
        self.holds("live-threads")

    def test_short_threads(self):
        self.holds("short-threads")

    def test_signals(self):
        self.holds("signals")

    def test_signal_guests_again_and_again(self):
        self.repeats("signal-")

    def test_thread_guests_again_and_again(self):
        self.repeats("thread-")


Bare, Counter = real.in_both_modes(Load)
