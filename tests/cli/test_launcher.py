"""The hatpin command: what it hands to the program and the tool, and what it refuses."""

import os
import resource
import shutil
import signal
import time
from pathlib import Path

import harness
from harness import HATPIN, under_hatpin

HERE = Path(__file__).parent


def write_script(path, text, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(mode)


class Information(harness.TestCase):
    def test_help_and_docs_list_the_same_options(self):
        text = self.succeeds([HATPIN, "--help"]).stdout
        self.assertTrue(text.startswith("Usage: hatpin"))
        for spelling in "-help", "-h", "help", "build --help", "detach -h", "-stats -t --help":
            self.assertEqual(self.succeeds([HATPIN, *spelling.split()]).stdout, text)
        page = (harness.ROOT / "docs" / "command-line.md").read_text()
        listed = [line.split()[0] for line in text.splitlines() if line.startswith("  -")]
        self.assertIn("-cc_memory_size", listed)
        self.assertEqual([option for option in listed if f"| `{option}" not in page], [])

    def test_help_is_the_tools_or_the_programs(self):
        self.assertEqual(self.succeeds([HATPIN, "-stats", "-t", "mix", "-top", "3", "-h"]).stdout,
                         self.succeeds([HATPIN, "-t", "mix", "-help"]).stdout)
        self.assertEqual(self.succeeds(under_hatpin("echo", "-help")).stdout, "-help\n")

    def test_version(self):
        for spelling in "--version", "-version":
            self.assertRegex(self.succeeds([HATPIN, spelling]).stdout, r"^hatpin \d+\.\d+\.\d+\n$")

    def test_finds_its_files_through_a_link(self):
        link = self.scratch() / "link"
        link.symlink_to(HATPIN)
        kit = Path(self.succeeds([link, "root"]).stdout.removesuffix("\n"))
        self.assertEqual(kit.resolve(), harness.BUILD / "kit")
        self.assertEqual(self.succeeds([link, "--", "echo", "hello"]).stdout, "hello\n")


class BadInput(harness.TestCase):
    def test_command_lines(self):
        for line, *phrases in [
            ("", "no program", "--help"),
            ("--", "no program"),
            ("-stats", "no program"),
            ("-t tool.so true", "no program", "-- PROGRAM"),
            ("true", "'true' is not an option", "-- true"),
            ("-inline 2 -- true", "'2' is not an option"),
            ("-nonsense -- true", "unknown option -nonsense", "--help"),
            ("-t", "-t needs a value"),
            ("-t -- true", "-t needs a value"),
            ("-t64 tool.so -- true", "-t64 needs -t"),
            ("-log -- true", "-log needs a value"),
            ("-log code,nonsense -- true", "'nonsense'", "choose from code, inline"),
            ("-log code, -- true", "no channel ''"),
            ("-injection -- true", "-injection needs a value"),
            ("-cc_memory_size big -- true", "'big' is not a size"),
            ("-cc_memory_size -1 -- true", "'-1' is not a size"),
            ("-cc_memory_size 64KK -- true", "not a size"),
            ("-cc_memory_size 99999999999999999999 -- true", "not a size"),
            ("-cc_memory_size 65535 -- true", "too small", "at least 65536"),
            ("-pause_tool 1.5 -- true", "'1.5'", "whole number"),
            ("-appdebug -- true", "-appdebug is not supported", "leave it out"),
            ("-appdebug_enable 1 -- true", "-appdebug_enable is not supported"),
            ("-t missing.so -- true", "missing.so", "No such file", ".so, .c or .cpp"),
            ("-t missing.cpp -- true", "missing.cpp", "No such file"),
            ("-t / -- true", "not a file"),
            ("root more", "no arguments"),
            ("build", "nothing to build"),
            ("build -O2", "nothing to build"),
            ("build tool.c -o", "-o needs a value"),
            ("-word_size 2 -- true", "give it 4 or 8"),
            ("build missing.c", "missing.c does not compile"),
        ]:
            with self.subTest(line):
                self.is_refused([HATPIN, *line.split()], *phrases)

    def test_programs_fail_with_the_status_that_env_gives(self):
        folder = self.scratch()
        write_script(folder / "here", "")
        write_script(folder / "bin" / "plain", "", mode=0o644)
        place = {"cwd": folder, "env": {"PATH": str(folder / "bin")}}
        for program, status, phrase in [
            ("missing", 127, "not found in PATH"),
            ("", 127, "not found in PATH"),
            ("here", 127, "write ./ before"),
            ("./missing", 127, "No such file"),
            ("./bin", 126, "Is a directory"),
            ("./here/below", 126, "Not a directory"),
            ("bin/plain", 126, "chmod +x"),
            ("plain", 126, "chmod +x"),
        ]:
            with self.subTest(program):
                self.assertEqual(harness.run(["/usr/bin/env", program], **place).status, status)
                self.is_refused(under_hatpin(program), program, phrase, status=status, **place)

    def test_a_name_cannot_break_the_line(self):
        result = self.is_refused(under_hatpin("two\nlines\x1b[2J"), "two?lines?[2J", status=127)
        self.assertEqual(result.stderr.count("\n"), 1)

    def test_launcher_away_from_its_engine(self):
        copy = shutil.copy(HATPIN, self.scratch())
        self.is_refused([copy, "--", "true"], "cannot start the engine", "lib folder")

    def test_engine_without_its_launcher(self):
        self.is_refused([harness.BUILD / "lib" / "hatpin" / "engine", "--", "true"],
                        "start it with the hatpin command")

    def test_output_that_cannot_be_written(self):
        self.is_refused(["sh", "-c", '"$0" root > /dev/full', HATPIN], "No space left")


class Program(harness.TestCase):
    def test_path_search_passes_over_what_cannot_run(self):
        folder = self.scratch()
        (folder / "a" / "name").mkdir(parents=True)
        write_script(folder / "b" / "name", "echo b", mode=0o644)
        write_script(folder / "c" / "name", "echo c")
        write_script(folder / "name", "echo here")
        for path, expected in ("none:a:b:c:", "c\n"), ("a::c", "here\n"), ("", "here\n"):
            result = self.succeeds(under_hatpin("name"), cwd=folder, env={"PATH": path})
            self.assertEqual(result.stdout, expected)
        self.assertEqual(self.succeeds(under_hatpin("echo", "no PATH"), env={}).stdout, "no PATH\n")

    def test_arguments_arrive_unchanged(self):
        words = ["", "--", "-t", "a b", "$HOME", "-program", "\n"]
        result = self.succeeds(under_hatpin("printf", "[%s]", *words))
        self.assertEqual(result.stdout, "".join(f"[{word}]" for word in words))

    def test_program_option_keeps_the_name_apart_from_the_file(self):
        command = under_hatpin("any name", "-c", 'echo "$0"', options=["-program", "/bin/sh"])
        self.assertEqual(self.succeeds(command).stdout, "any name\n")

    def test_environment_reaches_only_the_program(self):
        environment = {"B": "2", "A": "", "LD_PRELOAD": "/missing.so", "LD_LIBRARY_PATH": "/none",
                       "GLIBC_TUNABLES": "glibc.malloc.perturb=1:glibc.pthread.rseq=1"}
        native = self.succeeds(["/usr/bin/env"], env=environment)
        result = self.succeeds(under_hatpin("/usr/bin/env"), env=environment)
        self.assertEqual(native.stderr.count("/missing.so"), 1)
        self.assertEqual((result.stdout, result.stderr), (native.stdout, native.stderr))

    def test_keeps_process_id_input_and_status(self):
        inner = under_hatpin("sh", "-c", 'read line; echo $$ "$line"; exit 42')
        result = harness.run(["sh", "-c", 'echo $$; exec "$@"', "sh", *inner], input="typed\n")
        first = result.stdout.split()[0]
        self.assertEqual((result.status, result.stdout), (42, f"{first}\n{first} typed\n"))
        self.assertEqual(harness.run(under_hatpin("sh", "-c", "kill $$")).status, -signal.SIGTERM)

    def test_compiling_a_tool_leaves_no_trace_in_the_program(self):
        def unusual_start(child_action, closed):
            signal.signal(signal.SIGCHLD, child_action)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD, signal.SIGUSR1])
            signal.raise_signal(signal.SIGUSR1)
            resource.setrlimit(resource.RLIMIT_NOFILE, (200, 300))
            os.dup2(1, 9)
            os.close(closed)

        guest = harness.build_guest(HERE / "inherited.c")
        for state in (signal.SIG_IGN, 0), (signal.SIG_DFL, 2):
            start = {"preexec_fn": lambda: unusual_start(*state), "close_fds": False,
                     "env": dict(os.environ, HATPIN_CACHE=str(self.scratch()))}
            self.assertEqual(self.succeeds(under_hatpin(guest, tool=HERE / "report.c"),
                                           **start).stdout,
                             self.succeeds([guest], **start).stdout)


