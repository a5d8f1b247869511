"""Patterns for the straight-line instructions of random sequences, by family.

Patterns are separated by semicolons. (a|b) is a choice, and {name} an operand:

    r8 r16 r32 r64   a general register, never rsp        r     one of the pattern's own width
    m8 ... m512      memory of that many bits             m     memory of the pattern's own width
    rm8 ... rm64     either                               rm    either
    rw mw rmw        of the program's word size
    h l e            ah-dh, al-dl, and eax-edi without esp, which need no REX prefix
    x y z mm st k    vector, MMX, x87 and mask registers  xm ym zm  a register, or aligned memory
    ex ey            any xmm or ymm that EVEX can name    mask maskz  a mask, which may zero
    i8 i             immediates                           cc    a condition
    a                memory with no size

The pattern's own width is 16, 32 or 64; also 8 after a leading "b:", and not 16 after "d:".
It is never wider than the program's word.
"""

import functools
from pathlib import Path

ARITHMETIC = "(add|adc|sub|sbb|and|or|xor)"
SHIFT = "(shl|shr|sar|rol|ror|rcl|rcr)"
PACKED = ("(padd(b|w|d|q)|psub(b|d)|pmullw|pmuludq|pand|pandn|por|pxor|pcmpeqb|pcmpgtd|punpcklbw"
          "|packuswb|psadbw|psllq|pminub)")
FLOAT = "(add|sub|mul|div|min|max)"

