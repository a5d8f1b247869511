"""Attaching to running processes, and leaving them."""

import os
import re
import shutil
import signal
import sys
import time
import types

import harness
import targets
from targets import attach_command, footprint, has_engine, proc, records


class Attaching(targets.TestCase):
    def check_busy_program(self, program):
        process = self.start(program)
        for _ in range(3):
            log = self.attach(process)
            self.assertTrue(has_engine(process))
            self.answers(process)
            self.detach(process)
            self.assertFalse(has_engine(process))
            self.answers(process)
            text = log.read_text()
            [[blocks, landmarks]] = records(text, "fini")
            self.assertGreater(int(blocks), int(landmarks))
            self.assertGreater(int(landmarks), 0)
            self.assertEqual(len(records(text, "start")), len(records(text, "end")))
        self.ends_well(process)

    def test_dynamic_program(self):
        self.check_busy_program(self.busy())

    def test_static_program(self):
        self.check_busy_program(self.busy("-static"))

    def test_program_ends_under_the_tool(self):
        process = self.start(self.busy())
        log = self.attach(process)
        self.ends_well(process)
        self.assertEqual(len(records(log.read_text(), "fini")), 1)

    def test_threads_and_images_are_reported(self):
        process = self.start(self.busy())
        threads = set.intersection(*(self.threads_of(process) for _ in range(2)))
        lowest = {}
        for line in proc(process, "maps").read_text().splitlines():
            words = line.split(maxsplit=5)
            if words[-1].startswith("/") or words[-1] == "[vdso]":
                lowest.setdefault(words[-1], words[0].split("-")[0])
        text = self.succeeds([*attach_command(process), "--for", "0"]).stdout

        images = [line.split(maxsplit=3)[1:] for line in text.splitlines()
                  if line.startswith("image ")]
        self.assertEqual({name: address for address, _, name in images}, lowest)
        self.assertEqual([name for _, is_main, name in images if is_main == "1"],
                         [str(self.busy())])
        attached = records(text, "attach")
        self.assertEqual(records(text, "attaching"), [["1", str(len(attached))]])
        self.assertEqual(attached[0], ["0", str(process.pid), str(process.pid)])
        self.assertLessEqual(threads, {real for _, told, real in attached if told == real})
        self.assertLessEqual(threads, {told for _, told in records(text, "start")})
        self.assertLessEqual(threads, {told for told, has in records(text, "mask") if has == "1"})
        self.assertEqual(records(text, "start")[0][0], "0")
        self.ends_well(process)

    def threads_of(self, process):
        self.answers(process)
        return set(os.listdir(proc(process, "task")))

    def test_streams_directory_and_environment_are_the_attachers(self):
        process, here = self.start(self.idle(), "plain"), self.scratch()
        command = [harness.HATPIN, "-pid", process.pid, "-for", "0", "-t", targets.witness(),
                   "-do", "files"]
        result = self.succeeds(command, cwd=here, env={"WHO": "me"})
        self.assertEqual(result.stderr, "to descriptor 2\n")
        self.assertEqual((here / "folder" / "report").read_text(), f"{here} me")
        self.assertEqual(os.listdir(proc(process, "cwd")), [])
        self.ends_well(process)

    def test_unread_output_does_not_kill_the_program(self):
        process = self.start(self.idle(), "plain")
        reader, writer = os.pipe()
        os.close(reader)
        command = self.spawn(*attach_command(process), "--for", "0", stdout=writer)
        os.close(writer)
        self.assertEqual(command.wait(harness.TIMEOUT), 0)
        self.ends_well(process)

    def test_a_hundred_times_leave_no_trace(self):
        process = self.start(self.idle(), "plain")
        before = footprint(process)
        commands = [attach_command(process), [harness.HATPIN, "--pid", process.pid],
                    attach_command(process, "-thread", "yes")]
        for turn in range(100):
            self.succeeds([*commands[turn % len(commands)], "--for", "0"])
        self.assertEqual(footprint(process), before)
        self.ends_well(process)

    def start_for_ever(self, process):
        command = self.spawn(*attach_command(process), "--for", "inf")
        targets.wait_until(lambda: has_engine(process) and
                           "TracerPid:\t0\n" in proc(process, "status").read_text())
        return command

    def reports_once(self, command):
        output, errors = command.communicate(timeout=harness.TIMEOUT)
        self.assertEqual((command.returncode, errors), (0, b""))
        self.assertEqual(len(records(output.decode(), "fini")), 1)

    def test_ctrl_c_detaches_early(self):
        process = self.start(self.idle(), "plain")
        command = self.start_for_ever(process)
        command.send_signal(signal.SIGINT)
        self.reports_once(command)
        self.assertFalse(has_engine(process))
        self.ends_well(process)

    def test_for_ends_with_the_program(self):
        process = self.start(self.idle(), "plain")
        command = self.start_for_ever(process)
        self.ends_well(process)
        self.reports_once(command)

    def test_tool_detaches_itself_and_the_next_attach_clears_up(self):
        process = self.start(self.busy())
        descriptors = os.listdir(proc(process, "fd"))
        log = self.attach(process, "-do", "detach", "-thread", "yes")
        targets.wait_until(lambda: records(log.read_text(), "detach"))
        self.answers(process)
        self.assertEqual(records(log.read_text(), "fini"), [])
        self.succeeds([*attach_command(process), "--for", "0"])
        self.assertFalse(has_engine(process))
        self.assertEqual(os.listdir(proc(process, "fd")), descriptors)
        self.ends_well(process)

    def test_launched_program_is_detached_and_attached_again(self):
        process = self.start(*harness.under_hatpin(self.busy(), tool=targets.witness(),
                                                   tool_options=["-log", "launched"]))
        self.detach(process)
        text = (proc(process, "cwd") / "launched").read_text()
        self.assertEqual(records(text, "attaching"), [["0", "1"]])
        self.assertEqual(len(records(text, "fini")), 1)
        log = self.attach(process)
        self.ends_well(process)
        self.assertGreater(int(records(log.read_text(), "fini")[0][1]), 0)

    def test_tool_of_a_launched_program_detaches_and_its_thread_goes_on(self):
        process = self.start(*harness.under_hatpin(
            self.busy(), tool=targets.witness(),
            tool_options=["-log", "log", "-do", "detach", "-thread", "yes"]))
        targets.wait_until(lambda: records((proc(process, "cwd") / "log").read_text(), "detach"))
        for _ in range(5):
            self.answers(process)
        self.ends_well(process)

    def survives_visits(self, doing, count):
        process = self.start(self.program("lively"), doing)
        for _ in range(count):
            self.succeeds([harness.HATPIN, "--pid", process.pid, "--for", "0.01"])
        self.ends_well(process)

    def test_a_child_that_is_in_exec_outlives_the_detach(self):
        self.survives_visits("spawning", 30)

    def test_a_signalfd_never_shows_the_detach(self):
        self.survives_visits("reading", 1)

    def test_queued_signals_keep_their_order(self):
        self.survives_visits("queueing", 50)

    def test_first_thread_has_ended(self):
        process = self.start(self.idle(), "headless")
        targets.wait_until(lambda: "zombie" in proc(process, "status").read_text())
        command = [*attach_command(process), "--for", "0"]
        if [int(part) for part in re.findall(r"\d+", os.uname().release)[:2]] < [6, 9]:
            self.is_refused(command, "first thread", "Linux 6.9")
        else:
            self.assertEqual(records(self.succeeds(command).stdout, "attaching"), [["1", "1"]])
        self.ends_well(process)

    def test_the_kernels_worker_threads_are_left_alone(self):
        if harness.run([self.idle(), "ring"]).status:
            self.skipTest("no io_uring here")
        process = self.start(self.idle(), "ring")
        self.assertEqual(len(os.listdir(proc(process, "task"))), 2)
        result = self.succeeds([*attach_command(process), "--for", "0"])
        self.assertEqual(records(result.stdout, "attaching"), [["1", "1"]])
        self.ends_well(process)

    def test_detach_ends_a_launched_tools_threads(self):
        process = self.start(*harness.under_hatpin(self.idle(), "plain", tool=targets.witness(),
                                                   tool_options=["-log", "log", "-thread", "yes"]))
        self.assertEqual(len(os.listdir(proc(process, "task"))), 2)
        self.detach(process)
        self.assertEqual(os.listdir(proc(process, "task")), [str(process.pid)])
        self.ends_well(process)

    def test_detach_from_elsewhere_ends_for(self):
        process = self.start(self.idle(), "plain")
        command = self.start_for_ever(process)
        self.detach(process)
        self.reports_once(command)
        self.assertFalse(has_engine(process))
        self.ends_well(process)

    def test_libraries_lie_far_from_free_memory(self):
        process = self.start(self.idle(), "scattered")
        log = self.attach(process)
        self.ends_well(process)
        self.assertGreater(int(records(log.read_text(), "fini")[0][0]), 0)

    def test_program_file_has_been_deleted(self):
        program = shutil.copy(self.busy(), self.scratch())
        process = self.start(program)
        os.remove(program)
        log = self.attach(process)
        self.ends_well(process)
        self.assertGreater(int(records(log.read_text(), "fini")[0][1]), 0)

    def test_timeout_does_not_start_over(self):
        targets.witness()
        process = self.start_waiting("poll")
        began = time.monotonic()
        time.sleep(1)
        self.attach(process)
        if_started_over = time.monotonic() - began + 1.5
        result, _, seconds = targets.read_line(process.stdout).split()
        self.assertEqual(result, "0")
        self.assertTrue(1.5 <= float(seconds) < if_started_over - 0.1, seconds)

    def test_wait_that_the_kernel_has_restarted_before(self):
        targets.witness()
        processes = {}
        for call in "poll", "clock_nanosleep", "nanosleep", "futex":
            process = processes[call] = self.start_waiting(call)
            process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, process.pid, os.WSTOPPED)
            process.send_signal(signal.SIGCONT)
            self.succeeds([*attach_command(process), "--for", "0"])
        for call, process in processes.items():
            *ending, seconds = targets.read_line(process.stdout).split()
            self.assertEqual(ending, ["-1", "ETIMEDOUT"] if call == "futex" else ["0", "-"], call)
            self.assertGreaterEqual(float(seconds), 1.5, call)

    def test_restartable_sequence_is_aborted(self):
        process = self.start(self.program("sequence"))
        for _ in range(3):
            self.attach(process)
            self.answers(process)
            self.detach(process)
        self.ends_well(process)

    def test_forked_child_is_detached_by_its_own_id(self):
        process = self.start(self.idle(), "plain")
        log = self.attach(process)
        self.answers(process, "fork")
        [child_id] = proc(process, f"task/{process.pid}/children").read_text().split()
        child = types.SimpleNamespace(pid=int(child_id))
        self.detach(child)
        self.assertEqual((has_engine(process), has_engine(child)), (True, False))
        self.answers(process, "trap")
        self.detach(process)
        self.assertEqual(len(records(log.read_text(), "fini")), 2)
        self.assertEqual(footprint(child)["descriptors"], ["0", "1", "2"])
        self.ends_well(process)

    def test_handlers_set_before_under_and_after_the_engine(self):
        for prefix in [], harness.under_hatpin():
            process = self.start(*prefix, self.idle(), "plain")
            if prefix:
                self.detach(process)
            for step in self.attach, self.detach, self.answers:
                self.answers(process, "trap")
                self.answers(process, "handle")
                step(process)
            self.ends_well(process)

    def test_a_hundred_threads_under_a_tool_with_counters_for_each(self):
        process = self.start(self.idle(), "crowded")
        before = footprint(process)
        self.succeeds([*attach_command(process, tool="mix"), "--for", "0"], cwd=self.scratch())
        self.assertEqual(footprint(process), before)
        self.ends_well(process)

    def test_thread_is_stopped_between_a_fault_and_its_handler(self):
        process = self.start(self.idle(), "faulting")
        for _ in range(15):
            self.succeeds([*attach_command(process), "--for", "0"])
        self.ends_well(process)

    def test_signal_during_the_pause_still_interrupts_the_call(self):
        process = self.start_waiting("pause")
        self.attach(process, "-do", "signal")
        self.assertEqual(targets.read_line(process.stdout).split()[:2], ["-1", "EINTR"])


