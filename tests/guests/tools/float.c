/* Before each instruction, disturbs all that floating point can: vector, mask and x87 registers,
 * their status words, and the flags. */
#include "hatpin.h"

static volatile double vector_sum;
static volatile long double x87_sum;

__attribute__((target("avx512f"))) static void disturb_avx512(void) {
    __asm__ volatile("vpternlogd $0xff, %%zmm1, %%zmm1, %%zmm1; vmovdqa64 %%zmm1, %%zmm30;"
                     "kxnorw %%k2, %%k2, %%k2; vzeroupper"
                     :
                     :
                     : "xmm1", "xmm30", "k2");
}

static VOID compute(ADDRINT address) {
    if (__builtin_cpu_supports("avx512f"))
        disturb_avx512();
    vector_sum = vector_sum * 0.3 + (double)address;
    x87_sum = x87_sum * 0.3L + vector_sum;
    if (x87_sum > 1e14L)
        vector_sum = 1;
}

static VOID on_instruction(INS ins, VOID *unused) {
    INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)compute, IARG_INST_PTR, IARG_END);
}

int main(int argc, char **argv) {
    if (PIN_Init(argc, argv))
        return 1;
    HATPIN_ServeBothWordSizes();
    INS_AddInstrumentFunction(on_instruction, NULL);
    PIN_StartProgram();
}
