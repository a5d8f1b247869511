"""The leaks tool, against Memcheck and against the sizes that the guests lose on purpose.

Its call stacks are also the test of HATPIN_GetFrameRule.
"""

import json
import os
import signal
from pathlib import Path
from xml.etree import ElementTree

import harness
import scenes
from sources import line_of

HERE = Path(__file__).resolve().parent
SOURCE = HERE / "leaking.c"


def command(*program, options=()):
    return harness.under_hatpin(*program, tool="leaks", tool_options=options)


def lost(report):
    return sorted(group["bytes"] for group in report["groups"] if group["kind"] == "lost")


def own_lines(stack, source=SOURCE):
    return [frame["line"] for frame in stack["frames"] if frame["file"] == str(source)]


class Leaks(scenes.TestCase):
    def guest(self, *flags, **keywords):
        return self.build(SOURCE, "-O0", "-w", *flags, **keywords)

    def reports(self, *program, options=(), status=0):
        """Text in the environment could look like a pointer, and so could a constant if the heap
        were at a low address."""
        result = harness.run(command(*program, options=["-json", *options]),
                             env={"PATH": os.defpath})
        self.assertEqual(result.status, status, result)
        return [json.loads(line) for line in result.stderr.splitlines()]

    def report(self, *program, **keywords):
        [report] = self.reports(*program, **keywords)
        return report

    def test_same_blocks_and_stacks_as_memcheck(self):
        """Memcheck runs no i386 program without that loader's symbols, but the sizes are alike."""
        xml = self.scratch() / "memcheck.xml"
        self.succeeds(["valgrind", "--leak-check=full", "--xml=yes", f"--xml-file={xml}",
                       "--read-inline-info=no", harness.build_guest(SOURCE, "-m64", "-O0", "-w"),
                       "kinds"])
        expected = [
            (int(error.findtext("xwhat/leakedbytes")), int(error.findtext("xwhat/leakedblocks")),
             [int(frame.findtext("line")) for frame in error.iter("frame")
              if frame.findtext("file") == SOURCE.name])
            for error in ElementTree.parse(xml).iter("error")
            if error.findtext("kind") == "Leak_DefinitelyLost"]
        report = self.report(self.guest(), "kinds")
        self.assertEqual(len(expected), 17)
        self.assertCountEqual([(group["bytes"] + group["bytes_held"], group["blocks"],
                                own_lines(group["stack"])) for group in report["groups"]], expected)
        self.assertEqual(report["indirect"], {"bytes": 201 + 202 + 300, "blocks": 3})
        self.assertEqual(report["interior"], {"bytes": 502, "blocks": 1})
        self.assertEqual(report["reachable"]["bytes"], 500 + 501 + 503 + 505 + 506 + 9 + 507 + 508
                         + 509 + (64 << 20))

    def test_static_and_stripped_programs(self):
        expected = lost(self.report(self.guest(), "kinds"))
        for flag in "-static-pie", "-s":
            self.assertEqual(lost(self.report(self.guest(flag), "kinds")), expected, flag)
        result = self.succeeds(command(self.guest("-static-pie", "-s"), ""))
        self.assertIn("found no malloc", result.stderr)

    def test_new_without_frame_pointers(self):
        for flags in (), ("-static-pie",):
            report = self.report(self.build("leaking_objects.cc", *flags))
            self.assertEqual((lost(report), report["bad_frees"]), ([8, 33, 34, 256], []))
            for group in report["groups"]:
                self.assertEqual([frame["function"] for frame in group["stack"]["frames"][-3:]],
                                 ["shop::lose(int)", "shop::realign(unsigned long)", "main"])

    def test_threads(self):
        for program in self.guest(), self.guest("-static-pie"):
            report = self.report(program, "threads")
            self.assertEqual(report["lost"], {"bytes": 2400, "blocks": 4})
            self.assertEqual(report["bad_frees"], [])

    def test_fork(self):
        self.assertEqual([lost(report) for report in self.reports(self.guest(), "fork")],
                         [[900], []])

    def test_crash(self):
        self.assertEqual(lost(self.report(self.guest(), "crash", status=-signal.SIGSEGV)), [1000])

    def test_unloaded_library_keeps_its_names(self):
        report = self.report(self.guest(), "library", self.guest("-shared", "-fPIC", suffix=".so"))
        [frame] = [group["stack"]["frames"][0] for group in report["groups"]]
        self.assertEqual((frame["function"], frame["line"]),
                         ("from_library", line_of(SOURCE, "in the library")))

    def test_a_library_that_is_loaded_again_keeps_its_group(self):
        report = self.report(self.guest(), "reload", self.guest("-shared", "-fPIC", suffix=".so"))
        self.assertEqual(lost(report), [3 * 800])

    def test_exit_from_a_handler_whose_stack_is_in_main(self):
        report = self.report(self.guest(), "handler")
        self.assertEqual((lost(report), report["reachable"]["bytes"]), ([], 1200))

    def test_realloc_of_null_gives_no_old_pointers(self):
        self.assertEqual(lost(self.report(self.guest(), "reuse")), [1300])

    def test_an_exec_does_not_pass_for_a_clean_run(self):
        self.assertIn("-follow_execv", self.succeeds(command("env", self.guest(), "kinds")).stderr)

    def test_bad_frees(self):
        double, inside, wild = self.report(self.guest(), "frees")["bad_frees"]
        self.assertEqual([(each["kind"], each["count"]) for each in (double, inside, wild)],
                         [("double", 1), ("invalid", 1), ("invalid", 3)])
        self.assertEqual([own_lines(double[key])[0] for key in ("stack", "freed", "allocated")],
                         [line_of(SOURCE, mark) for mark in ("second free", "first free", "(700)")])
        result = harness.run(command(self.guest(), "frees", options=["-error_exitcode", "9"]))
        self.assertEqual((result.status, result.stdout), (9, "survived\n"))
        self.assertIn("at offset 16 in a block of 701 bytes", result.stderr)

    def test_text_report_and_exit_status(self):
        options = ["-error_exitcode", "7", "-depth", "1"]
        result = harness.run(command(self.guest(), "threads", options=options))
        self.assertEqual(result.status, 7)
        self.assertIn("2,400 bytes in 4 blocks lost\n    malloc\n"
                      f"    churn  {SOURCE}:{line_of(SOURCE, '(600)')}\n\n", result.stderr)
        self.succeeds(command(self.guest(), "nothing", options=options))

    def test_suppressions(self):
        file = self.scratch() / "known"
        options = ["-suppressions", file, "-error_exitcode", "7"]
        file.write_bytes(b"\xef\xbb\xbf# ours\r\nhatpin-suppressions 1\r\n\r\n leak : ch*n # why")
        report = self.report(self.guest(), "kinds", options=options, status=7)
        self.assertEqual((report["suppressed"], report["indirect"]["blocks"]),
                         ({"bytes": 603 + 600, "blocks": 5}, 0))
        file.write_text("hatpin-suppressions 1\nleak: leaking.c\nfree: free_badly\n")
        for scene in "kinds", "frees":
            self.report(self.guest(), scene, options=options)
        for text, phrase in ((b"leak: x\n", "known:1: the file must begin"), (b"", "must begin"),
                             (b"hatpin-suppressions 2\n", "version is '2'"),
                             (b"hatpin-suppressions 1\r\nleek: x\r\n", "known:2: 'leek'"),
                             ("hatpin-suppressions 1".encode("utf-16"), "not UTF-8")):
            file.write_bytes(text)
            self.is_refused(command(self.guest(), "", options=options), phrase)
        file.unlink()
        self.is_refused(command(self.guest(), "", options=options), "cannot read")

    def test_bad_numbers(self):
        self.is_refused(command(self.guest(), "", options=["-depth", "0"]), "from 1 to 256")
        self.is_refused(command(self.guest(), "", options=["-error_exitcode", "256"]),
                        "from 0 to 255")

    def test_no_false_leak_in_sqlite(self):
        report = self.report("sqlite3", ":memory:", "create table t(a); create index i on t(a);"
                             "insert into t select value from generate_series(1, 5000);")
        self.assertEqual((report["groups"], report["bad_frees"]), ([], []))


class Leaks32(Leaks):
    bits = 32