class Attaching32(Attaching):
    FLAGS = targets.I386

    def test_segments_of_its_own(self):
        if harness.run([self.program("segments")]).status:
            self.skipTest("no LDT here")
        for prefix in [], harness.under_hatpin():
            process = self.start(*prefix, self.program("segments"))
            if prefix:
                self.detach(process)
            for step in [self.attach, self.detach] * 2:
                self.answers(process)
                step(process)
            self.ends_well(process)

    def test_tool_built_for_i386(self):
        process = self.start(self.busy())
        log = self.attach(process, tool=targets.witness("-m32"))
        self.answers(process)
        self.detach(process)
        self.assertFalse(has_engine(process))
        self.assertGreater(int(records(log.read_text(), "fini")[0][1]), 0)
        self.ends_well(process)


class Python(targets.TestCase):
    def test_loads_libraries_and_runs_programs_of_its_own_directory(self):
        script = ("import subprocess, sys\n"
                  "for turn, _ in enumerate(sys.stdin):\n"
                  "    if turn:\n"
                  "        import _decimal\n"
                  "        assert subprocess.check_output('./child', input=b'\\n') == b'ok\\n'\n"
                  "    print('ok', flush=True)\n")
        home = self.scratch()
        (home / "child").write_text(f"#!/bin/sh\nexec '{self.idle()}' plain\n")
        (home / "child").chmod(0o755)
        process = self.start(sys.executable, "-c", script, cwd=home)
        log = self.attach(process)
        self.answers(process)
        self.detach(process)
        self.assertIn("_decimal", log.read_text())
        self.ends_well(process)
