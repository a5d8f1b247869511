"""The snippets that only 32-bit sequences have."""

import instructions
import shapes
from operands import DATA_BYTES, PAGE

CODE, DATA, FS_AREA, GS_AREA = 0x23, 0x2b, 0x63, 0x6b
# The LDT of sequence_runner.c. The first two cover the whole space, as CODE and DATA do.
OTHER_DATA, OTHER_CODE, LIMITED, READ_ONLY, GROWS_DOWN, ABSENT = range(7, 55, 8)
USUAL_SELECTORS = {"ds": DATA, "es": DATA, "ss": DATA, "fs": FS_AREA, "gs": GS_AREA}
REGISTER_NUMBERS = {"eax": 0, "ecx": 1, "edx": 2, "ebx": 3, "ebp": 5, "esi": 6, "edi": 7}

TRAPS = ("into", "int (3|4|5|0x81)", "int1", "aam 0", "bound {r32}, {m64}", "bound {r16}, {m32}",
         "mov dword ptr cs:[arena], 1", "mov {r32}, cs:[arena]", "(mov|add) {r32}, [(bx|bp + si)]",
         "mov eax, [0xfffff000]", "pop dword ptr [16]", "(in al, dx|cli|insb)",
         "(call|jmp) (0|0x2b|0x2f|0x1003):0", "mov (ds|es|ss|fs|gs), [bad_selector]",
         ".byte 0xf0, 0x40", ".byte 0x8e, 0xc8", ".byte 0x0f, 0x01, 0xf8",
         ".byte 0xf3, 0x0f, 0xae, (0xc0|0xc8|0xd0)")
STACK_USES = ("push ({r32}|{r16}|{i8}|esp|ds|dword ptr [arena])", "pop ({r32}|{r16}|{m32})",
              "(pusha|popa|pushf|enter 8, 0)", "call . + 5", "mov {r32}, [esp (+|-) 8]")
SEGMENT_USES = ("b:(mov|add|xchg) (SEGMENT:[OFFSET], {r}|{r}, SEGMENT:[OFFSET])",
                "(movups {x}, xmmword|fld tbyte|fild qword|movq {mm}, qword) ptr SEGMENT:[OFFSET]",
                "(lar|lsl) eax, word ptr SEGMENT:[OFFSET]", "lea {r32}, SEGMENT:[OFFSET]",
                "(prefetcht0|nop dword ptr|cmpxchg8b) SEGMENT:[OFFSET]")

# The map, the implied prefix, the opcode, and whether an immediate follows. Between them they use
# each field for a vector, a mask and a general register, and for nothing.
VEX_OPCODES = ((1, 1, 0xfe, 0), (1, 0, 0x10, 0), (1, 1, 0x6e, 0), (1, 1, 0x7e, 0), (1, 3, 0x2a, 0),
               (1, 3, 0x2d, 0), (1, 1, 0xd7, 0), (1, 1, 0xc4, 1), (3, 1, 0x16, 1), (3, 1, 0x22, 1),
               (3, 1, 0x4a, 1), (2, 1, 0x98, 0), (2, 0, 0xf2, 0), (2, 3, 0xf6, 0), (2, 1, 0xf7, 0),
               (3, 3, 0xf0, 1), (1, 3, 0x92, 0), (1, 3, 0x93, 0), (1, 0, 0x41, 0))
EVEX_OPCODES = (*VEX_OPCODES[:6], (3, 1, 0x16, 1), (3, 1, 0x22, 1), (2, 1, 0x7c, 0),
                (1, 3, 0x7b, 0), (3, 1, 0x1f, 1), (3, 1, 0x25, 1))


def as_bytes(*values):
    return ".byte " + ", ".join(map(hex, values))


