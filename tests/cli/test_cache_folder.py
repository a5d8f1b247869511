"""The cache of compiled tools is private, wherever it has to go."""

import os
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness

NOBODY = 65534
as_root = unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")


class Place(harness.TestCase):
    def setUp(self):
        self.home, self.temporary = self.scratch(), self.scratch()
        self.spare = self.temporary / f"hatpin-{os.geteuid()}"
        self.command = harness.under_hatpin("true", tool=Path(__file__).with_name("report.c"))

    def environment(self, **settings):
        return {name: str(value) for name, value in dict(settings, TMPDIR=self.temporary).items()}

    def assert_kept_in(self, folder, **settings):
        self.succeeds(self.command, env=self.environment(**settings), umask=0)
        self.assertEqual(len(list(folder.rglob("report.so"))), 1)
        for each in folder, *folder.iterdir():
            self.assertEqual(each.stat().st_mode & 0o777, 0o700)

    def assert_refused(self, **settings):
        self.is_refused(self.command, "only you can write", env=self.environment(**settings))

    def test_parallel_runs_make_the_default_one(self):
        usual = self.home / ".cache/hatpin"
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda _: self.assert_kept_in(usual, HOME=self.home), range(6)))

    def test_through_a_link_of_ones_own(self):
        (self.home / "hatpin").symlink_to(self.temporary)
        self.assert_kept_in(self.temporary, XDG_CACHE_HOME=self.home)

    def test_without_a_home_of_ones_own(self):
        self.assert_kept_in(self.spare)
        self.assert_kept_in(self.spare, HOME=self.home / "missing")
        self.home.chmod(0o777)
        self.assert_kept_in(self.spare, HOME=self.home)
        self.assertEqual(list(self.home.iterdir()), [])

    def test_where_others_could_write_or_rename(self):
        (self.home / "inner").mkdir(0o700)
        self.home.chmod(0o777)
        self.assert_refused(HATPIN_CACHE=self.home)
        self.assert_refused(HATPIN_CACHE=self.home / "inner")
        self.home.chmod(0o1777)
        self.assert_refused(HATPIN_CACHE=self.home)
        self.assert_kept_in(self.home / "inner", HATPIN_CACHE=self.home / "inner")

    @as_root
    def test_the_home_of_someone_else_is_left_alone(self):
        os.chown(self.home, NOBODY, NOBODY)
        self.assert_kept_in(self.spare, HOME=self.home)
        self.assertEqual(list(self.home.iterdir()), [])

    @as_root
    def test_the_spare_place_is_someone_elses(self):
        self.spare.symlink_to(self.home)
        os.lchown(self.spare, NOBODY, NOBODY)
        self.assert_refused()
        self.spare.unlink()
        self.spare.mkdir(0o755)
        os.chown(self.spare, NOBODY, NOBODY)
        self.assert_refused()
