/* The direct encoder and the re-encoder, judged by what Zydis reads back. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "x86/patch.h"
#include "x86/reencode.h"

static _Alignas(64) uint8_t code[256];
static Assembler assembler, *a = &assembler;

static ZydisDisassembledInstruction read_back(const uint8_t *at) {
    ZydisDisassembledInstruction instruction;
    assert_true(ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, (uintptr_t)at, at,
                                                   ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction)));
    return instruction;
}

#define ENCODES(wanted, call)                                                                      \
    do {                                                                                           \
        assembler = assembler_for(code, code + sizeof code);                                       \
        call;                                                                                      \
        ZydisDisassembledInstruction instruction = read_back(code);                                \
        assert_string_equal(instruction.text, wanted);                                             \
        assert_int_equal(instruction.info.length, a->next - code);                                 \
    } while (0)

static void register_forms(void **state) {
    ENCODES("mov r9, rsp", emit_move(a, X86_R9, X86_RSP));
    ENCODES("mov r11d, 0xFFFFFFFF", emit_constant(a, X86_R11, UINT32_MAX));
    ENCODES("mov rcx, 0xFFFFFFFFFFFFFFFE", emit_constant(a, X86_RCX, -2));
    ENCODES("mov r8, 0x1122334455667788", emit_constant(a, X86_R8, 0x1122334455667788));
    ENCODES("movzx r10d, sil", emit_extend(a, X86_R10, X86_RSI, 1));
    ENCODES("movzx eax, r13w", emit_extend(a, X86_RAX, X86_R13, 2));
    ENCODES("mov edi, edi", emit_extend(a, X86_RDI, X86_RDI, 4));
    ENCODES("mov cx, r11w", emit_merge_16(a, X86_RCX, X86_R11));
    ENCODES("xchg r11, rsp", emit_exchange(a, X86_R11, X86_RSP));
    ENCODES("bswap r11", emit_byte_swap(a, X86_R11));
    ENCODES("not r12", emit_not(a, X86_R12));
    ENCODES("push r15", emit_push(a, X86_R15));
    ENCODES("pop rbp", emit_pop(a, X86_RBP));
    ENCODES("push 0x401000", emit_push_constant(a, 0x401000));
    ENCODES("setz dil", emit_set_if(a, IF_EQUAL, X86_RDI));
    ENCODES("rdgsbase r10", emit_read_gs_base(a, X86_R10));
    ENCODES("cmp r14d, 0x05", emit_compare_constant_32(a, X86_R14, 5));
    ENCODES("test r8, r8", emit_test(a, X86_R8));
    ENCODES("imul r9, rcx, 0x03", emit_multiply(a, X86_R9, X86_RCX, 3));
}

static void memory_forms(void **state) {
    Mem at_rsi = mem_at(X86_RSI, 0);
    ENCODES("mov [rsi], dil", emit_store_part(a, at_rsi, X86_RDI, 1));
    ENCODES("mov [rsi], r8w", emit_store_part(a, at_rsi, X86_R8, 2));
    ENCODES("mov word ptr [rsi], 0x07", emit_store_constant(a, at_rsi, 7, 2));
    ENCODES("movzx r9d, byte ptr [rsi]", emit_load_extended(a, X86_R9, at_rsi, 1));
    ENCODES("mov r11w, [rsi]", emit_load_merge_16(a, X86_R11, at_rsi));
    ENCODES("movaps xmm9, [rsi]", emit_load_xmm(a, 9, at_rsi));
    ENCODES("movaps [rsi], xmm1", emit_store_xmm(a, at_rsi, 1));
    ENCODES("add qword ptr [rsi], 0x80", emit_alu_constant(a, ALU_ADD, at_rsi, 128, 8));
    ENCODES("cmp [rsi], bpl", emit_alu(a, ALU_CMP, at_rsi, X86_RBP, 1));
    ENCODES("xchg [rsi], rcx", emit_exchange_memory(a, at_rsi, X86_RCX));
    ENCODES("jmp [rcx*8]", emit_jump_through(a, mem_indexed(X86_NO_REGISTER, X86_RCX, 8)));
    ENCODES("mov fs:[0x0000000000000010], rax", emit_store(a, mem_thread(16), X86_RAX));
}

static void check_address(Mem memory) {
    assembler = assembler_for(code, code + sizeof code);
    emit_load(a, X86_R9, memory);
    Decoded decoded;
    assert_true(ZYAN_SUCCESS(decode_fully(code, a->next - code, 8, &decoded)));
    const ZydisDecodedOperandMem *read = &decoded.operands[1].mem;
    assert_int_equal(decoded.info.length, a->next - code);
    assert_int_equal(gpr_of(read->base), memory.base);
    assert_int_equal(gpr_of(read->index), memory.index);
    assert_int_equal(read->disp.value, memory.displacement);
    assert_true(memory.index == X86_NO_REGISTER || read->scale == memory.scale);
}

static void every_address_form(void **state) {
    static const int64_t displacements[] = {0, -128, 127, 128, INT32_MIN};
    for (int base = -1; base < X86_GPR_COUNT; base++)
        for (int index = -1; index < X86_GPR_COUNT; index++)
            for (size_t i = 0; i < COUNT_OF(displacements) && index != X86_RSP; i++)
                check_address((Mem){displacements[i], base, index, 1 << i % 4, 0, false});
}

static uint64_t target_of_operand(const uint8_t *at) {
    ZydisDisassembledInstruction instruction = read_back(at);
    ZyanU64 target = 0;
    ZydisCalcAbsoluteAddress(&instruction.info, instruction.operands, (uintptr_t)at, &target);
    return target;
}

static void near_data_is_reached_past_an_immediate(void **state) {
    assembler = assembler_for(code, code + sizeof code);
    emit_store_constant(a, mem_absolute((uintptr_t)&assembler), 1, 4);
    assert_int_equal(target_of_operand(code), (uintptr_t)&assembler);
}

static void jumps_are_patched_at_any_alignment(void **state) {
    for (uint8_t *start = code; start < code + 64; start++) {
        assembler = assembler_for(start, code + sizeof code);
        CacheAddress end = emit_jump(a, code).end;
        emit_fixed_jump(a, code + 1);
        assert_int_equal((uintptr_t)(end - JUMP_BYTES) / 32, (uintptr_t)(end - 1) / 32);
        assert_int_equal(target_of_operand(start), (uintptr_t)code);
        for (int over = 0; over < 2; over++) {
            patch_to_nop(end, over);
            assert_int_equal(read_back(start).info.mnemonic, ZYDIS_MNEMONIC_NOP);
            assert_ptr_equal(start + read_back(start).info.length, end + (over ? JUMP_BYTES : 0));
        }
        patch_jump(end, code + 200);
        assert_int_equal(target_of_operand(start), (uintptr_t)code + 200);
        assert_int_equal(target_of_operand(end), (uintptr_t)code + 1);
    }
}

static void change(const char *bytes, Changes changes) {
    uint8_t padded[16] = {0};
    bool cut_short;
    memcpy(padded, bytes, strlen(bytes) + 1);
    reencode(a, shape_of(padded, sizeof padded, 8, &cut_short), padded, changes);
}

static void memory_operands_are_replaced(void **state) {
    Changes at_r13 = {.memory = &(Mem){64, X86_R13, X86_R9, 2, 0, false}};
    ENCODES("lock add dword ptr [r13+r9*2+0x40], 0x05", change("\x64\xf0\x83\x07\x05", at_r13));
    ENCODES("pshufd xmm1, [r13+r9*2+0x40], 0x1B", change("\x66\x0f\x70\x0f\x1b", at_r13));
    ENCODES("vaddps ymm9, ymm2, [r13+r9*2+0x40]", change("\xc5\x6c\x58\x0f", at_r13));
    ENCODES("vaddps zmm1, zmm2, [r13+r9*2+0x40]", change("\x62\xf1\x6c\x48\x58\x4f\x01", at_r13));
    ENCODES("mov rax, [r13+r9*2+0x40]", change("\x64\x48\xa1\x28", at_r13));
}

static void registers_are_renamed(void **state) {
    const uint8_t names[X86_GPR_COUNT] = {
        [X86_RAX] = X86_R10, [X86_RCX] = X86_RSI, [X86_R8] = X86_RBX};
    ENCODES("add r10, rbx", change("\x4c\x01\xc0", (Changes){NULL, names, FIELD_REG | FIELD_RM}));
    ENCODES("setz sil",
            change("\x0f\x94\xc1", (Changes){NULL, names, FIELD_RM | FIELD_BYTE_SIZED}));
    ENCODES("mov r10d, 0x01", change("\xb8\x01", (Changes){NULL, names, FIELD_OPCODE}));
    ENCODES(
        "shlx r10, rbx, rsi",
        change("\xc4\xc2\xf1\xf7\xc0", (Changes){NULL, names, FIELD_REG | FIELD_RM | FIELD_VVVV}));
}

static void running_out_of_room_is_remembered(void **state) {
    memset(code, 0xcc, sizeof code);
    assembler = assembler_for(code, code + 128);
    for (int i = 0; i < 100; i++)
        emit_wide_constant(a, X86_RAX, 0);
    assert_true(assembler.overflowed);
    assert_int_equal(code[128], 0xcc);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(register_forms),
        cmocka_unit_test(memory_forms),
        cmocka_unit_test(every_address_form),
        cmocka_unit_test(near_data_is_reached_past_an_immediate),
        cmocka_unit_test(jumps_are_patched_at_any_alignment),
        cmocka_unit_test(memory_operands_are_replaced),
        cmocka_unit_test(registers_are_renamed),
        cmocka_unit_test(running_out_of_room_is_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