# name: (weight, the flag in /proc/cpuinfo that it needs, patterns). A name that starts with a word
# size is for that size alone.
FAMILIES = {
    "integer": (30, "lm", f"""
        b:{ARITHMETIC} {{r}}, {{rm}}; b:{ARITHMETIC} {{rm}}, ({{r}}|{{i}});
        b:(cmp|test) {{rm}}, ({{r}}|{{i}}); b:(inc|dec|neg|not|mul|imul) {{rm}};
        b:mov {{r}}, {{rm}}; b:mov {{rm}}, ({{r}}|{{i}}); d:mov {{r}}, ({{r}}|{{i}});
        imul {{r}}, {{rm}}(|, {{i}}); (movzx|movsx) {{r}}, {{rm8}}; d:(movzx|movsx) {{r}}, {{rm16}};
        b:(xchg|xadd|cmpxchg) {{r}}, {{r}}; d:bswap {{r}};
        (cbw|cwde|cwd|cdq); (bsf|bsr) {{r}}, {{rm}}; lea {{r}}, {{a}};
        lea {{r}}, [{{rw}} + {{rw}} * (1|2|4|8) + {{i8}}]; lea {{r}}, [{{r32}} + {{r32}}];
        (bt|bts|btr|btc) {{r}}, {{r}}; (bt|bts|btr|btc) {{rm}}, {{i8}};
        (xor|sub|sbb) (eax, eax|xcx, xcx|dx, dx|bl, bl|ah, al);
        mov (eax|ecx|edx), (0|1); (nop|pause|endbr64|lfence|mfence|xchg eax, eax);
        (nop dword ptr|prefetcht0) {{a}}; mov {{r32}}, (cs|ss|fs|gs)"""),
    "64-bit integer": (4, "cx16", """
        movsxd {r64}, {rm32}; (cdqe|cqo); (xor|sub|sbb) r11d, r11d; rdsspq {r64};
        lock cmpxchg16b {m128}"""),
    "32-bit integer": (8, "lm", """
        (inc|dec) ({r32}|{r16}); (inc|dec) {r32}; mov (al, {m8}|ax, {m16}|eax, {m32});
        mov ({m8}, al|{m16}, ax|{m32}, eax);
        mov ({r32}|{r16}|{m16}), (cs|ss|ds|es|fs|gs); lea {r}, [(bx + si|bp + di|bx|si) + {i8}];
        lea {r}, [esp + {r32} * 8 + 0x7fffffff]; lea {r}, [{r32} * 4 - 1]; rdsspd {r32};
        (mov|add|cmp) {rm32}, esp; (lar|lsl) {r32}, {e}; ver(r|w) {rm16}"""),
    "32-bit legacy": (2, "lm", """
        (daa|das|aaa|aas|aam|aad|aam 7|aad 16|.byte 0xd6); arpl {rm16}, {r16}"""),
    "flags": (14, "lahf_lm", """
        set{cc} {rm8}; cmov{cc} {r}, {rm}; b:(adc|sbb) {r}, (0|{r}); (lahf|sahf|cmc|clc|stc);
        (cld|std)"""),
    "shifts": (8, "lm", f"""
        b:{SHIFT} {{rm}}, (1|cl); b:{SHIFT} {{r}}, (0|2|7|8|17|32|33|64);
        d:(shld|shrd) {{rm}}, {{r}}, (cl|0|1|13|32)"""),
    "high bytes": (5, "lm", f"""
        (mov|xchg|cmp|{ARITHMETIC}) ({{h}}, {{l}}|{{l}}, {{h}}|{{h}}, {{h}});
        (mov|xchg|{ARITHMETIC}) ({{h}}, {{m8}}|{{m8}}, {{h}}); (cmpxchg|xadd) {{m8}}, {{h}};
        (movzx|movsx) {{e}}, {{h}}; set{{cc}} {{h}}; {SHIFT} {{h}}, cl; (mul|inc|neg) {{h}}"""),
    "locked": (4, "cx16", f"""
        b:lock {ARITHMETIC} {{m}}, ({{r}}|{{i}}); b:lock (xadd|cmpxchg) {{m}}, {{r}};
        b:lock (inc|dec|neg|not) {{m}}; b:xchg {{m}}, {{r}}; lock (bts|btr) {{m}}, {{i8}};
        lock cmpxchg8b {{m64}}"""),
    "SSE2": (8, "sse2", f"""
        {PACKED} {{x}}, {{xm}}; {FLOAT}(ps|pd) {{x}}, {{xm}};
        ({FLOAT}|sqrt)sd {{x}}, ({{x}}|{{m64}});
        (movaps|movdqu) ({{x}}, {{xm}}|{{xm}}, {{x}}); mov(l|h)ps ({{x}}, {{m64}}|{{m64}}, {{x}});
        movq ({{x}}, {{m64}}|{{m64}}, {{x}}); movd ({{x}}, {{rm32}}|{{rm32}}, {{x}});
        (pshufd|shufps) {{x}}, {{xm}}, {{i8}}; (u|)comisd {{x}}, ({{x}}|{{m64}});
        d:cvtsi2s(s|d) {{x}}, {{rm}}; d:cvt(t|)sd2si {{r}}, {{x}};
        (pmovmskb|movmskps) {{r32}}, {{x}};
        pinsrw {{x}}, {{r32}}, 3; stmxcsr {{m32}}; d:movnti {{m}}, {{r}}"""),
    "SSE4": (3, "sse4_2", """
        (pshufb|pmulld|ptest|pblendvb|pcmpgtq) {x}, {xm}; pcmp(i|e)str(i|m) {x}, {xm}, {i8};
        (roundpd|palignr) {x}, {xm}, {i8}; pextrd {rm32}, {x}, 1; pinsrd {x}, {rm32}, 1;
        crc32 {r32}, ({rm8}|{rm32}); popcnt {r}, {rm}"""),
    "AVX": (4, "avx", f"""
        v{FLOAT}(ps|pd) {{y}}, {{y}}, {{ym}}; v{PACKED} {{x}}, {{x}}, {{xm}};
        vmov(aps|dqu) ({{y}}, {{ym}}|{{ym}}, {{y}}); vzero(upper|upper|all);
        (vptest|vtestps) {{y}}, {{ym}}; vextractf128 {{xm}}, {{y}}, 1;
        vperm2f128 {{y}}, {{y}}, {{ym}}, {{i8}}; vblendvps {{y}}, {{y}}, {{ym}}, {{y}};
        vbroadcastsd {{y}}, {{m64}}; vmovd ({{x}}, {{rm32}}|{{rm32}}, {{x}})"""),
    "64-bit vectors": (2, "avx", """
        (v|)movq ({x}, {rm64}|{rm64}, {x}); pextrq {rm64}, {x}, 1; pinsrq {x}, {rm64}, 1;
        movq ({mm}, {r64}|{r64}, {mm})"""),
    "AVX2": (2, "avx2", """
        vp(addq|xor|shufb|cmpeqb|sllvd|ermd) {y}, {y}, {ym}; vpmovmskb {r32}, {y};
        vpbroadcastb {y}, ({x}|{m8}); vpmaskmovd {y}, {y}, {m256}"""),
    "AVX-512": (6, "avx512bw", f"""
        v{FLOAT}(ps|pd) {{z}}{{maskz}}, {{z}}, {{zm}}; vpadd(b|w|d|q) {{z}}{{maskz}}, {{z}}, {{zm}};
        vpxor(d|q) ({{ex}}{{maskz}}, {{ex}}, {{xm}}|{{ey}}{{maskz}}, {{ey}}, {{ym}});
        vmov(aps|dqu8|dqu64) ({{z}}{{maskz}}, {{zm}}|{{zm}}{{mask}}, {{z}});
        vpaddd {{z}}, {{z}}, {{m32}}{{1to16}}; vpternlogd {{z}}, {{z}}, {{zm}}, {{i8}};
        vpcmp(b|ud) {{k}}{{mask}}, {{z}}, {{zm}}, 1; vpbroadcastd {{z}}{{maskz}}, {{rm32}};
        vextracti32x4 {{xm}}{{mask}}, {{z}}, 3; vpcompressd {{zm}}{{mask}}, {{z}};
        vmovd ({{ex}}, {{rm32}}|{{rm32}}, {{ex}}); d:vcvtusi2sd {{ex}}, {{ex}}, {{rm}};
        kmovd ({{k}}, {{rm32}}|{{rm32}}, {{k}}); kmovq ({{k}}, {{m64}}|{{m64}}, {{k}});
        k(and|xnor|add)(w|q) {{k}}, {{k}}, {{k}}; k(or|)test(w|q) {{k}}, {{k}}"""),
    "FMA": (1, "fma", "vfmadd(132|213|231)pd {y}, {y}, {ym}"),
    "BMI1": (3, "bmi1", """
        d:andn {r}, {r}, {rm}; d:bextr {r}, {rm}, {r}; d:(blsi|blsr|blsmsk) {r}, {rm};
        (tzcnt|lzcnt) {r}, {rm}"""),
    "BMI2": (3, "bmi2", """
        d:(shlx|shrx|sarx|bzhi) {r}, {rm}, {r}; d:(pdep|pext|mulx) {r}, {r}, {rm};
        d:rorx {r}, {rm}, 13"""),
    "ADX": (2, "adx", "d:(adcx|adox) {r}, {rm}"),
    "MOVBE": (1, "movbe", "movbe ({r}, {m}|{m}, {r})"),
    "64-bit segment bases": (1, "fsgsbase", "rd(f|g)sbase ({r64}|{r32})"),
    "x87": (6, "fpu", """
        (fld1|fldpi|fldz|fchs|fabs|fsqrt|frndint|fprem|fxam|ftst|fincstp|fnclex|fninit|fwait);
        (fld|fstp|fst|fadd|fmul|fdiv|fcomp) ({m32}|{m64}); (fld|fstp) {m80};
        (fild|fistp) ({m16}|{m32}|{m64}); (fld|fxch|fstp|ffree) {st};
        (fadd|fsub|fmul|fdiv|fcomi|fucomip) st, {st}; (faddp|fmulp) {st}, st;
        fcmov(b|e|be|u|nb|ne|nbe|nu) st, {st}; fnstsw ax; (fnstsw|fnstcw) {m16}"""),
    "MMX": (1, "mmx", """
        (paddw|pxor|movq) {mm}, ({mm}|{m64}); movd ({mm}, {rm32}|{rm32}, {mm}); emms"""),
}


@functools.cache
def processor_flags():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return set(next(line for line in lines if line.startswith("flags")).split())


@functools.cache
def available(bits):
    """The weight and the patterns of each family that this processor has."""
    return [(weight, [pattern.strip() for pattern in patterns.split(";")])
            for name, (weight, flag, patterns) in FAMILIES.items()
            if flag in processor_flags() and (name.startswith(str(bits)) or "-bit" not in name)]
