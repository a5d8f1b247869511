"""icount, mix and the traces agree with ptrace, and with what the guests' code must come to."""

import collections
import functools
import signal
import struct
import subprocess
import sys
from pathlib import Path

import harness
import scenes
from scenes import spun

sys.path.append(str(harness.TESTS / "oracle"))
import listing  # noqa: E402
import stepper  # noqa: E402

UPDATING = """add adc sub sbb and or xor inc dec neg not shl xchg xadd cmpxchg cmpxchg16b
              bts btr btc""".split()


def counts(rows):
    return {row["name"]: row["instructions"] for row in rows}


def read_binary(data, bits=64):
    """Follows docs/tools.md. Gives the kind, the images, and the records with their threads."""
    magic, version, kind, word_size, record_size = struct.unpack_from("<8s4H", data)
    layout = {1: "<Q", 2: "<QQII"}[kind]
    assert (magic, version, word_size, record_size) == (b"HATPINTR", 1, bits // 8,
                                                        struct.calcsize(layout))
    images, records, at = {}, [], 16
    while at < len(data):
        chunk_type, thread, size = struct.unpack_from("<IIQ", data, at)
        body = data[at + 16:at + 16 + size]
        if chunk_type == 1:
            records += [(thread, *record) for record in struct.iter_unpack(layout, body)]
        else:
            images[body[24:].decode()] = struct.unpack_from("<3Q", body)
        at += 16 + size
    assert at == len(data)
    return kind, images, records


def accesses(instruction, state):
    """The listing gives an operand that is both read and written once, as written."""
    if instruction.repeats and not instruction.is_executing(state):
        return
    for address, size, written in instruction.accesses(state):
        if written and instruction.mnemonic in UPDATING:
            yield state["rip"], address, size, False
        yield state["rip"], address, size, written


@functools.cache
def stepped(name):
    program = harness.build_guest(harness.TESTS / "oracle" / "programs" / name, "-nostdlib",
                                  "-static", "-fno-pie", "-no-pie")
    return program, stepper.single_step(program).states


class AgainstPtrace(scenes.TestCase):
    def stepped_programs(self):
        return [stepped(name) for name in ("flow.S", "strings.S", "operands.S")]

    def test_totals(self):
        for program, states in self.stepped_programs():
            for tool in "icount", "mix", "profile":
                self.assertEqual(self.json_from(tool, program)[0]["instructions"], len(states))

    def test_an_i386_program(self):
        program = harness.build_guest(scenes.HERE / "bare_i386.c", "-m32", "-O0", "-nostdlib",
                                      "-static", "-fPIC", "-no-pie")
        wanted = [state["rip"] for state in stepper.single_step(program).states]
        for tool in "icount", "mix", "profile":
            self.assertEqual(self.json_from(tool, program)[0]["instructions"], len(wanted))
        self.assertEqual([int(event["pc"], 16) for event in self.json_from("itrace", program)],
                         wanted)
        sizes = collections.Counter(event["size"] for event in self.json_from("memtrace", program))
        self.assertEqual((sizes.keys(), sizes[1]), ({1, 4}, 2 * 16))

    def test_opcodes(self):
        for program, states in self.stepped_programs():
            code = listing.disassemble(program, states[0]["rip"])
            wanted = collections.Counter(code[state["rip"]].mnemonic for state in states)
            (report,) = self.json_from("mix", program)
            for name in "lea", "push", "pop", "xor", "cmp", "syscall":
                self.assertEqual(counts(report["opcodes"]).get(name.upper(), 0), wanted[name])
            self.assertEqual(counts(report["categories"])["SYSCALL"], wanted["syscall"])
            self.assertEqual(sum(counts(report["extensions"]).values()), len(states))

    def test_instruction_traces(self):
        for program, states in self.stepped_programs():
            wanted = [state["rip"] for state in states]
            lines = self.run_tool("itrace", program).stderr.splitlines()
            self.assertEqual([int(line.split()[1], 16) for line in lines], wanted)
            self.assertRegex(lines[-1], r"^\d+ 0x\w+ \w+: syscall$")
            events = self.json_from("itrace -skip 20 -count 30", program)
            self.assertEqual([int(event["pc"], 16) for event in events], wanted[20:50])
            self.run_tool("itrace -binary -o out.zst", program)
            kind, images, records = read_binary(
                subprocess.check_output(["zstd", "-dc", self.folder / "out.zst"]))
            self.assertEqual((kind, [pc for _, pc in records]), (1, wanted))
            low, high, offset = images[str(program)]
            self.assertTrue(low < wanted[0] < high and offset == 0)

    def test_memory_traces(self):
        for program, states in self.stepped_programs():
            code = listing.disassemble(program, states[0]["rip"])
            wanted = collections.Counter(access for state in states
                                         for access in accesses(code[state["rip"]], state))
            self.run_tool("memtrace -binary -o out", program)
            records = [record[1:] for record in read_binary((self.folder / "out").read_bytes())[2]]
            seen = collections.Counter(records)
            self.assertEqual([(code[access[0]].mnemonic, access)
                              for access in (seen - wanted) + (wanted - seen)], [])
            lines = map(str.split, self.run_tool("memtrace", program).stderr.splitlines())
            self.assertEqual([(int(pc, 16), int(address, 16), int(size), "RW".index(access))
                              for _, pc, access, size, address, _ in lines], records)
            self.assertEqual([(int(event["pc"], 16), int(event["address"], 16), event["size"],
                               event["access"] == "write")
                              for event in self.json_from("memtrace", program)], records)


