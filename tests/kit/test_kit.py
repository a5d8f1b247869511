"""Tools build in each way that the kit offers, and then run."""

import os
import shlex
import shutil
from pathlib import Path

import harness

HERE = Path(__file__).parent
PLAIN_TOOL = harness.TESTS / "cli" / "report.c"

STOCK_MAKEFILE = """\
CONFIG_ROOT := {config}
include $(CONFIG_ROOT)/makefile.config
include makefile.rules
include $(TOOLS_ROOT)/Config/makefile.default.rules
"""

OWN_RULES = """\
TEST_TOOL_ROOTS := greeter
TOOL_ROOTS := parts
APP_ROOTS := app
TOOL_CXXFLAGS += -std=c++11 -Werror

$(OBJDIR)main$(OBJ_SUFFIX): plain.c
\t$(CC) $(TOOL_CFLAGS) '-DNUMBER=({ int part(void); part(); })' $(COMP_OBJ)$@ $<

$(OBJDIR)parts$(PINTOOL_SUFFIX): $(OBJDIR)main$(OBJ_SUFFIX) $(OBJDIR)part.o $(CONTROLLERLIB)
\t$(LINKER) $(TOOL_LDFLAGS_NOOPT) $(LINK_EXE)$@ $^ $(TOOL_LPATHS) $(TOOL_LIBS)
"""

IA32_RULES = """\
TEST_TOOL_ROOTS := plain
APP_ROOTS := app
TOOL_CFLAGS += -m32 '-DNUMBER=(int)sizeof(ADDRINT)'
TOOL_LDFLAGS += -m32
"""

SPELT_OUT_MAKEFILE = """\
CRT := $(PIN_ROOT)/intel64/runtime/pincrt
greeter.so: greeter.cpp
\tg++ -c -fPIC -D__PIN__=1 -DTARGET_LINUX -DTARGET_IA32E -I$(PIN_ROOT)/source/include/pin \\
\t  -I$(PIN_ROOT)/source/include/pin/gen -isystem $(PIN_ROOT)/extras/stlport/include \\
\t  -I$(PIN_ROOT)/extras/xed-intel64/include/xed -I$(PIN_ROOT)/source/tools/InstLib $<
\tg++ -shared -Wl,--hash-style=sysv $(CRT)/crtbeginS.o -Wl,-Bsymbolic -o $@ greeter.o \\
\t  -Wl,--version-script=$(PIN_ROOT)/source/include/pin/pintool.ver -L$(CRT) \\
\t  -L$(PIN_ROOT)/intel64/lib -L$(PIN_ROOT)/intel64/lib-ext \\
\t  -L$(PIN_ROOT)/extras/xed-intel64/lib -lpin -lxed $(CRT)/crtendS.o -lpin3dwarf -ldl-dynamic \\
\t  -nostdlib -lstlport-dynamic -lm-dynamic -lc-dynamic -lunwind-dynamic
"""

OLD_MAKEFILE = """\
include $(PIN_ROOT)/source/tools/makefile.gnu.config
old.so: plain.c
\t$(CC) $(COPT) $(OPT) $(PIN_CXXFLAGS) $(OUTOPT)old.o $<
\t$(PIN_LD) $(PIN_LDFLAGS) $(LINK_OUT)$@ old.o $(PIN_LPATHS) $(PIN_LIBS)
"""

CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.18)
project(plain C)
find_package(hatpin 0.1 REQUIRED)
hatpin_add_tool(plain plain.c)
hatpin_add_tool(plain32 IA32 plain.c)
add_custom_target(try hatpin::hatpin -t $<TARGET_FILE:plain> -- true)
"""


class Kit(harness.TestCase):
    def setUp(self):
        self.kit = Path(self.succeeds([harness.HATPIN, "root"]).stdout.rstrip("\n"))
        self.folder = self.scratch()
        shutil.copy(HERE / "greeter.cpp", self.folder)
        shutil.copy(PLAIN_TOOL, self.folder / "plain.c")
        # Under `make test` these would carry the outer make's flags.
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith("MAKE") and name != "PIN_ROOT"}

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def do(self, *command):
        return self.succeeds(command, cwd=self.folder, env=self.environment)

    def make(self, *words):
        return self.do("make", f"PIN_ROOT={self.kit}", *words)

    def assert_reports(self, tool, line, launcher="pin"):
        result = self.do(self.kit / launcher, "-t", tool, "--", "echo", "ran")
        self.assertEqual((result.stdout, result.stderr.splitlines()[-1]), ("ran\n", line))

    def assert_is_for_32_bit(self, tool):
        self.is_refused(harness.under_hatpin("true", tool=self.folder / tool),
                        "is for 32-bit programs", "true is 64-bit", "-t64")

    def test_stock_makefile(self):
        self.write("makefile", STOCK_MAKEFILE.format(config="$(PIN_ROOT)/source/tools/Config"))
        self.write("makefile.rules", OWN_RULES)
        self.write("part.c", "int part(void) { return 12; }\n")
        self.write("app.c", "int main(void) { return 0; }\n")
        self.make()
        for launcher in "pin", "pin.sh", "intel64/bin/pinbin":
            self.assert_reports("obj-intel64/greeter.so", "hello world", launcher)
        self.assert_reports("obj-intel64/parts.so", "number 12")
        self.do("obj-intel64/app.exe")
        self.assertIn("hello world", self.make("test").stderr)
        self.make("clean")
        self.assertFalse((self.folder / "obj-intel64").exists())

        self.assertIn(" -O0 -g ", self.make("DEBUG=1", "OBJDIR=out/", "out/plain.so").stdout)
        self.assert_reports("out/plain.so", "number 1")

    def test_target_ia32(self):
        self.write("makefile", STOCK_MAKEFILE.format(config="$(PIN_ROOT)/source/tools/Config"))
        self.write("makefile.rules", IA32_RULES)
        self.write("app.c", "int main(void) { return sizeof(void *) != 4; }\n")
        self.make("TARGET=ia32")
        self.do("obj-ia32/app.exe")
        self.assertIn("number 4", self.make("TARGET=ia32", "test").stderr)

    def test_makefile_beside_config_needs_no_pin_root(self):
        (self.folder / "Config").symlink_to(self.kit / "source" / "tools" / "Config")
        self.folder = self.folder / "tool"
        self.folder.mkdir()
        self.write("makefile", STOCK_MAKEFILE.format(config="../Config"))
        self.write("makefile.rules", "")
        shutil.copy(PLAIN_TOOL, self.folder)
        self.do("make", "obj-intel64/report.so")
        self.assert_reports("obj-intel64/report.so", "number 1")

    def test_makefile_that_spells_out_the_layout(self):
        self.write("makefile", SPELT_OUT_MAKEFILE)
        self.make()
        self.assert_reports("greeter.so", "hello world")

    def test_old_makefile(self):
        self.write("makefile", OLD_MAKEFILE)
        self.make()
        self.assert_reports("old.so", "number 1")

    def test_pkg_config(self):
        self.environment["PKG_CONFIG_PATH"] = str(harness.BUILD / "lib" / "pkgconfig")
        flags = shlex.split(self.do("pkg-config", "--cflags", "--libs", "hatpin").stdout)
        self.do("cc", "-O2", "-shared", "plain.c", *flags, "-o", "plain.so")
        self.assert_reports("plain.so", "number 1")
        flags = shlex.split(self.do("pkg-config", "--cflags", "--libs", "hatpin-ia32").stdout)
        self.do("cc", "-shared", "plain.c", *flags, "-o", "plain32.so")
        self.assert_is_for_32_bit("plain32.so")

    def test_cmake_package(self):
        self.write("CMakeLists.txt", CMAKE_LISTS)
        self.do("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={harness.BUILD}")
        self.assertIn("number 1", self.do("cmake", "--build", "out", "--target", "try").stderr)
        self.assert_reports("out/plain.so", "number 1")
        self.do("cmake", "--build", "out", "--target", "plain32")
        self.assert_is_for_32_bit("out/plain32.so")
