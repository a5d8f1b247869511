"""Each tool gives a whole report, whatever the program does, in either word size."""

import signal

import scenes


class EveryTool(scenes.TestCase):
    def each(self, flags, *scene, status=0):
        """Runs a scene under each tool, and gives what that wrote."""
        for tool in scenes.EVERY_TOOL:
            result = self.run_tool(tool, self.guest(*flags), *scene, status=status)
            self.assertRegex(result.stderr, "^(.* chdir was never reached .*\n)?$")
            self.assertTrue(self.read_json(), tool)
            yield tool.split()[0]

    def test_threads_of_a_stripped_program(self):
        for name in self.each(["-s"], "threads", 1):
            threads = {event.get("thread") for event in self.read_json()}
            if name.endswith("trace"):
                self.assertEqual(len(threads), 4, name)

    def test_a_child_has_a_report_of_its_own(self):
        for name in self.each([], "forks"):
            pid = int(self.child_file().split(".")[1])
            owners = [{each.get("pid") or each["thread"] for each in self.read_json(file)}
                      for file in (self.child_file(), "out")]
            self.assertEqual((owners[0], pid in owners[1]), ({pid}, False), name)

    def test_crashes(self):
        for scene, number in ("crash", signal.SIGSEGV), ("abort", signal.SIGABRT):
            self.assertEqual(len(list(self.each([], scene, status=-number))), 9)

    def test_a_full_disk_and_a_missing_folder(self):
        for tool in (tool.replace(" -at chdir", "") for tool in scenes.EVERY_TOOL):
            self.is_refused(scenes.command(tool.replace(" out", " /dev/full"), self.guest()),
                            "/dev/full", "No space left")
            self.is_refused(scenes.command(tool.replace(" out", " no/out"), self.guest(), "crash"),
                            "no/out")
        for tool in "profile -flame", "profile -folded", "coverage -o", "coverage -lcov":
            self.is_refused(scenes.command(f"{tool} /dev/full", self.guest()), "No space left")


class EveryTool32(EveryTool):
    bits = 32