class Tool(harness.TestCase):
    def setUp(self):
        self.tool = harness.build_tool(HERE / "report.c")

    def assert_tool_sees(self, given, seen):
        result = self.succeeds([HATPIN, *given], cwd=self.tool.parent)
        self.assertEqual(result.stderr, "".join(f"[{word}]" for word in seen) + "\nnumber 1\n")

    def test_gets_the_whole_command_line_with_its_own_full_path(self):
        for name in "report.so", "./report.so", "report", self.tool:
            self.assert_tool_sees(["-inline", "0", "-t", name, "-short_name", "--", "true", "x"],
                                  ["-inline", "0", "-t", self.tool, "-short_name", "--", "true",
                                   "x"])

    def test_t64_wins(self):
        self.assert_tool_sees(["-t64", "report.so", "-t", "missing.so", "--", "true"],
                              ["-t64", self.tool, "-t", "missing.so", "--", "true"])

    def test_pins_own_options_are_accepted(self):
        words = ("-ifeellucky -injection child -xyzzy -mt 1 -follow-execv -appdebug 0 "
                 "-smc_strict 1 -tool_exit_timeout 5 -pin_memory_range 0x80000000:0x90000000 "
                 "-reserve_memory ranges.txt -mesgon log_syscall -appdebug_silent").split()
        words += ["-t", self.tool, "--", "true"]
        self.assert_tool_sees(words, words)

    def test_much_thread_storage(self):
        tool = harness.build_tool(HERE / "big_storage.c")
        self.assertEqual(self.succeeds(under_hatpin("true", tool=tool)).stderr, "7\n")

    def test_pause_names_the_process(self):
        start = time.monotonic()
        result = self.succeeds(under_hatpin("sh", "-c", "echo $$", options=["-pause_tool", "1"]))
        self.assertGreaterEqual(time.monotonic() - start, 1)
        self.assertIn(f"gdb -p {result.stdout.strip()} ", result.stderr)


class Logging(harness.TestCase):
    def test_logfile_takes_the_log_off_standard_error(self):
        folder = self.scratch()
        logged = self.succeeds(under_hatpin("true", options=["-log", "syscall"])).stderr
        result = self.succeeds(under_hatpin("true", options=["-log", "syscall", "-logfile", "log"]),
                               cwd=folder)
        self.assertEqual(result.stderr, "")
        self.assertGreater(logged.count("\n"), 10)
        self.assertEqual((folder / "log").read_text().count("\n"), logged.count("\n"))

    def test_logfile_that_cannot_be_written(self):
        self.is_refused(under_hatpin("true", options=["-log", "all", "-logfile", "none/log"]),
                        "none/log", "No such file")
