"""In real programs the leaks tool finds no bad free, and no more lost blocks than Memcheck does."""

import json
import re
import subprocess

import harness

PYTHON = """
import concurrent.futures, json, sqlite3, zlib
def work(n): return len(zlib.compress(json.dumps(list(range(n))).encode()))
with concurrent.futures.ThreadPoolExecutor(3) as pool: print(sum(pool.map(work, range(300))))
print(sqlite3.connect(":memory:").execute("select 1").fetchall())
"""

SERVER = """
import json, os, sqlite3, threading, zlib
kept, database = {}, sqlite3.connect(":memory:", check_same_thread=False)
database.execute("create table t(a)")
def work(name):
    for n in range(10**9):
        kept[name, n % 500] = [zlib.compress(json.dumps(list(range(n % 900))).encode())] * (n % 300)
        if name == 0: database.execute("insert into t values(?)", (os.urandom(n % 200),))
for name in range(2): threading.Thread(target=work, args=(name,)).start()
print(flush=True)
"""


class NoFalseLeaks(harness.TestCase):
    def lost_blocks(self, *program, **run_options):
        result = self.succeeds(harness.under_hatpin(*program, tool="leaks", tool_options=["-json"]),
                               **run_options)
        self.assertEqual(result.stdout, self.succeeds(program, **run_options).stdout)
        report = json.loads(result.stderr)
        self.assertEqual(report["bad_frees"], [])
        self.assertGreater(report["reachable"]["blocks"], 0)
        return report["lost"]["blocks"] + report["indirect"]["blocks"]

    def check(self, *program, **run_options):
        found = self.lost_blocks(*program, **run_options)
        memcheck = self.succeeds(["valgrind", *program], timeout=300, **run_options).stderr
        counts = re.findall(r"(?:definitely|indirectly) lost: .* in ([\d,]+) blocks", memcheck)
        self.assertLessEqual(found, sum(int(count.replace(",", "")) for count in counts))

    def test_python(self):
        self.assertEqual(self.lost_blocks("/usr/bin/python3", "-c", PYTHON), 0)

    def test_an_attach_to_python(self):
        server = self.enterContext(
            subprocess.Popen(["/usr/bin/python3", "-c", SERVER], stdout=subprocess.PIPE))
        self.addCleanup(server.kill)
        server.stdout.readline()
        for _ in range(5):
            report = json.loads(self.succeeds([harness.HATPIN, "-t", "leaks", "-json", "--pid",
                                               server.pid, "--for", "1"]).stderr)
            self.assertEqual((report["groups"], report["bad_frees"]), ([], []))
        self.assertGreater(report["reachable"]["blocks"], 0)

    def test_git(self):
        folder = self.scratch()
        for number in range(20):
            (folder / f"{number}.txt").write_text(f"line {number}\n" * 100)
        for words in ["init", "-q"], ["add", "."], ["commit", "-qm", "First"]:
            self.succeeds(["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *words],
                          cwd=folder)
        self.assertEqual(self.lost_blocks("git", "status", cwd=folder), 0)
        self.check("git", "log", "-p", cwd=folder)
        self.check("git", "grep", "--threads=3", "line 7", cwd=folder)

    def test_perl_which_does_leak(self):
        self.check("perl", "-e", "my %h = map { $_ => [$_] } 1..1000; print scalar keys %h")
