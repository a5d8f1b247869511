"""No program gains a privilege while hatpin is in it, and hatpin says so."""

import os
import shutil
import struct
import unittest

import harness
from harness import under_hatpin

NOBODY, CAP_NET_BIND_SERVICE = 65534, 10
SHOW = ["-E", "^(Uid|Gid|CapEff)", "/proc/self/status"]


@unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
class Privileges(harness.TestCase):
    def setUp(self):
        self.program = self.scratch() / "grep"
        shutil.copy(shutil.which("grep"), self.program)
        self.user = []

    def output(self, command):
        return self.succeeds([*self.user, *command, *SHOW])

    def check(self, phrase):
        plain, native = self.output(["grep"]), self.output([self.program])
        if native.stdout == plain.stdout:
            self.skipTest("the temporary folder grants no privileges")
        launched = self.output(under_hatpin(self.program))
        self.assertEqual(launched.stdout, plain.stdout)
        self.assertRegex(launched.stderr, f"^hatpin: .*/grep {phrase}, but gains no privilege.*\n$")

        # An exec leaves hatpin behind, so what the kernel grants does not reach the tool.
        unfollowed = self.output(under_hatpin("env", self.program))
        self.assertEqual((unfollowed.stdout, unfollowed.stderr), (native.stdout, ""))
        followed = self.output(under_hatpin("env", self.program, options=["-follow_execv"]))
        self.assertEqual(followed.stdout, native.stdout)
        self.assertRegex(followed.stderr, f"^hatpin: .*/grep {phrase}, so it runs without hatpin")
        maps = self.succeeds([*self.user, *under_hatpin("env", self.program, "", "/proc/self/maps",
                                                        options=["-follow_execv"])])
        self.assertNotIn("libhatpin", maps.stdout)

    def test_set_uid(self):
        os.chown(self.program, NOBODY, -1)
        self.program.chmod(0o4755)
        self.check("is set-uid")

    def test_set_gid(self):
        os.chown(self.program, -1, NOBODY)
        self.program.chmod(0o2755)
        self.check("is set-gid")

    def test_file_capabilities(self):
        self.user = ["setpriv", "--securebits=+noroot", "--inh-caps=-all", "env"]
        try:
            os.setxattr(self.program, "security.capability",
                        struct.pack("<5I", 0x2000001, 1 << CAP_NET_BIND_SERVICE, 0, 0, 0))
        except OSError as error:
            self.skipTest(f"cannot give a file capabilities: {error}")
        if harness.run([*self.user, self.program, "--version"]).status:
            self.skipTest("cannot give up root's capabilities")
        self.check("has file capabilities")

    def test_a_followed_exec_with_two_sets_of_ids(self):
        command = ["setpriv", f"--ruid={NOBODY}", "grep"]
        followed = self.output(under_hatpin(*command, options=["-follow_execv"]))
        self.assertEqual(followed.stdout, self.output(command).stdout)
        self.assertIn("real and effective ids differ", followed.stderr)
