/* XED's enumerations and decoding calls. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <xed-interface.h>

#include "api/ins_handle.h"

#include <cmocka.h>

static xed_decoded_inst_t xedd;

static xed_error_enum_t decode_in(xed_machine_mode_enum_t mode, const char *hex) {
    xed_uint8_t bytes[2 * XED_MAX_INSTRUCTION_BYTES];
    unsigned length = 0;
    while (sscanf(hex + 2 * length, "%2hhx", &bytes[length]) == 1)
        length++;
    xed_decoded_inst_zero(&xedd);
    xed_decoded_inst_set_mode(&xedd, mode, XED_ADDRESS_WIDTH_64b);
    return xed_decode(&xedd, bytes, length);
}

static const xed_decoded_inst_t *decode(const char *hex) {
    assert_int_equal(decode_in(XED_MACHINE_MODE_LONG_64, hex), XED_ERROR_NONE);
    return &xedd;
}

#define EQUAL assert_int_equal
#define SAME_TEXT assert_string_equal

static void enumerations_are_sorted_and_named(void **state) {
    for (xed_iclass_enum_t iclass = XED_ICLASS_AAA + 1; iclass < XED_ICLASS_LAST; iclass++)
        assert_true(strcmp(xed_iclass_enum_t2str(iclass - 1), xed_iclass_enum_t2str(iclass)) < 0);
    EQUAL(XED_ICLASS_JZ - XED_ICLASS_JB, 21); /* tools test this range for a jump */
    EQUAL(str2xed_iclass_enum_t("CALL_NEAR"), XED_ICLASS_CALL_NEAR);
    EQUAL(str2xed_iclass_enum_t("CALL"), XED_ICLASS_INVALID);
    EQUAL(str2xed_category_enum_t("3DNOW"), 1);
    EQUAL(str2xed_extension_enum_t("AVX2"), XED_EXTENSION_AVX2);
    EQUAL(str2xed_reg_enum_t("R9D"), XED_REG_R9D);
    SAME_TEXT(xed_iclass_enum_t2str(XED_ICLASS_LAST + 1), "???");
    SAME_TEXT(xed_attribute_enum_t2str(XED_ATTRIBUTE_REP), "REP");
    SAME_TEXT(xed_syntax_enum_t2str(XED_SYNTAX_ATT), "ATT");
    SAME_TEXT(xed_machine_mode_enum_t2str(XED_MACHINE_MODE_LONG_64), "LONG_64");
    SAME_TEXT(OPCODE_StringShort(XED_ICLASS_XSAVEC), "XSAVEC");
}

