"""Programs that the guest starts stay instrumented with -follow_execv, and only with it."""

import sys
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
sys.path.append(str(harness.TESTS / "guests"))
import guests  # noqa: E402


def announced(*program, options=("-follow_execv",)):
    return harness.under_hatpin(*program, options=options,
                                tool=harness.build_tool(HERE / "announce.c"))


class Exec(harness.TestCase):
    def test_children_run_natively_by_default(self):
        result = self.succeeds(announced("/bin/dash", "-c", "/bin/echo one", options=()))
        self.assertEqual((result.stdout, result.stderr), ("one\n", "in dash\n"))

    def test_followed_children_report_to_hatpins_own_stream(self):
        script = 'cd /; word=$(/bin/echo one 2>&1); exec env -i /usr/bin/printf "[$word]"'
        result = self.succeeds(announced("/bin/dash", "-c", script))
        self.assertEqual(result.stdout, "[one]")
        self.assertEqual(result.stderr, "in dash\nin echo\nin env\nin printf\n")

    def test_followed_with_no_descriptor_to_spare(self):
        script = "ulimit -n 4; exec /bin/dash -c 'ulimit -n; ulimit -Hn'"
        result = self.succeeds(announced("/bin/dash", "-c", script))
        self.assertEqual((result.stdout, result.stderr), ("4\n4\n", "in dash\nin dash\n"))

    def test_followed_where_proc_is_missing(self):
        private_mounts = ["unshare", "--map-root-user", "--mount"]
        if harness.run([*private_mounts, "true"]).status:
            self.skipTest("user namespaces are not allowed here")
        hide_proc = ["sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh"]
        result = self.succeeds([*private_mounts, *hide_proc,
                                *announced("/usr/bin/env", "/bin/echo", "one")])
        self.assertEqual((result.stdout, result.stderr), ("one\n", "in env\nin echo\n"))

    def test_followed_from_one_word_size_to_the_other_and_back(self):
        narrow = harness.build_guest(HERE / "relay.c", "-m32")
        result = self.succeeds(announced("/usr/bin/env", "WORD=kept", narrow, narrow,
                                         "/usr/bin/printenv", "WORD"))
        self.assertEqual(result.stdout, "kept\n")
        self.assertEqual(result.stderr.split()[1::2], ["env", narrow.name, narrow.name, "printenv"])

    def test_guests_that_exec_are_followed_and_notice_nothing(self):
        starts = {"identity-environ": 2, "identity-exe": 3, "identity-limits": 2,
                  "identity-names": 2, "identity-seccomp-actions": 2, "process-exec": 2,
                  "process-exec-forms": 12, "process-shebang": 2, "process-spawn": 4}
        for guest in guests.all_guests():
            if guest.source.stem in starts:
                with self.subTest(guest.name):
                    result = self.succeeds(announced(guest.build()))
                    self.assertEqual(result.stdout, "ok\n")
                    self.assertEqual(len(result.stderr.splitlines()), starts[guest.source.stem])

    def test_inherit_without_state(self):
        self.is_refused(harness.under_hatpin("/bin/true", options=["-inherit", "9"]), "-inherit 9")
