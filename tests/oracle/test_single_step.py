"""What tools see equals what ptrace sees when it single-steps the same program natively."""

import itertools
import struct
from collections import namedtuple
from pathlib import Path

import harness
import listing
import stepper

HERE = Path(__file__).resolve().parent
AT_FIXED_PLACE = ("-static", "-fno-pie", "-no-pie")
# The flags of a program, and those of the tool that watches it.
BUILDS = {
    64: {"low": (AT_FIXED_PLACE, ()), "high": (("-static-pie", "-fPIE"), ())},
    32: {"low": (("-m32", *AT_FIXED_PLACE), ()),
         "high": (("-m32", *AT_FIXED_PLACE, "-Wl,-Ttext-segment=0xd0000000"), ("-m32",))},
}
IMAGE_BYTES = 1 << 16

KINDS = ("total", "pc", "registers", "access", "repeat", "branch", "after", "taken", "syscall")
# By the bytes in a word. ptrace gives a 32-bit program's registers under their 64-bit names.
REGISTERS = {8: ("rax rcx rdx rbx rsp", "rbp rsi rdi flags rip", "r8 r9 r10 r11 r12",
                 "r13 r14 r15 fs_base gs_base"),
             4: ("rax rcx rdx rbx rsp", "rbp rsi rdi flags rip", "cs ds gs fs_base gs_base")}
SYSTEM_CALL_REGISTERS = {8: "rip rax rdi r10 r9", 4: "rip rax rbx rsi rbp"}
ANY = None

Step = namedtuple("Step", "instruction previous state following")


def pick(state, names):
    return [state[name] for name in names.split()]


def registers(step, state):
    return [("registers", *pick(state, names)) for names in REGISTERS[step.instruction.word]]


def accesses(step):
    return [("access", step.state["rip"], *access)
            for access in sorted(step.instruction.accesses(step.state))]


def edges(step):
    instruction, previous, state, following = step
    pc = state["rip"]
    if instruction.is_system_call:
        return [("syscall", *pick(state, SYSTEM_CALL_REGISTERS[instruction.word]))]
    events = []
    if instruction.repeats:
        executing = instruction.is_executing(state)
        events.append(("repeat", pc, executing, executing and previous["rip"] != pc))
    elif instruction.mnemonic.startswith("cmov") and instruction.is_executing(state):
        events.append(("pc", pc))
    if instruction.is_taken(state, following):
        return [("branch", pc, True, following["rip"]),
                ("taken", pc, *pick(following, "rip rcx rsp flags"))]
    if instruction.is_branch:
        events.append(("branch", pc, False, instruction.branch_target()))
    return [*events, ("after", pc, *pick(following, "rax rcx rsp flags"))]


def contexts_after(step):
    if step.instruction.is_system_call:
        return []
    # Between the iterations of a rep instruction Pin does not say which address comes next.
    repeating = step.instruction.repeats and step.following["rip"] == step.state["rip"]
    return registers(step, {**step.following, "rip": ANY} if repeating else step.following)


# For each view of record.cpp, the events of one step.
VIEWS = {
    "pcs": lambda step: [("pc", step.state["rip"])],
    "registers": lambda step: registers(step, step.state),
    "contexts": lambda step: registers(step, step.state),
    "contexts_after": contexts_after,
    "accesses": accesses,
    "edges": edges,
}


def steps_of(program, states):
    instructions = listing.disassemble(program, states[0]["rip"])
    states[0]["rsp"] = ANY  # the kernel chooses it at random
    if instructions[states[0]["rip"]].word == 4:
        for state in states:  # the kernel extends the sign of a system call's result
            state["rax"] &= 0xffffffff
    steps = [Step(instructions[state["rip"]], previous, state, following) for
             previous, state, following in zip([{}, *states], states, [*states[1:], {}])]
    for instruction, previous, state, _ in steps:
        # Processors differ on whether a comparison that is still repeating has set the flags.
        if instruction.mnemonic in ("cmps", "scas") and previous["rip"] == state["rip"]:
            state["flags"] = ANY
    return steps


def read_events(path, native_entry):
    """The tool's events, with addresses in the image moved to where the native run had it."""
    (_, entry, *_), *events = struct.iter_unpack("6Q", path.read_bytes())
    image = range(entry - IMAGE_BYTES, entry + IMAGE_BYTES)
    return [(KINDS[kind], *(value + native_entry - entry if value in image else value
                            for value in values)) for kind, *values in events]


def show(event):
    return " ".join([event[0], *("any" if value is ANY else hex(value) for value in event[1:])])


class SingleStep(harness.TestCase):
    def check_program(self, name, bits):
        for placement, (flags, tool_flags) in BUILDS[bits].items():
            tool = harness.build_tool(HERE / "record.cpp", *tool_flags)
            program = harness.build_guest(HERE / "programs" / name, "-nostdlib", *flags)
            native = stepper.single_step(program)
            steps = steps_of(program, native.states)
            for view, inline in itertools.product(["count", "blocks", *VIEWS], "10"):
                with self.subTest(placement=placement, view=view, inline=inline):
                    events = self.record(tool, program, native, view, inline)
                    if view in VIEWS:
                        self.check_events(events, steps, VIEWS[view])
                    else:
                        self.assertEqual(events, [("total", len(steps), 0, 0, 0, 0)])

    def record(self, tool, program, native, view, inline):
        output = self.scratch() / "events"
        result = harness.run(harness.under_hatpin(
            program, options=["-inline", inline], tool=tool,
            tool_options=["-view", view, "-o", output]))
        self.assertEqual((result.status, result.stdout_bytes), (native.status, native.stdout),
                         result)
        return read_events(output, native.states[0]["rip"])

    def check_events(self, events, steps, events_of):
        events = iter(events)
        for number, step in enumerate(steps):
            wanted = events_of(step)
            seen = [next(events, ("nothing",)) for _ in wanted]
            if events_of is accesses:
                seen.sort()  # objdump does not give Pin's order of operands
            for native, tool in zip(wanted, seen):
                if any(value not in (ANY, other) for value, other in zip(native, tool)):
                    self.fail(f"step {number}, {step.state['rip']:#x}: {step.instruction.text}\n"
                              f"ptrace: {show(native)}\ntool:   {show(tool)}")
        self.assertEqual([show(event) for event in events], [])

    def test_control_flow(self):
        self.check_program("flow.S", 64)

    def test_control_flow_of_i386(self):
        self.check_program("flow.S", 32)

    def test_far_control_flow(self):
        self.check_program("far.S", 64)

    def test_string_instructions(self):
        self.check_program("strings.S", 64)

    def test_string_instructions_of_i386(self):
        self.check_program("strings.S", 32)

    def test_memory_operands(self):
        self.check_program("operands.S", 64)

    def test_memory_operands_of_i386(self):
        self.check_program("operands.S", 32)

    def test_system_calls(self):
        self.check_program("syscalls.S", 64)

    def test_system_calls_of_i386(self):
        self.check_program("syscalls.S", 32)

    def test_special_instructions_of_i386(self):
        self.check_program("i386.S", 32)