static void instructions_get_xeds_classes(void **state) {
    static const char *const cases[][2] = {
        {"01d8", "ADD BINARY BASE I86"},
        {"f00118", "ADD_LOCK BINARY BASE I86"},
        {"f0480fc70f", "CMPXCHG16B_LOCK SEMAPHORE LONGMODE CMPXCHG16B"},
        {"ffd0", "CALL_NEAR CALL BASE I86"},
        {"ff18", "CALL_FAR CALL BASE I86"},
        {"ff28", "JMP_FAR UNCOND_BR BASE I86"},
        {"f3c3", "RET_NEAR RET BASE I86"},
        {"cb", "RET_FAR RET BASE I86"},
        {"a5", "MOVSD STRINGOP BASE I386"},
        {"f3a5", "REP_MOVSD STRINGOP BASE I386"},
        {"f3a6", "REPE_CMPSB STRINGOP BASE I86"},
        {"f2ae", "REPNE_SCASB STRINGOP BASE I86"},
        {"f20f10c1", "MOVSD_XMM DATAXFER SSE2 SSE2"},
        {"f20fc2c100", "CMPSD_XMM SSE SSE2 SSE2"},
        {"660f3a15c000", "PEXTRW_SSE4 SSE SSE4 SSE4"},
        {"660f3a63c100", "PCMPISTRI SSE SSE4 SSE42"},
        {"66480f3a61c100", "PCMPESTRI64 SSE SSE4 SSE42"},
        {"0f20c0", "MOV_CR DATAXFER BASE I86"},
        {"0f21c0", "MOV_DR DATAXFER BASE I86"},
        {"0f0d00", "PREFETCH_EXCLUSIVE PREFETCH 3DNOW_PREFETCH PREFETCH_NOP"},
        {"480f07", "SYSRET64 SYSRET LONGMODE LONGMODE"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[100];
        decode(cases[i][0]);
        snprintf(text, sizeof text, "%s %s %s %s",
                 xed_iclass_enum_t2str(xed_decoded_inst_get_iclass(&xedd)),
                 xed_category_enum_t2str(xed_decoded_inst_get_category(&xedd)),
                 xed_extension_enum_t2str(xed_decoded_inst_get_extension(&xedd)),
                 xed_isa_set_enum_t2str(xed_decoded_inst_get_isa_set(&xedd)));
        SAME_TEXT(text, cases[i][1]);
    }
}

static const char *traits(const char *hex) {
    static char text[200];
    FILE *out = fmemopen(text, sizeof text, "w");
    text[0] = text[1] = '\0';
    xed_attributes_t all = xed_decoded_inst_get_attributes(decode(hex));
    for (xed_attribute_enum_t attribute = 0; attribute < XED_ATTRIBUTE_LAST; attribute++) {
        EQUAL(xed_decoded_inst_get_attribute(&xedd, attribute), all.a1 >> attribute & 1);
        if (all.a1 >> attribute & 1)
            fprintf(out, " %s", xed_attribute_enum_t2str(attribute));
    }
    fputs(xed_classify_sse(&xedd) ? " sse" : "", out);
    fputs(xed_classify_avx(&xedd) ? " avx" : "", out);
    fputs(xed_classify_avx512(&xedd) ? " avx512" : "", out);
    fputs(xed_classify_avx512_maskop(&xedd) ? " maskop" : "", out);
    fputs(xed_decoded_inst_masking(&xedd) ? " masking" : "", out);
    fputs(xed_decoded_inst_merging(&xedd) ? " merging" : "", out);
    fputs(xed_decoded_inst_zeroing(&xedd) ? " zeroing" : "", out);
    fputs(xed_decoded_inst_uses_rflags(&xedd) ? " flags" : "", out);
    fclose(out);
    return text + 1;
}

static void attributes_and_families(void **state) {
    SAME_TEXT(traits("89d8"), "");
    SAME_TEXT(traits("0018"), "BYTEOP LOCKABLE flags");
    SAME_TEXT(traits("8718"), "ATOMIC HLE_ACQ_ABLE HLE_REL_ABLE LOCKED");
    SAME_TEXT(traits("d1e0"), "IMPLICIT_ONE flags");
    SAME_TEXT(traits("53"), "FIXED_BASE0 STACKPUSH0");
    SAME_TEXT(traits("8f00"), "FIXED_BASE1 STACKPOP1");
    SAME_TEXT(traits("ff10"), "FIXED_BASE1 INDIRECT_BRANCH STACKPUSH1");
    SAME_TEXT(traits("cb"), "FAR_XFER FIXED_BASE0 STACKPOP0");
    SAME_TEXT(traits("f3ab"), "FIXED_BASE0 REP flags");
    SAME_TEXT(traits("90"), "NOP");
    SAME_TEXT(traits("f4"), "RING0");
    SAME_TEXT(traits("0f1800"), "NONTEMPORAL PREFETCH");
    SAME_TEXT(traits("0f58c1"), "sse");                   /* addps */
    SAME_TEXT(traits("f20f58c1"), "SIMD_SCALAR sse");     /* addsd */
    SAME_TEXT(traits("f20f2cc1"), "SIMD_SCALAR sse");     /* cvttsd2si */
    SAME_TEXT(traits("660f383dc1"), "sse");               /* pmaxsd */
    SAME_TEXT(traits("c4e271b9c2"), "SIMD_SCALAR avx");   /* vfmadd231ss */
    SAME_TEXT(traits("c4e2712c00"), "MASKOP avx");        /* vmaskmovps */
    SAME_TEXT(traits("c4e26990048b"), "GATHER avx");      /* vpgatherdd */
    SAME_TEXT(traits("c5f892c8"), "KMASK avx512 maskop"); /* kmovw */
    SAME_TEXT(traits("62f1744958c2"), "MASKOP_EVEX avx512 masking merging");
    SAME_TEXT(traits("62f174c958c2"), "MASKOP_EVEX avx512 masking zeroing");
    SAME_TEXT(traits("62f27d49a0048b"), "MASKOP_EVEX SCATTER avx512 masking merging");
}

static void modes_and_errors(void **state) {
    const xed_uint8_t bytes[] = {0x48, 0x89, 0xd8};
    xed_state_t mode;
    xed_tables_init();
    xed_state_init(&mode, XED_MACHINE_MODE_LEGACY_32, XED_ADDRESS_WIDTH_32b, XED_ADDRESS_WIDTH_32b);
    xed_decoded_inst_zero_set_mode(&xedd, &mode);
    EQUAL(xed_decode(&xedd, bytes, sizeof bytes), XED_ERROR_NONE);
    EQUAL(xed_decoded_inst_get_iclass(&xedd), XED_ICLASS_DEC);
    xed_decoded_inst_zero_keep_mode(&xedd);
    assert_false(xed_decoded_inst_valid(&xedd));
    EQUAL(xed_decoded_inst_get_machine_mode_bits(&xedd), 32);

    xed_state_zero(&mode);
    EQUAL(mode.mmode, XED_MACHINE_MODE_INVALID);
    xed_state_set_machine_mode(&mode, XED_MACHINE_MODE_LONG_64);
    xed_state_set_stack_address_width(&mode, XED_ADDRESS_WIDTH_64b);
    EQUAL(mode.stack_addr_width, 8);
    xed_decoded_inst_zero_set_mode(&xedd, &mode);
    EQUAL(xed_ild_decode(&xedd, bytes, sizeof bytes), XED_ERROR_NONE);
    assert_true(xed_decoded_inst_valid(&xedd));
    EQUAL(xed_decoded_inst_get_length(&xedd), 3);
    EQUAL(xed_decoded_inst_get_byte(&xedd, 2), *XED_REINTERPRET_CAST(const xed_uint8_t *, "\xd8"));
    EQUAL(xed_decoded_inst_get_operand_width(&xedd), 64);

    xed_state_init2(&mode, XED_MACHINE_MODE_REAL_16, XED_ADDRESS_WIDTH_16b);
    EQUAL(decode_in(mode.mmode, "90"), XED_ERROR_INVALID_MODE);
    static const char *const errors[][2] = {
        {"4889", "BUFFER_TOO_SHORT"},   {"06", "GENERAL_ERROR"},
        {"f090", "BAD_LOCK_PREFIX"},    {"66c5f877", "BAD_LEGACY_PREFIX"},
        {"48c5f877", "BAD_REX_PREFIX"}, {"66666666666666666666666666666690", "INSTR_TOO_LONG"},
    };
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++) {
        SAME_TEXT(xed_error_enum_t2str(decode_in(XED_MACHINE_MODE_LONG_64, errors[i][0])),
                  errors[i][1]);
        EQUAL(xed_decoded_inst_get_iclass(&xedd), XED_ICLASS_INVALID);
    }
}

