"""The commands of docs/recipes.md run as they are written, and the README's leak report is real."""

import re
import shutil
import subprocess

import harness
import scenes

# What the output of each recipe, or a file that it writes, has to hold, by its comment's start.
EXPECTED = {
    "The busiest": r"%  \S+\.c:\d+ in \w+\n",
    "The source": r"(?m)^ *\d.* char \*copy = strdup",
    "What a running": r"\d  \w*scanf\w*  libc",
    "Whether a change": r"\d instructions in words",
    "Whether a function": r"extension\n.* BASE\n",
    "Fail a build": r"in 2 blocks suppressed",
    "What a growing": ("heap.txt", r"blocks lost\n    malloc\n.*strdup.*\n    add_word"),
    "Each process": ("leaks.*", r"6 bytes in 2 blocks lost"),
    "A report in HTML": r"lines\.+: 100\.0%",
    "A stripped": ("run.drcov", r"BB Table: \d\d+ bbs"),
    "Which files": r'str\(arg0\)="input.txt"',
    "What each call": r'="to be or not to be\\n"',
    "Who calls": r'"not", stack=add_word < read_words < main',
    "Its own calls": r"  -> strdup@plt \(0x",
    "The last instructions": r"0x\w+ _fini: ret\n",
    "Each address": r" W 8 0x\w+ add_word\n",
}


class Recipes(scenes.TestCase):
    def setUp(self):
        self.folder = self.scratch()
        shutil.copy(self.build("words.c", "-O0"), self.folder)
        (self.folder / "input.txt").write_text("to be or not to be\n")

    def run_recipe(self, recipe):
        if "$PID" not in recipe:
            return self.shell(recipe, self.folder)
        feed = ["sh", "-c", "while echo the same words again; do sleep 0.02; done"]
        with subprocess.Popen(feed, stdout=subprocess.PIPE) as feeder, \
                subprocess.Popen([self.folder / "words"], stdin=feeder.stdout) as server:
            try:
                return self.shell(recipe, self.folder, PID=str(server.pid))
            finally:
                server.kill()
                feeder.kill()

    def test_each_recipe(self):
        page = (harness.ROOT / "docs" / "recipes.md").read_text()
        recipes = [recipe for block in re.findall(r"(?s)```sh\n(.*?)```", page)
                   for recipe in block.split("\n\n")]
        self.assertEqual(len(recipes), len(EXPECTED))
        for recipe, (start, expected) in zip(recipes, EXPECTED.items()):
            with self.subTest(start):
                self.assertTrue(recipe.startswith(f"# {start}"), recipe)
                output = self.run_recipe(recipe)
                if isinstance(expected, tuple):
                    files, expected = expected
                    output = "".join(file.read_text("latin-1") for file in self.folder.glob(files))
                self.assertRegex(output, expected)

    def test_the_leak_report_in_the_readme(self):
        def essence(text):
            return re.sub(r"process \d+|/.*/|(?<=strdup) .*|.*reachable\n", "", text)

        page = (harness.ROOT / "README.md").read_text()
        [(command, shown)] = re.findall(r"(?s)\$ build/bin/(hatpin -t leaks .*?)\n(.*?)```", page)
        self.assertEqual(essence(self.shell(command, self.folder)), essence(shown))