class Generator(shapes.Generator):
    def weights(self):
        return {**super().weights(), self.narrow_stack: 5, self.frame: 1, self.own_address: 2,
                self.opcode_82: 1, self.string_with_prefix: 1, self.reload_segment: 1,
                self.far_branch: 0.7, self.narrow_trap: 1, self.stack_at_edge: 0.5,
                self.ignored_bits: 3 * ("avx2" in instructions.processor_flags()),
                self.odd_segment: 2 * self.target.has_odd_segments}

    def narrow_stack(self):
        push, pop = self.random.choice([
            ("push ({rm32}|{i}|dword ptr [esp (+ 4|- 4|)])", "pop ({rm32}|dword ptr [esp - 4])"),
            ("push (word ptr 0x1234|word ptr -2|{rm16}|sp)", "pop ({rm16}|word ptr [esp - 2])"),
            ("push (cs|ss|ds|es|fs|gs)", "pop {rm32}"), ("pushw (cs|ss|fs|gs)", "pop {r16}"),
            (".byte 0xff, (0xf0|0xf4|0xf5)", ".byte 0x8f, (0xc0|0xc5)"),  # the long forms
            ("pusha", "popa"), ("pushaw", "popaw"), ("pusha", "add esp, 32"),
            ("sub esp, 32", "popa"), ("push esp", "pop esp"), ("push esp", ".byte 0x8f, 0xc4"),
            ("(dec esp|lea esp, [esp - 1])", "inc esp")])
        return [*self.expand("d:" + push), *self.sometimes(self.guard()), self.body(),
                *self.sometimes(self.guard()), *self.expand(pop)]

    def frame(self):
        """A nested enter copies pointers from the frame at ebp."""
        return [f"lea ebp, [arena + {PAGE + 4}]", *self.sometimes(self.guard()),
                *self.expand("enter (0|6|40), (0|1|3|33)"), "push ebp", self.body(), "pop ebp",
                *self.sometimes(self.guard()), "leave"]

    def own_address(self):
        thunk, end, register = next(self.labels), next(self.labels), self.operands.register()
        return [f"call {thunk}", *self.sometimes([f"add {register}, 0x12345"], 0.7),
                *self.sometimes([self.body(2), f"call {thunk}"], 0.5), f"jmp {end}", f"{thunk}:",
                f"mov {register}, [esp]", "ret", f"{end}:"]

    def _raw_operand(self, reg):
        """The lines that aim an operand, its prefixes, and the lines from its ModRM byte on."""
        offset = self.random.randrange(PAGE // 64) * 64
        name, number = self.random.choice(list(REGISTER_NUMBERS.items()))
        return self.random.choice([
            ([], [], [as_bytes(0xc0 | reg << 3 | number)]),
            ([], [], [as_bytes(0xc0 | reg << 3 | number)]),
            ([], [], [as_bytes(reg << 3 | 5), f".long arena + {offset}"]),
            ([], [0x65], [as_bytes(reg << 3 | 5), f".long {-offset}"]),
            ([], [0x64, 0x67], [as_bytes(reg << 3 | 6), f".short {offset}"]),
            ([f"mov {name}, {offset}"], [0x64], [as_bytes(0x40 | reg << 3 | number, 0xfe)]),
            ([f"lea {name}, [arena + {PAGE + offset}]"], [],
             [as_bytes(0x44 | reg << 3, 0x20 | number, 1)])])

    def opcode_82(self):
        setup, prefixes, operand = self._raw_operand(self.random.randrange(8))
        return [*setup, as_bytes(*prefixes, 0x82), *operand, as_bytes(self.random.getrandbits(8))]

    def ignored_bits(self):
        """VEX and EVEX with any value in the bits that name more than eight registers, and in W.
        Many of these are invalid."""
        bits, choice = self.random.getrandbits, self.random.choice
        is_evex = "avx512bw" in instructions.processor_flags() and bits(1)
        table, implied, opcode, has_immediate = choice(EVEX_OPCODES if is_evex else VEX_OPCODES)
        source = ~choice([0, 0, 8, choice(list(REGISTER_NUMBERS.values())) | bits(1) << 3]) & 15
        middle = bits(1) << 7 | source << 3 | implied
        if is_evex:
            # V' stays set: AMD ignores it, and the decoder follows Intel, which faults.
            last = choice([0, 0, 0x20, 0x40]) | 8 | choice([0, bits(3)])
            start = [0x62, 0xc0 | bits(2) << 4 | table, middle | 4, last]
        else:
            start = [0xc4, 0xc0 | bits(1) << 5 | table, middle | choice([0, 0, 4])]
        setup, prefixes, operand = self._raw_operand(choice(list(REGISTER_NUMBERS.values())))
        return self.may_fault([*setup, as_bytes(*prefixes, *start, opcode), *operand,
                               *[as_bytes(bits(8))] * has_immediate])

    def string_with_prefix(self):
        offset = self.random.randrange(100, 2 * PAGE - 100)
        return [f"mov esi, {offset}", f"lea edi, [arena + {DATA_BYTES - offset}]", "mov ebx, esi",
                *self.expand("mov ecx, (0|1|3)"), *self.expand(self.random.choice([
                    "(rep |)movs dword ptr es:[edi], dword ptr (fs|gs):[esi]",
                    "(repe |repne |)cmps byte ptr (fs|gs):[esi], byte ptr es:[edi]",
                    "(rep |)lods word ptr (fs|gs):[(si|esi)]",
                    "xlat byte ptr (fs|gs):[(bx|ebx)]"]))]

    def _load_segment(self, segment, selector):
        register, place = self.operands.register(), f"[arena + {PAGE - 4}]"
        return self.random.choice([
            [f"mov {register}, {selector | 0x5a0000}", f"mov {segment}, {register}"],
            [f"push {selector}", f"pop {segment}"],
            [f"mov word ptr ss:{place}, {selector}", f"mov {segment}, ss:{place}"],
            [f"mov word ptr ss:{place} + 4, {selector}", f"l{segment} {register}, ss:{place}"]])

    def reload_segment(self):
        """Loads a segment that leaves the body's operands valid, and then the usual one."""
        segment = self.random.choice(list(USUAL_SELECTORS))
        usual = USUAL_SELECTORS[segment]
        other = self.random.choice([usual, OTHER_DATA]) if usual == DATA else usual
        return [*self._load_segment(segment, other), self.body(3),
                *self._load_segment(segment, usual)]

    def odd_segment(self):
        segment = self.random.choice(["fs", "gs", "es"])
        selector = self.random.choice([0, LIMITED, LIMITED, READ_ONLY, GROWS_DOWN, ABSENT])
        offset = str(self.random.choice([0, PAGE, PAGE]) + self.random.randint(-17, 4))
        setup = []
        if self.random.random() < 0.5:
            setup, offset = [f"mov esi, {offset}"], "esi"
        use = self.random.choice(SEGMENT_USES).replace("SEGMENT", segment)
        return [*self.may_fault([f"mov eax, {selector}", f"mov {segment}, eax", *setup,
                                 *self.expand(use.replace("OFFSET", offset))]),
                *self._load_segment(segment, USUAL_SELECTORS[segment])]

    def far_branch(self):
        target, end = next(self.labels), next(self.labels)
        code, place = self.random.choice([CODE, CODE, OTHER_CODE]), f"[arena + {PAGE - 4}]"
        pointer = [f"mov dword ptr {place}, offset {target}", f"mov word ptr {place} + 4, {code}",
                   *self.sometimes(self.guard())]
        there, back = self.random.choice([
            ([f"call {code}:{target}"], ["retf"]),
            (["push eax", f"call {code}:{target}"], ["retf 4"]),
            ([*pointer, f"call fword ptr {place}"], ["retf"]),
            (["pushf", f"call {code}:{target}"], ["iret"]),
            (["push cs", f"push offset {end}", f"jmp {code}:{target}"], ["retf"]),
            (["push cs", f"push offset {end}", *pointer, f"jmp fword ptr {place}"], ["retf"])])
        return [*there, f"jmp {end}", f"{target}:", self.body(3), *self.sometimes(self.guard()),
                *back, f"{end}:"]

    def narrow_trap(self):
        return self.may_fault([*self.expand(self.random.choice(TRAPS)), self.body(2)])

    def stack_at_edge(self):
        """With the stack pointer at either end of the address space, where nothing is mapped."""
        use = self.expand(self.random.choice([*STACK_USES, "(ret|ret 8|leave)"]))
        return ["mov [kept_stack_pointer], esp",
                *self.may_fault([*use[:-1], *self.expand("mov esp, (0|4|8|32|-4|-32)"),
                                 *(["mov ebp, esp"] if use == ["leave"] else []), use[-1]]),
                "mov esp, [kept_stack_pointer]"]