/* From a copy of the instruction, which must stand by itself. */
static const char *operand_text(const char *hex, unsigned index) {
    static char text[200];
    xed_decoded_inst_t copy = *decode(hex);
    xed_decoded_inst_zero(&xedd);
    const xed_operand_t *operand = xed_inst_operand(xed_decoded_inst_inst(&copy), index);
    xed_operand_enum_t name = xed_operand_name(operand);
    EQUAL(xed_inst_noperands(xed_decoded_inst_inst(&copy)), xed_decoded_inst_noperands(&copy));
    EQUAL(xed_decoded_inst_operand_length_bits(&copy, index),
          8 * xed_decoded_inst_operand_length(&copy, index));
    snprintf(
        text, sizeof text, "%s %s %s %s %u%u%u%u%u %u=%ux%u %s", xed_operand_enum_t2str(name),
        xed_operand_is_register(name) ? xed_reg_enum_t2str(xed_decoded_inst_get_reg(&copy, name))
                                      : "-",
        xed_operand_visibility_enum_t2str(xed_operand_operand_visibility(operand)),
        xed_operand_action_enum_t2str(xed_operand_rw(operand)), xed_operand_read(operand),
        xed_operand_written(operand), xed_operand_read_only(operand),
        xed_operand_written_only(operand), xed_operand_read_and_written(operand),
        xed_decoded_inst_operand_length_bits(&copy, index),
        xed_decoded_inst_operand_elements(&copy, index),
        xed_decoded_inst_operand_element_size_bits(&copy, index),
        xed_operand_element_type_enum_t2str(xed_decoded_inst_operand_element_type(&copy, index)));
    return text;
}

