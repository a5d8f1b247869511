/* Where an INS lies and where it leads. Nearly every tool asks, so the step alone answers. */
#include "api/ins_handle.h"
#include "base/fail.h"
#include "core/engine.h"
#include "x86/shape.h"

#define FLOW(name) (1u << FLOW_##name)

enum {
    DIRECT_BRANCHES = FLOW(BRANCH) | FLOW(JUMP),
    DIRECT = DIRECT_BRANCHES | FLOW(CALL),
    INDIRECT = FLOW(INDIRECT_JUMP) | FLOW(INDIRECT_CALL) | FLOW(RETURN),
};

static bool flows(const Step *step, unsigned kinds) {
    return kinds >> step->flow & 1;
}

static bool is_far(const Step *step, ZydisMnemonic mnemonic) {
    return step->flow == FLOW_FAR && step->shape->mnemonic == mnemonic;
}

static bool is_far_and_direct(const Step *step) {
    return (is_far(step, ZYDIS_MNEMONIC_JMP) || is_far(step, ZYDIS_MNEMONIC_CALL)) &&
           !step->shape->modrm_offset;
}

static bool is_iret(const Step *step) {
    return is_far(step, ZYDIS_MNEMONIC_IRET) || is_far(step, ZYDIS_MNEMONIC_IRETD) ||
           is_far(step, ZYDIS_MNEMONIC_IRETQ);
}

static bool is_call(const Step *step) {
    return flows(step, FLOW(CALL) | FLOW(INDIRECT_CALL)) || is_far(step, ZYDIS_MNEMONIC_CALL);
}

static bool calls_next_instruction(const Step *step) {
    return step->flow == FLOW_CALL && step->target == step->address + step->length;
}

static GuestAddress direct_target(const Step *step, const char *call) {
    TOOL_CHECK(
        flows(step, DIRECT),
        "%s: the instruction at %#lx has no fixed target; test INS_IsDirectControlFlow first", call,
        step->address);
    return step->target;
}

static SYSCALL_STANDARD syscall_standard(const Step *step) {
    if (step->shape->mnemonic == ZYDIS_MNEMONIC_SYSENTER)
        return SYSCALL_STANDARD_IA32_LINUX_SYSENTER;
    if (step->flow != FLOW_SYSCALL)
        return SYSCALL_STANDARD_INVALID;
    return step->shape->mnemonic == ZYDIS_MNEMONIC_SYSCALL && engine_word_size() == 8
               ? SYSCALL_STANDARD_IA32E_LINUX
               : SYSCALL_STANDARD_IA32_LINUX;
}

#define QUERY(type, name, answer)                                                                  \
    type name(INS ins) {                                                                           \
        const Step *step = ins_step(ins, #name);                                                   \
        return answer;                                                                             \
    }

/* clang-format off */
QUERY(ADDRINT, INS_Address, step->address)
QUERY(USIZE, INS_Size, step->length)
QUERY(ADDRINT, INS_NextAddress, step->address + step->length)

QUERY(BOOL, INS_IsBranch,
      flows(step, DIRECT_BRANCHES | FLOW(INDIRECT_JUMP)) || is_far(step, ZYDIS_MNEMONIC_JMP))
QUERY(BOOL, INS_IsCall, is_call(step))
QUERY(BOOL, INS_IsRet, step->flow == FLOW_RETURN || is_far(step, ZYDIS_MNEMONIC_RET) || is_iret(step))
QUERY(BOOL, INS_IsControlFlow, flows(step, DIRECT | INDIRECT | FLOW(FAR)))
QUERY(BOOL, INS_HasFallThrough, flows(step, FLOW(NEXT) | FLOW(BRANCH) | FLOW(REPEAT) | FLOW(SERIAL)))

QUERY(BOOL, INS_IsDirectBranch, flows(step, DIRECT_BRANCHES))
QUERY(BOOL, INS_IsDirectCall, step->flow == FLOW_CALL)
QUERY(BOOL, INS_IsDirectControlFlow, flows(step, DIRECT))
QUERY(ADDRINT, INS_DirectControlFlowTargetAddress, direct_target(step, __func__))
QUERY(BOOL, INS_IsIndirectControlFlow, flows(step, INDIRECT | FLOW(FAR)) && !is_far_and_direct(step))
QUERY(BOOL, INS_IsPcMaterialization, calls_next_instruction(step))
QUERY(BOOL, INS_IsProcedureCall, is_call(step) && !calls_next_instruction(step))

QUERY(BOOL, INS_IsFarCall, is_far(step, ZYDIS_MNEMONIC_CALL))
QUERY(BOOL, INS_IsFarJump, is_far(step, ZYDIS_MNEMONIC_JMP))
QUERY(BOOL, INS_IsFarRet, is_far(step, ZYDIS_MNEMONIC_RET))
QUERY(BOOL, INS_IsIRet, is_iret(step))
QUERY(BOOL, INS_IsDirectFarJump, is_far(step, ZYDIS_MNEMONIC_JMP) && is_far_and_direct(step))

QUERY(BOOL, INS_IsSyscall, syscall_standard(step) != SYSCALL_STANDARD_INVALID)
QUERY(SYSCALL_STANDARD, INS_SyscallStd, syscall_standard(step))
QUERY(BOOL, INS_HasRealRep, step->flow == FLOW_REPEAT)
QUERY(BOOL, INS_Stutters, step->flow == FLOW_REPEAT)

QUERY(ADDRINT, INS_DirectBranchOrCallTargetAddress, direct_target(step, __func__))
/* clang-format on */

BOOL INS_IsBranchOrCall(INS ins) {
    return INS_IsControlFlow(ins);
}

BOOL INS_IsDirectBranchOrCall(INS ins) {
    return INS_IsDirectControlFlow(ins);
}

BOOL INS_IsIndirectBranchOrCall(INS ins) {
    return INS_IsIndirectControlFlow(ins);
}

VOID INS_GetFarPointer(INS ins, UINT16 *selector, UINT32 *offset) {
    TOOL_CHECK(is_far_and_direct(ins_step(ins, __func__)),
               "%s: the instruction holds no far pointer; test INS_IsDirectFarJump first",
               __func__);
    const ZydisDecodedOperandPtr *pointer = &ins_decoded(ins, __func__)->operands[0].ptr;
    *selector = pointer->segment;
    *offset = pointer->offset;
}
