"""The snippets that sequences of either word size are made of. Target.spell explains xax and W."""

import itertools
import random as random_module

import instructions
from operands import CONDITIONS, DATA_BYTES, PAGE, Operands

ARENA_BYTES = DATA_BYTES + 2 * PAGE
MAX_DEPTH = 3
# Makes the data and the stack inaccessible. The handler opens each page at its first fault.
GUARDS = {
    64: ("mov eax, 10", "lea rdi, [rip + arena]", f"mov esi, {ARENA_BYTES}", "mov edx, 0",
         "syscall"),
    32: ("mov eax, 125", "lea ebx, [arena]", f"mov ecx, {ARENA_BYTES}", "mov edx, 0", "int 0x80"),
}
TRAPS = ("ud2", "int3", "hlt", "mov {rw}, [8]", "b:add {r}, [8]", "push xword ptr [16]",
         "(call|jmp) xword ptr [24]", "movaps {x}, [rip + arena + 1]", "mov {rw}, fs:[0x1000000]",
         "b:(div|idiv) {rm}", "b:(div|idiv) {rm}")


class Generator:
    def __init__(self, seed, target):
        self.random = random = random_module.Random(seed)
        self.operands = Operands(random, target)
        self.target = target
        self.expand = self.operands.expand
        self.labels = (f".L{seed:x}_{number}" for number in itertools.count())
        self.depth = 0
        # Each sequence has its own mix, as some bugs need many instructions of one kind.
        weights, self.families = zip(*instructions.available(target.bits))
        self.family_weights = [weight * random.choice([0.1, 1, 1, 4]) for weight in weights]
        shapes = self.weights()
        self.shapes = list(shapes)
        self.shape_weights = [weight * random.choice([0.2, 1, 1, 2]) for weight in shapes.values()]

    def weights(self):
        return {self.plain: 60, self.flags_to_memory: 3, self.stack: 5, self.string: 3,
                self.table_or_bit_string: 1, self.branch: 7, self.loop: 2, self.call: 4,
                self.indirect: 3, self.switch: 1, self.odd_return: 2, self.trap: 0.7,
                self.guard: 1, self.patch: 2 * self.target.is_writable}

    def body(self, longest=5):
        self.depth += 1
        count = self.random.randint(1, longest)
        shapes = (self.random.choices(self.shapes, self.shape_weights, k=count)
                  if self.depth <= MAX_DEPTH else [self.plain])
        snippets = [tuple(self.target.spell(part) if isinstance(part, str) else part
                          for part in shape()) for shape in shapes]
        self.depth -= 1
        return snippets

    def sometimes(self, lines, chance=0.15):
        return lines if self.random.random() < chance else ()

    def plain(self):
        (patterns,) = self.random.choices(self.families, self.family_weights)
        return self.expand(self.random.choice(patterns))

    def flags_to_memory(self):
        return ["pushf", *self.expand("pop {rmw}")]

    def stack(self):
        push, pop = self.random.choice([
            ("push ({rmw}|{i8}|xsp)", "pop {rmw}"), ("push {rw}", "pop {rw}"),
            ("push {r16}", "pop {r16}"), ("pushf", "popf"), ("pushfw", "popfw"),
            ("lea xsp, [xsp - 40]", "add xsp, 40"), ("push (0|0x8d5|0x441|0x84)", "popf")])
        if self.random.random() < 0.1:
            return ["enter 16, 0", "push xbp", self.body(), "pop xbp", "leave"]
        return [*self.expand(push), self.body(), *self.expand(pop)]

    def string(self):
        source, destination = (self.random.randrange(1, 4) * PAGE + self.random.randint(-40, 40)
                               for _ in range(2))
        sizes = "(b|w|d|q)" if self.target.bits == 64 else "(b|w|d)"
        return [f"lea xsi, [rip + arena + {source}]", f"lea xdi, [rip + arena + {destination}]",
                *self.expand("mov ecx, (0|1|2|5|19)"),
                *self.expand("((rep |)(movs|stos|lods)|(repe |repne |)(cmps|scas))" + sizes)]

    def table_or_bit_string(self):
        if self.random.random() < 0.3:
            return ["lea xbx, [rip + arena + 100]", "xlatb"]
        offset = self.operands.register()
        return [f"mov {offset}, {self.random.randint(-3000, 3000)}",
                *self.expand(f"(bt|bts|btr|lock btc) (fs:[8]|[rip + arena + {PAGE}]), {offset}")]

    def branch(self):
        otherwise, end = next(self.labels), next(self.labels)
        if self.random.random() < 0.1:
            hop = next(self.labels)  # these reach only 127 bytes
            other_size = "jrcxz" if self.target.bits == 64 else "jcxz|addr16 loop"
            test = [*self.expand(f"({other_size}|jecxz|loop|loope|loopne) {hop}"),
                    f"jmp {otherwise}", f"{hop}:"]
        else:
            test = [f"j{self.random.choice(CONDITIONS)} {otherwise}"]
        if self.random.random() < 0.6:
            return [*test, self.body(), f"{otherwise}:"]
        return [*test, self.body(), f"jmp {end}", f"{otherwise}:", self.body(), f"{end}:"]

    def loop(self):
        top, hop, end = (next(self.labels) for _ in range(3))
        count = self.random.randint(2, 6)
        if self.random.random() < 0.5:
            return [f"push {count}", f"{top}:", self.body(8), "dec xword ptr [xsp]", f"jnz {top}",
                    "lea xsp, [xsp + W]"]
        # This form keeps the flags live around the loop.
        return [f"mov ecx, {count}", f"{top}:", "push xcx", self.body(8), "pop xcx", f"loop {hop}",
                f"jmp {end}", f"{hop}:", f"jmp {top}", f"{end}:"]

    def call(self):
        routine, end = next(self.labels), next(self.labels)
        push, ret = self.random.choice([((), "ret"), ((), "ret"), (("push xax",), "ret W")])
        call = [*push, f"call {routine}"]
        return [*call, *self.sometimes([self.body(), *call], 0.5), f"jmp {end}", f"{routine}:",
                self.body(), ret, f"{end}:"]

    def indirect(self):
        target, end = next(self.labels), next(self.labels)
        operation = self.random.choice(["jmp", "call"])
        operand = self.operands.register()
        lines = [f"lea {operand}, [rip + {target}]"]
        if self.random.random() < 0.6:
            offset = self.random.randrange(DATA_BYTES // 8) * 8
            setup, address = self.operands.address(offset)
            lines += [f"mov [rip + arena + {offset}], {operand}",
                      *self.sometimes(self.guard()), *setup]
            operand = f"xword ptr {address}"
        return [*lines, f"{operation} {operand}", f"jmp {end}", f"{target}:", self.body(),
                *(["ret"] if operation == "call" else []), f"{end}:"]

    def switch(self):
        table, even, odd = (next(self.labels) for _ in range(3))
        index, base = self.random.sample(self.operands.words, 2)
        return [f"and {index}, 1", f"lea {base}, [rip + {table}]", f"jmp [{base} + W * {index}]",
                f"{table}: .dc.a {even}, {odd}", f"{even}:", self.body(), f"{odd}:"]

    def odd_return(self):
        first, second, register = next(self.labels), next(self.labels), self.operands.register()
        return self.random.choice([
            [f"call {first}", f"{first}:", f"pop {register}"],
            [f"lea {register}, [rip + {first}]", f"push {register}", "ret", f"{first}:"],
            [f"call {first}", "ud2", f"{first}:", f"lea {register}, [rip + {second}]",
             f"mov [xsp], {register}", self.body(), "ret", f"{second}:"],
            [f"call {first}", f"jmp {second}", f"{first}:", "call . + 5", "lea xsp, [xsp + W]",
             "ret", f"{second}:"]])

    def may_fault(self, lines):
        """After a fault in these lines, the handler goes on behind them."""
        end, register = next(self.labels), self.operands.register()
        return [f"lea {register}, [rip + {end}]", f"mov [rip + resume_at], {register}", *lines,
                f"{end}:"]

    def trap(self):
        return self.may_fault([*self.expand(self.random.choice(TRAPS)), self.body(2)])

    def guard(self):
        return GUARDS[self.target.bits]

    def patch(self):
        """Stores into the immediate of an instruction just ahead or, for a loop, just behind."""
        after = next(self.labels)
        store = self.expand(f"(mov|add|xor) [rip + {after} - 4], ({{r8}}|{{r32}})")
        patched = [*self.expand("(mov|add|xor) {r32}, 0x12345678"), f"{after}:"]
        parts = self.random.sample([store, patched], 2)
        return [*parts[0], *self.sometimes([self.body(2)], 0.5), *parts[1]]