static void operands(void **state) {
    const char *vaddpd = "c5f55800"; /* ymm0, ymm1, [rax] */
    SAME_TEXT(operand_text(vaddpd, 0), "REG0 YMM0 EXPLICIT W 01010 256=4x64 DOUBLE");
    SAME_TEXT(operand_text(vaddpd, 1), "REG1 YMM1 EXPLICIT R 10100 256=4x64 DOUBLE");
    SAME_TEXT(operand_text(vaddpd, 2), "MEM0 - EXPLICIT R 10100 256=4x64 DOUBLE");
    SAME_TEXT(operand_text(vaddpd, 3), "INVALID - INVALID INVALID 00000 0=0x0 INVALID");
    EQUAL(xed_decoded_inst_vector_length_bits(decode(vaddpd)), 256);
    EQUAL(xed_decoded_inst_noperands(&xedd), 3);
    SAME_TEXT(operand_text("0401", 0), "REG0 AL IMPLICIT RW 11001 8=1x8 INT");
    SAME_TEXT(operand_text("0401", 1), "IMM0 - EXPLICIT R 10100 8=1x8 INT");
    SAME_TEXT(operand_text("0f44c3", 0), "REG0 EAX EXPLICIT CW 01010 32=1x32 INT");
    SAME_TEXT(operand_text("488d03", 1), "AGEN - EXPLICIT R 10100 64=1x64 INT");
    SAME_TEXT(operand_text("a6", 1), "MEM1 - SUPPRESSED R 10100 8=1x8 UINT");
}

static void addresses_and_numbers(void **state) {
    decode("6483448bf8fe"); /* add dword ptr fs:[rbx+rcx*4-8], -2 */
    EQUAL(xed_decoded_inst_number_of_memory_operands(&xedd), 1);
    assert_true(xed_decoded_inst_mem_read(&xedd, 0) && xed_decoded_inst_mem_written(&xedd, 0));
    assert_false(xed_decoded_inst_mem_written_only(&xedd, 0));
    EQUAL(xed_decoded_inst_get_seg_reg(&xedd, 0), XED_REG_FS);
    EQUAL(xed_decoded_inst_get_base_reg(&xedd, 0), XED_REG_RBX);
    EQUAL(xed_decoded_inst_get_index_reg(&xedd, 0), XED_REG_RCX);
    EQUAL(xed_decoded_inst_get_reg(&xedd, XED_OPERAND_INDEX), XED_REG_RCX);
    EQUAL(xed_decoded_inst_get_scale(&xedd, 0), 4);
    EQUAL(xed_decoded_inst_get_memory_displacement(&xedd, 0), -8);
    EQUAL(xed_decoded_inst_get_memory_operand_length(&xedd, 0), 4);
    EQUAL(xed_decoded_inst_get_immediate_width(&xedd), 1);
    assert_true(xed_decoded_inst_get_immediate_is_signed(&xedd));
    EQUAL(xed_decoded_inst_get_signed_immediate(&xedd), -2);
    EQUAL(xed_decoded_inst_get_unsigned_immediate(&xedd), XED_STATIC_CAST(xed_uint8_t, -2));
    EQUAL(xed_decoded_inst_get_branch_displacement_width(&xedd), 0);

    decode("67ff30"); /* push qword ptr [eax] */
    EQUAL(xed_decoded_inst_number_of_memory_operands(&xedd), 2);
    assert_true(xed_decoded_inst_mem_written_only(&xedd, 1));
    EQUAL(xed_decoded_inst_get_memop_address_width(&xedd, 0), 32);
    EQUAL(xed_decoded_inst_get_memop_address_width(&xedd, 1), 64);
    EQUAL(xed_decoded_inst_get_reg(&xedd, XED_OPERAND_BASE1), XED_REG_RSP);
    EQUAL(xed_decoded_inst_get_reg(&xedd, XED_OPERAND_SEG0), XED_REG_INVALID);
    assert_true(xed_operand_is_memory_addressing_register(XED_OPERAND_BASE1));
    assert_false(xed_operand_is_memory_addressing_register(XED_OPERAND_REG0));

    assert_false(xed_decoded_inst_get_immediate_is_signed(decode("48b80100000000000080")));
    EQUAL(xed_decoded_inst_get_immediate_width_bits(&xedd), 64);
    EQUAL(xed_decoded_inst_get_unsigned_immediate(&xedd), 0x8000000000000001);
    EQUAL(xed_decoded_inst_get_branch_displacement(decode("e8f0ffffff")), -16);
    EQUAL(xed_decoded_inst_get_branch_displacement_width(&xedd), 4);
}