class Counts(scenes.TestCase):
    def test_threads_lose_nothing(self):
        rounds = 100_000
        share = 100 * spun(rounds)
        (report,) = self.json_from("icount", self.guest(), "threads", rounds)
        first, *others = counts(report["threads"]).values()
        self.assertEqual([count // share for count in (first, *others)], [2, 1, 1, 1])
        self.assertEqual(first + sum(others), report["instructions"])
        self.assertAlmostEqual(counts(report["images"])[str(self.guest())], 5 * share, delta=3000)
        (report,) = self.json_from("mix -function spin", self.guest(), "threads", rounds)
        self.assertEqual(counts(report["opcodes"]),
                         {"DEC": 500 * rounds, "JNZ": 500 * rounds, "RET_NEAR": 500})

    def test_traces_keep_threads_apart(self):
        self.run_tool("itrace -function spin -binary -o out", self.guest(), "threads", 50)
        records = read_binary((self.folder / "out").read_bytes(), self.bits)[2]
        self.assertEqual(sorted(collections.Counter(thread for thread, _ in records).values()),
                         [100 * spun(50) * times for times in (1, 1, 1, 2)])

    def test_a_child_starts_from_nothing(self):
        (parent,) = self.json_from("mix -function spin", self.guest(), "forks")
        (child,) = self.read_json(self.child_file())
        self.assertEqual((parent["instructions"], child["instructions"]),
                         (spun(1000, 200), spun(30)))
        self.json_from("icount", self.guest(), "forks")
        (child,) = self.read_json(self.child_file())
        self.assertAlmostEqual(counts(child["images"])[str(self.guest())], spun(30), delta=40)
        self.run_tool("itrace -function spin -binary -o out", self.guest(), "forks")
        for name, count in ("out", spun(1000, 200)), (self.child_file(), spun(30)):
            _, images, records = read_binary((self.folder / name).read_bytes(), self.bits)
            self.assertEqual(len(records), count)
            self.assertIn(str(self.guest()), images)

    def test_a_crash_counts_up_to_the_fault(self):
        crash = {"status": -signal.SIGSEGV}
        (report,) = self.json_from("mix -function load", self.guest(), "crash", **crash)
        self.assertEqual(counts(report["opcodes"]), {"NOP": 2, "MOV": 1})
        last = self.json_from("memtrace -image counted", self.guest(), "crash", **crash)[-1]
        self.assertEqual((last["function"], last["address"], last["size"]), ("load", "0x0", 1))

    def test_a_gather_gives_its_active_elements(self):
        if " avx2 " not in Path("/proc/cpuinfo").read_text():
            self.skipTest("the processor lacks AVX2")
        events = self.json_from("memtrace -function gather", self.guest(), "gather")
        addresses = [int(event["address"], 16) for event in events if event["size"] == 4]
        if self.bits == 32:  # its return addresses and its argument are of that size too
            addresses = addresses[-4:-1]
        self.assertEqual([address - addresses[0] for address in addresses], [0, 20, 36])

    def test_a_trace_reaches_up_to_an_exec(self):
        last = self.json_from("itrace -function execve -function __kernel_vsyscall", self.guest(),
                              "exec", "/bin/true")[-1]
        self.assertEqual(last["instruction"], {64: "syscall", 32: "int 0x80"}[self.bits])


class Counts32(Counts):
    bits = 32
