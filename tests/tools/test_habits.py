"""What all ready-made tools do alike."""

import os
import pty
import resource
import signal
import subprocess
from xml.etree import ElementTree

import harness
import scenes

NAMES = sorted(file.parent.name for file in (harness.ROOT / "tools").glob("*/about.txt"))
ODD_NAME = "<a>&\\'\\x1b[2J;\\xff"


class Habits(scenes.TestCase):
    def test_each_is_listed_explained_and_documented(self):
        listing = self.succeeds([harness.HATPIN, "tools"]).stdout.splitlines()
        self.assertEqual([line.split()[0] for line in listing], NAMES)
        page = (harness.ROOT / "docs" / "tools.md").read_text()
        for name, about in (line.split(maxsplit=1) for line in listing):
            text = self.succeeds([harness.HATPIN, "-t", name, "-help"]).stdout
            self.assertIn(about, text)
            self.assertRegex(text, r"(?m)^-o\b")
            self.assertRegex(page, rf"\b{name}\b")

    def test_bad_options_stop_the_run(self):
        for tool, phrase in [("icount -nonsense", "-nonsense"), ("icounts", "hatpin tools"),
                             ("icount -o no/such/folder", "no/such/folder"),
                             ("profile -o same -flame ./same", "same"), ("itrace -binary", "-o"),
                             ("icount -o -json", "file's name"), ("mix -top -1", "negative"),
                             ("memtrace -skip -1", "negative"), ("calltrace -args 7", "-args")]:
            result = self.is_refused(scenes.command(tool, "echo", "ran"), phrase)
            self.assertEqual(result.stdout, "")

    def test_a_full_disk_lets_the_program_finish(self):
        for tool in "icount", "itrace":
            result = self.is_refused(scenes.command(f"{tool} -o /dev/full", "echo", "ran"),
                                     "/dev/full", "No space left")
            self.assertEqual(result.stdout, "ran\n")

    def test_a_file_that_is_cut_short_is_reported(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

        self.is_refused(scenes.command("itrace -o out", "true"), "incomplete",
                        preexec_fn=limit_files)

    def test_each_process_has_its_file_where_the_run_began(self):
        self.run_tool("icount -json -o %p.json", self.guest(), "forks")
        names = [file.name for file in self.folder.iterdir()]
        self.assertEqual(len(names), 2)
        for name in names:
            self.assertEqual(f"{self.read_json(name)[0]['pid']}.json", name)

    def test_a_followed_child_leaves_its_parents_file_alone(self):
        (parent,) = self.json_from("icount", self.guest(), "forks", "/bin/true",
                                   options=["-follow_execv"])
        (child,) = self.read_json(self.child_file())
        self.assertEqual((parent["command"][1], child["command"]), ("forks", ["/bin/true"]))
        self.assertEqual(self.child_file(), f"out.{child['pid']}")

    def test_an_exec_ends_the_report_unless_it_fails_or_is_followed(self):
        result = self.run_tool("icount -json -o out", self.guest(), "exec", "/bin/true")
        self.assertEqual(result.stderr.count("-follow_execv"), 1)
        (report,) = self.read_json()
        self.assertEqual(report["command"][1], "exec")
        (report,) = self.json_from("icount", self.guest(), "exec", "/bin/true",
                                   options=["-follow_execv"])
        self.assertEqual(report["command"], ["/bin/true"])

    def test_an_attach_is_reported_at_the_detach(self):
        self.folder = self.scratch()
        guest = self.enterContext(
            subprocess.Popen([self.guest(), "endless"], stdout=subprocess.PIPE))
        self.addCleanup(guest.kill)
        guest.stdout.readline()

        def visit(*tool):
            self.succeeds([harness.HATPIN, "-t", *tool, "-json", "-o", "out", "--pid", guest.pid,
                           "--for", "0.1"], cwd=self.folder)
            return self.read_json()

        self.assertEqual(visit("icount")[0]["images"][0]["name"], str(self.guest()))
        self.assertEqual(len(visit("itrace", "-count", "100")), 100)
        events = visit("calltrace", "-args", "1", "-function", "work")
        self.assertIn(["0x64"], [event.get("arguments") for event in events])
        (report,) = visit("profile")
        functions = {function["name"]: function for function in report["functions"]}
        self.assertEqual(functions["spin"]["inclusive"], functions["spin"]["self"])
        self.assertGreater(functions["work"]["inclusive"], 0.9 * report["instructions"])
        self.assertIsNone(guest.poll())

    def test_standard_output_is_shared(self):
        result = self.run_tool("icount -o /dev/stdout", "echo", "ran")
        self.assertRegex(result.stdout, r"^ran\n[\d,]+ instructions in echo")

    def test_names_stay_text(self):
        result = self.run_tool("profile -json -o out -flame svg -folded folded", self.guest(),
                               "names", "\"\n\u00e9")
        (report,) = self.read_json()
        self.assertEqual(report["command"][2], "\"\\x0a\u00e9")
        self.assertIn(ODD_NAME, [function["name"] for function in report["functions"]])
        titles = ElementTree.parse(self.folder / "svg").findall(".//{*}title")
        self.assertIn(ODD_NAME, [title.text.split("\n")[0] for title in titles])
        self.assertIn(f";main;{ODD_NAME.replace(';', ':')};spin ",
                      (self.folder / "folded").read_text())
        for tool in "profile -top 0", "calltrace", "itrace -function <*":
            result = self.run_tool(tool, self.guest(), "names")
            self.assertIn(ODD_NAME, result.stderr)
            self.assertNotIn("\33", result.stderr)

    def test_colour_is_for_terminals(self):
        for environment, coloured in ({}, True), ({"NO_COLOR": "1"}, False):
            screen, terminal = pty.openpty()
            self.addCleanup(os.close, screen)
            self.addCleanup(os.close, terminal)
            subprocess.run(scenes.command("icount", "/bin/true"), stderr=terminal, env=environment,
                           check=True, timeout=harness.TIMEOUT)
            self.assertEqual(b"\33[" in os.read(screen, 4096), coloured)

    def test_a_filter_that_matches_nothing_says_so(self):
        for tool in "mix", "itrace", "calltrace":
            self.assertIn("no code matched", self.run_tool(f"{tool} -function nil", "true").stderr)

    def test_a_program_that_only_starts_the_next_draws_no_advice(self):
        for tool in "mix -function spin", "coverage -image counted", "peek -at spin":
            result = self.run_tool(tool, "env", self.guest(), "calls", options=["-follow_execv"])
            self.assertNotIn("hatpin:", result.stderr)