static void registers(void **state) {
    EQUAL(xed_get_register_width_bits(XED_REG_R9W), 16);
    EQUAL(xed_get_register_width_bits(XED_REG_CR0), 32);
    EQUAL(xed_get_register_width_bits64(XED_REG_CR0), 64);
    EQUAL(xed_get_largest_enclosing_register(XED_REG_CH), XED_REG_RCX);
    EQUAL(xed_get_largest_enclosing_register(XED_REG_XMM4), XED_REG_ZMM4);
    EQUAL(xed_get_largest_enclosing_register32(XED_REG_CH), XED_REG_ECX);
    SAME_TEXT(xed_reg_class_enum_t2str(xed_reg_class(XED_REG_ESI)), "GPR");
    EQUAL(xed_reg_class(XED_REG_K3), XED_REG_CLASS_MASK);
    EQUAL(xed_gpr_reg_class(XED_REG_BH), XED_REG_CLASS_GPR8);
    EQUAL(xed_gpr_reg_class(XED_REG_YMM0), XED_REG_CLASS_INVALID);
    for (REG reg = REG_RDI; reg <= REG_TILECONFIG; reg++) {
        xed_reg_enum_t xed = INS_XedExactMapFromPinReg(reg);
        EQUAL(INS_XedExactMapToPinReg(xed), reg);
        assert_true(REG_is_mm(reg) || !strcasecmp(xed_reg_enum_t2str(xed), REG_StringShort(reg)));
    }
    EQUAL(INS_XedExactMapToPinReg(XED_REG_STACKPUSH), REG_INVALID_);
    EQUAL(INS_XedExactMapFromPinReg(REG_INST_G0), XED_REG_INVALID);
}

static int find_symbol(xed_uint64_t address, char *symbol, xed_uint32_t size, xed_uint64_t *offset,
                       void *name) {
    *offset = address - 0x1000;
    return snprintf(symbol, size, "%s", (char *)name);
}

/* Only 32-bit code has it, so no guest of the end-to-end tests can. */
static void far_pointer_of_an_ins(void **state) {
    static const uint8_t jump[] = {0xea, 0x11, 0x22, 0x33, 0x44, 0x23, 0x00};
    Arena arena = {0};
    Step step;
    assert_true(step_decode(&step, 0x1000, jump, sizeof jump, 4));
    ins_list_fill(&routine_list,
                  &(Plan){.steps = &step, .step_count = 1, .word_size = 4, .arena = &arena});
    INS ins = ins_at(&routine_list, 0);
    assert_true(INS_IsDirectFarJump(ins) && !INS_IsIndirectControlFlow(ins));
    UINT16 selector;
    UINT32 offset;
    INS_GetFarPointer(ins, &selector, &offset);
    EQUAL(selector, 0x23);
    EQUAL(offset, 0x44332211);
    ins_list_clear(&routine_list);
    arena_free(&arena);
}

static void text(void **state) {
    char line[40];
    decode("e810000000");
    assert_true(xed_format_context(XED_SYNTAX_INTEL, &xedd, line, 40, 0x1000, "main", find_symbol));
    SAME_TEXT(line, "call 0x1015 <main+0x15>");
    assert_false(xed_format_context(XED_SYNTAX_INTEL, &xedd, line, 8, 0x1000, NULL, NULL));
    SAME_TEXT(line, "call 0x");
    EQUAL(decode_in(XED_MACHINE_MODE_LEGACY_32, "9a11223344aabb"), XED_ERROR_NONE);
    assert_true(xed_format_context(XED_SYNTAX_INTEL, &xedd, line, 40, 0, NULL, NULL));
    SAME_TEXT(line, "call far 0x44332211, 0xbbaa");
    EQUAL(decode_in(XED_MACHINE_MODE_LEGACY_32, "368b00"), XED_ERROR_NONE);
    assert_true(xed_format_context(XED_SYNTAX_ATT, &xedd, line, 40, 0, NULL, NULL));
    SAME_TEXT(line, "movl  %ss:(%eax), %eax");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(enumerations_are_sorted_and_named),
        cmocka_unit_test(instructions_get_xeds_classes),
        cmocka_unit_test(attributes_and_families),
        cmocka_unit_test(modes_and_errors),
        cmocka_unit_test(operands),
        cmocka_unit_test(addresses_and_numbers),
        cmocka_unit_test(registers),
        cmocka_unit_test(far_pointer_of_an_ins),
        cmocka_unit_test(text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
