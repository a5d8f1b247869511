"""The README's commands run as they are written, and the links between the pages lead somewhere."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
README = (harness.ROOT / "README.md").read_text()

STOCK_MAKEFILE = """\
CONFIG_ROOT := $(PIN_ROOT)/source/tools/Config
include $(CONFIG_ROOT)/makefile.config
TOOL_ROOTS := icount
include $(TOOLS_ROOT)/Config/makefile.default.rules
"""

# Lets any process of its user attach, whatever Yama's setting.
BUSY = "import ctypes; ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1), 0, 0, 0); " \
       "print(flush=True)\nwhile True: sum(range(999))"


class Readme(harness.TestCase):
    def clone_like_folder(self):
        folder = self.scratch()
        for name in "build", "examples":
            (folder / name).symlink_to(harness.ROOT / name)
        return folder

    def test_make_demo(self):
        self.assertRegex(README, r"```sh\nmake demo .*\nmake test .*\n```")
        recipe = self.succeeds(["make", "--no-print-directory", "--dry-run", "demo"],
                               cwd=harness.ROOT).stdout.splitlines()[-1]
        self.assertRegex(self.shell(recipe, self.clone_like_folder()), r"examples(.|\n)*\d{6}")

    def test_make_in_a_copied_checkout(self):
        folder = self.scratch()
        (folder / "build").mkdir()
        for name in "Makefile", "build/CMakeCache.txt", "build/cmake_install.cmake":
            shutil.copy(harness.ROOT / name, folder / name)
        result = harness.run(["make"], cwd=folder)
        self.assertEqual(result.status, 2, result)
        self.assertIn("make clean", result.stderr)

    def test_commands(self):
        folder = self.clone_like_folder()
        shutil.copy(harness.build_guest(HERE / "challenge.c"), folder / "challenge")
        (folder / "my-pintool").mkdir()
        (folder / "my-pintool" / "makefile").write_text(STOCK_MAKEFILE)
        shutil.copy(harness.ROOT / "examples" / "icount.cpp", folder / "my-pintool")
        commands = re.findall(r"(?s)```sh\n(.*?)```", README)[1].splitlines()
        expected = [r"challenge(.|\n)*\d{6}", r"^$", rf"{7**30}\n(.|\n)*\d{{7}}",
                    r"instructions in python", r"(?m)^needle$", r"obj-intel64/icount.so"]
        self.assertEqual(len(commands), len(expected))
        with subprocess.Popen([sys.executable, "-c", BUSY], stdout=subprocess.PIPE) as busy:
            try:
                busy.stdout.readline()
                for command, pattern in zip(commands, expected):
                    with self.subTest(command):
                        self.assertRegex(self.shell(command, folder, HOME=str(folder),
                                                    PID=str(busy.pid)), pattern)
            finally:
                busy.kill()

    def test_the_profile(self):
        def essence(text):
            return re.sub(r" *[\d,.]+%?", "N", text).splitlines()[:3], len(text.splitlines())

        example = r"(?s)\$ (build/bin/hatpin -t profile .*?)\n(.*?)```"
        [(command, shown)] = re.findall(example, README)
        self.assertEqual(essence(self.shell(command, self.clone_like_folder())), essence(shown))

    def test_links(self):
        def anchors(page):
            return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
                    for title in re.findall(r"(?m)^#+ (.*)", page.read_text())}

        pages = [harness.ROOT / "README.md", *(harness.ROOT / "docs").rglob("*.md")]
        linked = set()
        for page in pages:
            prose = re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text())
            for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(page=page.name, link=f"{name}#{anchor}"):
                    target = (page.parent / name).resolve() if name else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))
                    linked.add(target)
        self.assertEqual(set(pages[1:]) - linked, set())
