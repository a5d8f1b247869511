/* Prints the answer to every INS query about one instruction, as a line of JSON. */
#pragma once

#include <hatpin.h>
#include <stdio.h>
#include <string.h>

/* Spelt out in full, so that a search for a name finds its test. */
#define NAMED(function)                                                                            \
    { function, #function }
static const struct {
    BOOL (*holds)(INS);
    const char *name;
} predicates[] = {
    NAMED(INS_IsBranch),
    NAMED(INS_IsCall),
    NAMED(INS_IsRet),
    NAMED(INS_IsControlFlow),
    NAMED(INS_HasFallThrough),
    NAMED(INS_IsDirectBranch),
    NAMED(INS_IsDirectCall),
    NAMED(INS_IsDirectControlFlow),
    NAMED(INS_IsIndirectControlFlow),
    NAMED(INS_IsPcMaterialization),
    NAMED(INS_IsProcedureCall),
    NAMED(INS_IsFarCall),
    NAMED(INS_IsFarJump),
    NAMED(INS_IsFarRet),
    NAMED(INS_IsIRet),
    NAMED(INS_IsDirectFarJump),
    NAMED(INS_IsSyscall),
    NAMED(INS_IsSysenter),
    NAMED(INS_IsSysret),
    NAMED(INS_IsInterrupt),
    NAMED(INS_IsHalt),
    NAMED(INS_IsLea),
    NAMED(INS_IsMov),
    NAMED(INS_IsMovdir64b),
    NAMED(INS_IsNop),
    NAMED(INS_IsRDTSC),
    NAMED(INS_IsSub),
    NAMED(INS_IsXbegin),
    NAMED(INS_IsXchg),
    NAMED(INS_IsXend),
    NAMED(INS_IsMovFullRegRegSame),
    NAMED(INS_IsPrefetch),
    NAMED(INS_IsCacheLineFlush),
    NAMED(INS_IsMaskMov),
    NAMED(INS_IsAmx),
    NAMED(INS_IsAtomicUpdate),
    NAMED(INS_IsStringop),
    NAMED(INS_HasRealRep),
    NAMED(INS_Stutters),
    NAMED(INS_IsPredicated),
    NAMED(INS_LockPrefix),
    NAMED(INS_RepPrefix),
    NAMED(INS_RepnePrefix),
    NAMED(INS_OperandSizePrefix),
    NAMED(INS_AddressSizePrefix),
    NAMED(INS_BranchTakenPrefix),
    NAMED(INS_BranchNotTakenPrefix),
    NAMED(INS_SegmentPrefix),
    NAMED(INS_SegPrefixIsMemoryRead),
    NAMED(INS_SegPrefixIsMemoryWrite),
    NAMED(INS_IsBranchOrCall),
    NAMED(INS_IsDirectBranchOrCall),
    NAMED(INS_IsIndirectBranchOrCall),
    NAMED(INS_HasExplicitMemoryReference),
    NAMED(INS_IsMemoryRead),
    NAMED(INS_HasMemoryRead2),
    NAMED(INS_IsMemoryWrite),
    NAMED(INS_IsStackRead),
    NAMED(INS_IsStackWrite),
    NAMED(INS_IsIpRelRead),
    NAMED(INS_IsIpRelWrite),
    NAMED(INS_IsStandardMemop),
    NAMED(INS_hasKnownMemorySize),
    NAMED(INS_IsVgather),
    NAMED(INS_IsVscatter),
    NAMED(INS_HasMemoryVector),
    NAMED(INS_HasScatteredMemoryAccess),
};

static const struct {
    BOOL (*holds)(INS, UINT32);
    const char *name;
} operand_predicates[] = {
    NAMED(INS_OperandIsReg),          NAMED(INS_OperandIsSegmentReg),
    NAMED(INS_OperandIsMemory),       NAMED(INS_OperandIsAddressGenerator),
    NAMED(INS_OperandIsImmediate),    NAMED(INS_OperandIsBranchDisplacement),
    NAMED(INS_OperandIsImplicit),     NAMED(INS_OperandIsFixedMemop),
    NAMED(INS_OperandRead),           NAMED(INS_OperandWritten),
    NAMED(INS_OperandReadOnly),       NAMED(INS_OperandWrittenOnly),
    NAMED(INS_OperandReadAndWritten), NAMED(INS_OperandHasElements),
};

static const char *name_of(REG reg) {
    return REG_valid(reg) ? REG_StringShort(reg) : "-";
}

static void print_operand_predicates(INS ins, UINT32 n) {
    for (size_t i = 0; i < sizeof operand_predicates / sizeof *operand_predicates; i++)
        if (operand_predicates[i].holds(ins, n))
            printf(" %s", operand_predicates[i].name + strlen("INS_Operand"));
}

static void print_operand(INS ins, UINT32 n) {
    printf("%s\"%s %u/%u=%ux%lu", n ? ", " : "", xed_operand_enum_t2str(INS_OperandNameId(ins, n)),
           INS_OperandWidth(ins, n), INS_OperandSize(ins, n), INS_OperandElementCount(ins, n),
           INS_OperandElementSize(ins, n));
    if (INS_OperandIsReg(ins, n))
        printf(" %s", name_of(INS_OperandReg(ins, n)));
    if (INS_OperandIsImmediate(ins, n))
        printf(" %ld", (long)INS_OperandImmediate(ins, n));
    if (INS_OperandIsMemory(ins, n) || INS_OperandIsAddressGenerator(ins, n))
        printf(" %s:%s,%s,%u,%ld", name_of(INS_OperandMemorySegmentReg(ins, n)),
               name_of(INS_OperandMemoryBaseReg(ins, n)),
               name_of(INS_OperandMemoryIndexReg(ins, n)), INS_OperandMemoryScale(ins, n),
               INS_OperandMemoryDisplacement(ins, n));
    print_operand_predicates(ins, n);
    printf("\"");
}

static void print_list(const char *key, INS ins, UINT32 count, REG (*at)(INS, UINT32)) {
    printf("\"%s\": \"", key);
    for (UINT32 i = 0; i < count; i++)
        printf("%s%s", i ? " " : "", name_of(at(ins, i)));
    printf("%s\", ", REG_valid(at(ins, count)) ? " and more" : "");
}

static void print_matching(const char *key, INS ins, BOOL (*matches)(INS, REG)) {
    static const REG asked[] = {REG_RAX, REG_EAX, REG_AL, REG_RBX, REG_RSP, REG_RFLAGS};
    printf("\"%s\": \"", key);
    for (size_t i = 0, found = 0; i < sizeof asked / sizeof *asked; i++)
        if (matches(ins, asked[i]))
            printf("%s%s", found++ ? " " : "", name_of(asked[i]));
    printf("\", ");
}

static void print_registers(INS ins) {
    print_list("reads", ins, INS_MaxNumRRegs(ins), INS_RegR);
    print_list("writes", ins, INS_MaxNumWRegs(ins), INS_RegW);
    print_matching("r", ins, INS_RegRContain);
    print_matching("w", ins, INS_RegWContain);
    print_matching("full_r", ins, INS_FullRegRContain);
    print_matching("full_w", ins, INS_FullRegWContain);
    print_matching("implicit", ins, INS_RegIsImplicit);
    printf("\"mask\": \"%s\", \"counter\": \"%s\", \"segment\": \"%s\", ",
           name_of(INS_MaskRegister(ins)), name_of(INS_RepCountRegister(ins)),
           name_of(INS_SegmentRegPrefix(ins)));
}

static void print_memory(INS ins) {
    printf("\"accesses\": \"");
    for (UINT32 n = 0; n < INS_MemoryOperandCount(ins); n++)
        printf("%s%s%s%lu=%ux%lu@%u", n ? " " : "", INS_MemoryOperandIsRead(ins, n) ? "r" : "",
               INS_MemoryOperandIsWritten(ins, n) ? "w" : "", INS_MemoryOperandSize(ins, n),
               INS_MemoryOperandElementCount(ins, n), INS_MemoryOperandElementSize(ins, n),
               INS_MemoryOperandIndexToOperandIndex(ins, n));
    printf("\", \"sizes\": [%lu, %lu], \"first_address\": \"%s,%s,%u,%ld/%u\", ",
           INS_MemoryReadSize(ins), INS_MemoryWriteSize(ins), name_of(INS_MemoryBaseReg(ins)),
           name_of(INS_MemoryIndexReg(ins)), INS_MemoryScale(ins), INS_MemoryDisplacement(ins),
           INS_EffectiveAddressWidth(ins));
}

static void print_texts(INS ins) {
    PIN_SetSyntaxATT();
    printf("\"att\": \"%s\", ", INS_Disassemble(ins));
    PIN_SetSyntaxXED();
    printf("\"xed\": \"%s\", ", INS_Disassemble(ins));
    PIN_SetSyntaxIntel();
    printf("\"text\": \"%s\", \"class\": \"%s %s %s %s %s\", ", INS_Disassemble(ins),
           INS_Mnemonic(ins), OPCODE_StringShort(INS_Opcode(ins)),
           xed_iclass_enum_t2str(xed_decoded_inst_get_iclass(INS_XedDec(ins))),
           CATEGORY_StringShort(INS_Category(ins)), EXTENSION_StringShort(INS_Extension(ins)));
}

static void describe(INS ins) {
    printf("{\"address\": %lu, \"size\": %lu, \"next\": %lu, \"predicate\": %d, \"standard\": %d, ",
           INS_Address(ins), INS_Size(ins), INS_NextAddress(ins), INS_GetPredicate(ins),
           INS_SyscallStd(ins));
    if (INS_IsDirectControlFlow(ins))
        printf("\"targets\": [%lu, %lu], ", INS_DirectControlFlowTargetAddress(ins),
               INS_DirectBranchOrCallTargetAddress(ins));
    print_texts(ins);
    print_registers(ins);
    print_memory(ins);
    printf("\"operands\": [");
    for (UINT32 n = 0; n < INS_OperandCount(ins); n++)
        print_operand(ins, n);
    printf("], \"missing_operand\": \"");
    print_operand_predicates(ins, INS_OperandCount(ins));
    printf("%s\", \"is\": \"",
           INS_MemoryOperandIsRead(ins, INS_MemoryOperandCount(ins)) ? "r" : "");
    for (size_t i = 0; i < sizeof predicates / sizeof *predicates; i++)
        if (predicates[i].holds(ins))
            printf(" %s", predicates[i].name + strlen("INS_"));
    printf("\"}\n");
}
