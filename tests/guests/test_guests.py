"""Every guest in every mode, as tests named MODE.GUEST, such as counter.signal-nested.64."""

import unittest

import guests


def guest_test(mode, guest):
    def check():
        if missing := guest.missing_features():
            raise unittest.SkipTest(f"this processor lacks {', '.join(missing)}")
        guest.check(guests.MODES[mode]())

    check.__name__ = f"guests/{mode}.{guest.name}"
    return unittest.FunctionTestCase(check)


def load_tests(loader, found, pattern):
    every_guest = guests.all_guests()
    return unittest.TestSuite(guest_test(mode, guest) for mode in guests.MODES
                              for guest in every_guest)
