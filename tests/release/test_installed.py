"""An installation serves an ordinary user, with no checkout and under an awkward path."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import harness

PACKAGING = harness.ROOT / "packaging"
NOBODY = "65534"
# Runs the rest with an empty folder over each of the first two arguments.
HIDE = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'

FILES = {
    "lock.c": '#include <stdio.h>\nint main(void) { char line[99] = ""; fgets(line, 99, stdin);\n'
              'for (int i = 0; i < 3; i++) if (line[i] != "cab"[i]) return puts("no"), 1;\n'
              'return puts("open"), 0; }\n',
    "makefile": "CONFIG_ROOT := $(PIN_ROOT)/source/tools/Config\nTOOL_ROOTS := report\n"
                "include $(CONFIG_ROOT)/makefile.config\n"
                "include $(TOOLS_ROOT)/Config/makefile.default.rules\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.18)\nproject(report C)\n"
                      "find_package(hatpin 0.1 REQUIRED)\nhatpin_add_tool(report report.c)\n",
}


class Installation:
    """The checks for both ways. `install` fills a folder, and gives the prefix within it."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="hatpin-test-")
        cls.addClassCleanup(folder.cleanup)
        cls.top = Path(folder.name).resolve()
        cls.top.chmod(0o755)
        cls.prefix = cls.install(cls.top / "first place").rename(cls.top / "moved hère")
        cls.home = cls.top / "home"
        cls.home.mkdir()
        for name, text in FILES.items():
            (cls.home / name).write_text(text)
        shutil.copy(harness.TESTS / "cli" / "report.c", cls.home)
        cls.as_user = []
        if os.geteuid() == 0:
            os.chown(cls.home, int(NOBODY), int(NOBODY))
            cls.as_user = ["setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"]
        # Where there are no namespaces, test_nothing_leads_outside stands in for hiding.
        unshare = ["unshare", "--mount" if cls.as_user else "-cm", "--keep-caps"]
        hide = [*unshare, "sh", "-c", HIDE, "sh", harness.BUILD, harness.ROOT]
        if harness.run([*hide, "true"]).status == 0:
            cls.as_user = hide + cls.as_user

    def do(self, *command):
        environment = {"PATH": f"{self.prefix}/bin:{os.defpath}", "HOME": str(self.home),
                       "PKG_CONFIG_PATH": f"{self.prefix}/lib/pkgconfig"}
        return self.succeeds([*self.as_user, *command], cwd=self.home, env=environment)

    def assert_is_tool(self, file):
        self.assertIn("number 1", self.do("hatpin", "-t", file, "--", "true").stderr)
        self.assertIn(".note.hatpin", self.do("readelf", "--notes", file).stdout)

    def test_nothing_leads_outside(self):
        for file in self.prefix.rglob("*"):
            if file.is_symlink():
                self.assertTrue(file.resolve(strict=True).is_relative_to(self.prefix), file)
            elif file.is_file() and b"\0" not in (text := file.read_bytes()):
                for place in harness.ROOT / "include", harness.BUILD / "lib", self.top:
                    self.assertNotIn(bytes(place), text, file)

    def test_ready_made_tools(self):
        listing = self.do("hatpin", "tools").stdout
        self.assertEqual(listing, self.succeeds([harness.HATPIN, "tools"]).stdout)
        for line in listing.splitlines():
            self.assertIn("Usage", self.do("hatpin", "-t", line.split()[0], "-help").stdout)
        result = self.do("hatpin", "-follow_execv", "-t", "profile", "--", "env", "echo", "ran")
        self.assertEqual(result.stdout, "ran\n")
        self.assertIn("instructions in echo", result.stderr)

    def test_solve_and_source_tools_on_a_32_bit_program(self):
        self.do("gcc", "-m32", "-w", "lock.c", "-o", "lock")
        result = self.do("hatpin", "solve", "--charset", "a-f", "--success", "open", "--", "./lock")
        self.assertEqual(result.stdout, "cab\n")
        result = self.do("sh", "-c", "echo cab | hatpin -t report.c -- ./lock")
        self.assertEqual((result.stdout, result.stderr.splitlines()[-1]), ("open\n", "number 1"))

    def test_build(self):
        self.do("hatpin", "build", self.prefix / "share/doc/hatpin/examples/imageload.c")
        self.do("hatpin", "-t", "imageload.so", "--", "true")

    def test_pin_root(self):
        self.do("sh", "-c", 'make PIN_ROOT="$(hatpin root)" && "$(hatpin root)"/pin -- true')
        self.assert_is_tool("obj-intel64/report.so")

    def test_pkg_config(self):
        self.do("sh", "-c", 'eval "cc -shared report.c -o configured.so '
                            '$(pkg-config --cflags --libs hatpin)"')
        self.assert_is_tool("configured.so")

    def test_cmake_package(self):
        self.do("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.do("cmake", "--build", "out")
        self.assert_is_tool("out/report.so")


class MakeInstall(Installation, harness.TestCase):
    @classmethod
    def install(cls, folder):
        cls().succeeds([PACKAGING / "install", harness.BUILD, folder, "/opt/it's"])
        return folder / "opt/it's"

    def test_upgrade_and_uninstall_take_only_their_own_files(self):
        prefix = self.scratch() / "a b"
        self.succeeds([PACKAGING / "install", harness.BUILD, "", prefix])
        own = [prefix / "bin/other", prefix / "lib/hatpin/kit/source/tools/mine.cpp"]
        outdated = prefix / "lib/hatpin/lib/hatpin/tools/outdated.so"
        for file in *own, outdated:
            file.touch()
        with open(prefix / "lib/hatpin/installed-files", "a") as listing:
            print(outdated.relative_to(prefix), file=listing)
        self.succeeds([PACKAGING / "install", harness.BUILD, "", prefix])
        self.assertFalse(outdated.exists())
        uninstall = ["make", "-sC", harness.ROOT, "uninstall", f"DESTDIR={prefix.parent}",
                     "PREFIX=/a b"]
        self.succeeds(uninstall, env={"PATH": os.defpath})
        self.assertEqual(sorted(file for file in prefix.rglob("*")
                                if file.is_symlink() or file.is_file()), own)
        self.is_refused(uninstall, "nothing in", status=2, env={"PATH": os.defpath})

    def test_prefix_that_cannot_be_written(self):
        self.is_refused([PACKAGING / "install", harness.BUILD, "", "/dev/null/x"], "cannot write",
                        "sudo", status=1)


class Package(Installation, harness.TestCase):
    @classmethod
    def install(cls, folder):
        cls().succeeds([PACKAGING / "deb", harness.BUILD, cls.top], timeout=300)
        cls.package, = cls.top.glob("hatpin_*_amd64.deb")
        cls().succeeds(["dpkg-deb", "--extract", cls.package, folder])
        return folder / "usr"

    def test_depends_on_each_library_that_is_linked_or_loaded(self):
        depends = self.succeeds(["dpkg-deb", "--field", self.package, "Depends"]).stdout
        libraries = {"libZydis.so.4.0", "libc.so.6"}
        for source in *(harness.ROOT / "src").rglob("*.c"), *(harness.ROOT / "tools").rglob("*.c"):
            libraries.update(re.findall(r'dlopen\("(.*?)"', source.read_text()))
        self.assertIn("libdw.so.1", libraries)
        owners = self.succeeds(["dpkg-query", "--search", *(f"*/x86_64-linux-gnu/{library}"
                                                            for library in libraries)]).stdout
        self.assertLessEqual({*re.findall(r"(?m)^[^:]+(?=:amd64)", owners), "gcc", "g++"},
                             set(re.split("[ ,\n]", depends)))
