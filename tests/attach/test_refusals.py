"""Each refusal says why, and leaves the process exactly as it was."""

import ctypes
import os
import shutil
import signal
import unittest

import harness
import targets
from targets import attach_command, footprint, proc

PR_CAPBSET_DROP, CAP_SYS_PTRACE, PTRACE_SEIZE, NOBODY = 24, 19, 0x4206, 65534
LIBC = ctypes.CDLL(None)


def without_capability():
    LIBC.prctl(PR_CAPBSET_DROP, CAP_SYS_PTRACE, 0, 0, 0)


class Refusals(targets.TestCase):
    def is_unharmed_by(self, process, command, *phrases, line="", **options):
        before = footprint(process)
        result = self.is_refused(command, *phrases, **options)
        self.assertEqual(footprint(process), before)
        self.answers(process, line)
        self.ends_well(process)
        return result

    def refuses_target(self, how, *phrases, **options):
        process = self.start(self.idle(), how)
        self.is_unharmed_by(process, attach_command(process), *phrases, **options)

    def refuses_tool(self, tool_options, *phrases, tool=None):
        process = self.start(self.idle(), "plain")
        self.is_unharmed_by(process, attach_command(process, *tool_options, tool=tool), *phrases,
                            line="trap")

    def test_command_lines(self):
        beyond_all_ids = 1 << 23
        for words, phrase in [(f"--pid {beyond_all_ids}", "there is no process"),
                              (f"detach {beyond_all_ids}", "there is no process"),
                              ("--pid", "needs a value"),
                              ("--pid x", "not a process id"),
                              ("detach", "one process id"),
                              (f"--pid {beyond_all_ids} --for soon", "give it seconds"),
                              (f"-pid {beyond_all_ids} -- true", "leave out --"),
                              ("--for 1", "name one with --pid")]:
            with self.subTest(words):
                self.is_refused([harness.HATPIN, *words.split()], phrase)

    def test_process_execs_while_its_threads_are_being_stopped(self):
        home = self.scratch()
        process = self.start(self.program("restless"), cwd=home)
        # A tool that never starts, so that the process keeps up its pace.
        command = attach_command(process, "-do", "exit_at_image")
        for _ in range(40):
            self.assertRegex(self.is_refused(command).stderr, "called exec|status 3")
        (home / "stop").touch()
        self.assertEqual(process.wait(harness.TIMEOUT), 0)

    def test_ended_process(self):
        process = self.spawn("true")
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        self.is_refused(attach_command(process), "has ended")

    def test_no_permission_to_attach_or_detach(self):
        phrases = "no permission", "CAP_SYS_PTRACE"
        self.refuses_target("private", *phrases, preexec_fn=without_capability)
        process = self.start(*harness.under_hatpin(self.idle(), "private"))
        self.is_refused([harness.HATPIN, "detach", process.pid], *phrases,
                        preexec_fn=without_capability)
        self.ends_well(process)

    @unittest.skipUnless(os.geteuid() == 0, "needs another user")
    def test_process_of_another_user(self):
        process = self.spawn("cat", user=NOBODY, cwd="/")
        for command in attach_command(process), [harness.HATPIN, "detach", process.pid]:
            self.is_refused(command, "no permission", "CAP_SYS_PTRACE",
                            preexec_fn=without_capability)
        self.assertEqual(process.communicate(b"alive"), (b"alive", b""))

    def test_yama_setting_is_named(self):
        """The command is shown a setting of its own, in a private mount namespace."""
        hidden = ["unshare", "--mount", "sh", "-ec",
                  "mount -t tmpfs none /proc/sys/kernel; cd /proc/sys/kernel; mkdir yama\n"
                  'echo $0 > yama/ptrace_scope; exec setpriv --bounding-set -sys_ptrace "$@"']
        if harness.run([*hidden, 0, "true"]).status:
            self.skipTest("no mount namespaces here")
        for scope, fix in (1, "CAP_SYS_PTRACE"), (3, "launch"):
            process = self.start(self.idle(), "private")
            self.is_unharmed_by(process, [*hidden, scope, *attach_command(process)],
                                f"ptrace_scope is {scope}", fix)

    def test_already_traced(self):
        process = self.start(self.idle(), "plain")
        self.assertEqual(LIBC.ptrace(PTRACE_SEIZE, process.pid, None, None), 0)
        self.is_unharmed_by(process, attach_command(process), f"traced by process {os.getpid()}")

    def test_already_under_hatpin(self):
        launched = self.start(*harness.under_hatpin(self.idle(), "plain"))
        attached = self.start(self.idle(), "plain")
        self.attach(attached)
        for process in launched, attached:
            self.is_refused(attach_command(process), "already under hatpin")
            self.ends_well(process)

    def test_nothing_to_detach(self):
        process = self.start(self.idle(), "plain")
        self.is_unharmed_by(process, [harness.HATPIN, "detach", process.pid], "not run under")

    def test_stopped(self):
        process = self.start(self.idle(), "plain")
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        self.is_refused(attach_command(process), "is stopped")
        targets.wait_until(lambda: "T (stopped)" in proc(process, "status").read_text())
        process.send_signal(signal.SIGCONT)
        self.ends_well(process)

    def test_seccomp_filter_unless_forced(self):
        self.refuses_target("filtered", "seccomp filter", "--force")
        process = self.start(self.idle(), "filtered")
        before = footprint(process)
        result = self.succeeds([*attach_command(process), "--force", "--for", 0])
        self.assertIn("fini", result.stdout)
        self.assertEqual(footprint(process), before)
        self.ends_well(process)

    def test_limits_without_room(self):
        self.refuses_target("full", "Too many open files")
        self.refuses_target("small", "out of memory")

    @unittest.skipUnless(os.geteuid() == 0, "needs chroot")
    def test_engine_outside_the_targets_root(self):
        self.refuses_target("jailed", "out of the reach", "No such file")

    @unittest.skipUnless(os.geteuid() == 0, "needs another user")
    def test_tool_that_the_target_cannot_read(self):
        process = self.spawn("cat", user=NOBODY, cwd="/")
        tool = shutil.copy(targets.witness(), self.scratch())
        self.is_refused(attach_command(process, tool=tool), "out of the reach", "denied")
        self.assertEqual(process.communicate(b"alive"), (b"alive", b""))

    def test_file_that_is_no_tool(self):
        tool = self.scratch() / "text.so"
        tool.write_text("text")
        self.refuses_tool([], "is not a tool", tool=tool)

    def test_tool_rejects_its_options(self):
        process = self.start(self.idle(), "plain")
        before = footprint(process)
        result = harness.run(attach_command(process, "-nonsense", "1"))
        self.assertEqual(result.status, 125)
        self.assertIn("-nonsense", result.stderr)
        self.assertIn("runs on without it", result.stderr)
        self.assertEqual(footprint(process), before)
        self.ends_well(process)

    def test_tool_exits_at_an_image_with_a_thread_running(self):
        self.refuses_tool(["-do", "exit_at_image", "-thread", "yes"], "status 3")

    def test_tool_aborts(self):
        self.refuses_tool(["-do", "abort"], "SIGABRT")

    def test_tool_crashes_in_a_busy_program(self):
        process = self.start(self.busy())
        result = harness.run(attach_command(process, "-do", "crash"))
        self.assertEqual(result.status, 125)
        self.assertIn("died of SIGSEGV", result.stderr)
        self.assertFalse(targets.has_engine(process))
        self.ends_well(process)

    def test_tools_own_sleep_leaves_the_programs_wait_alone(self):
        targets.witness()
        process = self.start_waiting("poll")
        self.is_refused(attach_command(process, "-do", "sleep_and_exit"), "status 3")
        *ending, seconds = targets.read_line(process.stdout).split()
        self.assertEqual(ending, ["0", "-"])
        self.assertGreaterEqual(float(seconds), 1.5)

    def test_ctrl_c_while_the_tool_hangs(self):
        process = self.start(self.idle(), "plain")
        before = footprint(process)
        command = self.spawn(*attach_command(process, "-do", "hang"))
        self.assertEqual(targets.read_line(command.stderr), "in main\n")
        command.send_signal(signal.SIGINT)
        _, errors = command.communicate(timeout=harness.TIMEOUT)
        self.assertEqual(command.returncode, 125)
        self.assertIn(b"interrupted", errors)
        self.assertEqual(footprint(process), before)
        self.ends_well(process)


class Refusals32(Refusals):
    FLAGS = targets.I386
