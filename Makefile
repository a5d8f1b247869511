# Short names for the usual jobs. CMakeLists.txt describes the build itself.
#
#   make            builds build/bin/hatpin, and installs nothing
#   make demo       counts the instructions of a real program
#   make test       the quick tests; ARGS='PATTERN...' selects some
#   make test-real  real programs under their own checks, which takes much longer
#   make fuzz       each fuzzer for a minute; ARGS=--help lists the choices
#   make lint       formatting and static checks; ARGS='PATH...' selects files
#   make bench      slowdown over native; ARGS=--help lists the choices
#   make install    into PREFIX, /usr/local by default, under DESTDIR if that is set
#   make uninstall  takes it out of there again
#   make package    a .deb in build
#   make clean      removes build
#
# All but make, uninstall and clean first install the Debian packages that they need and lack.

BUILD_PACKAGES := gcc g++ libc6-dev cmake ninja-build python3 libzydis-dev libelf-dev libdw-dev
REAL_PROGRAMS := bzip2 xz-utils perl lua5.4 sqlite3
TEST_PACKAGES := $(BUILD_PACKAGES) $(REAL_PROGRAMS) libcmocka-dev gcc-multilib g++-multilib \
                 musl-tools binutils strace pkg-config zlib1g-dev zstd lcov valgrind \
                 dpkg-dev groff-base bash-completion
WINDOWS_PACKAGES := wine wine64 gcc-mingw-w64-x86-64 g++-mingw-w64-x86-64
REAL_TEST_PACKAGES := $(TEST_PACKAGES) $(WINDOWS_PACKAGES) \
                      afl++ libpython3.11-testsuite default-jdk-headless nodejs \
                      golang-go luajit git redis-server lintian
FUZZ_PACKAGES := $(BUILD_PACKAGES) gcc-multilib clang libclang-rt-14-dev
LINT_PACKAGES := $(TEST_PACKAGES) git clang-format clang-tidy flake8 mypy shellcheck
BENCH_PACKAGES := $(BUILD_PACKAGES) $(REAL_PROGRAMS) $(WINDOWS_PACKAGES) zstd luajit nodejs \
                  libjxl-tools afl++ gcc-multilib

BUILD := cmake --build build --parallel $(shell nproc)

# Through the environment, so that no character in them means anything to the shell.
PREFIX ?= /usr/local
export PREFIX DESTDIR

.PHONY: all demo test test-real fuzz lint bench install uninstall package clean

# A build folder holds full paths, so after a move or a copy it would serve the old checkout.
all:
	$(if $(shell command -v cmake),,$(error cmake is missing; `make demo` installs: $(BUILD_PACKAGES)))
	@test -e build/cmake_install.cmake || cmake -B build $(if $(shell command -v ninja),-G Ninja)
	@test . -ef "$$(sed -n 's/^CMAKE_HOME_DIRECTORY:INTERNAL=//p' build/CMakeCache.txt)" || \
	    { echo "This checkout was built in another place. Run: make clean" >&2; exit 1; }
	@$(BUILD)

# Installing comes before building, even under make -j.
define prepare
@scripts/install-packages $(1)
@$(MAKE) --no-print-directory all
endef

demo:
	$(call prepare,$(BUILD_PACKAGES))
	build/bin/hatpin -t examples/icount.cpp -- ls -l

test:
	$(call prepare,$(TEST_PACKAGES))
	@$(BUILD) --target test_programs
	tests/run.py $(ARGS)

test-real:
	$(call prepare,$(REAL_TEST_PACKAGES))
	tests/run.py --real $(ARGS)

fuzz:
	$(call prepare,$(FUZZ_PACKAGES))
	tests/fuzz/run.py $(ARGS)

lint:
	$(call prepare,$(LINT_PACKAGES))
	scripts/lint.py $(ARGS)

bench:
	$(call prepare,$(BENCH_PACKAGES))
	bench/run.py $(ARGS)
	$(if $(ARGS),,bench/fuzzing.py)
	$(if $(ARGS),,bench/solving.py)
	$(if $(ARGS),,bench/wine.py)
	$(if $(ARGS),,bench/attaching.py)

install:
	$(call prepare,$(BUILD_PACKAGES))
	@packaging/install build "$$DESTDIR" "$$PREFIX"

uninstall:
	@packaging/install --remove "$$DESTDIR" "$$PREFIX"

package:
	$(call prepare,$(BUILD_PACKAGES) dpkg-dev)
	@packaging/deb build build

clean:
	rm -rf build
