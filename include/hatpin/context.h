/* A thread's registers. */
#ifndef HATPIN_CONTEXT_H
#define HATPIN_CONTEXT_H

enum { ARCH_STATE_SIZE = 3328 };

/* Holds no pointer, so it may lie anywhere and be moved like any struct. */
struct CONTEXT {
#ifdef __cplusplus
    CONTEXT() : _state() {
    }
#endif
    UINT8 _state[ARCH_STATE_SIZE];
};

/* A register of up to 64 bits, zero-extended. Writing part of a register leaves the rest. */
HATPIN_FUNCTION(ADDRINT, PIN_GetContextReg, (const CONTEXT *context, REG reg));
HATPIN_FUNCTION(VOID, PIN_SetContextReg, (CONTEXT * context, REG reg, ADDRINT value));

/* Any register, as REG_Size bytes. */
HATPIN_FUNCTION(VOID, PIN_GetContextRegval, (const CONTEXT *context, REG reg, UINT8 *value));
HATPIN_FUNCTION(VOID, PIN_SetContextRegval, (CONTEXT * context, REG reg, const UINT8 *value));

/* Copies all the registers. */
HATPIN_FUNCTION(VOID, PIN_SaveContext, (const CONTEXT *from, CONTEXT *to));

/* Leaves the analysis routine and goes on with these registers, rerunning the calls at their pc. */
HATPIN_FUNCTION(VOID, PIN_ExecuteAt, (const CONTEXT *context)) __attribute__((noreturn));

/* Every register that a context holds on this processor. */
HATPIN_FUNCTION(REGSET, PIN_GetFullContextRegsSet, (void));

typedef enum PROCESSOR_STATE {
    PROCESSOR_STATE_X87,
    PROCESSOR_STATE_XMM,
    PROCESSOR_STATE_YMM,
    PROCESSOR_STATE_ZMM,
    PROCESSOR_STATE_TMM
} PROCESSOR_STATE;

/* Whether contexts hold this class of registers here. They never hold tiles. */
HATPIN_FUNCTION(BOOL, PIN_SupportsProcessorState, (PROCESSOR_STATE state));
HATPIN_FUNCTION(BOOL, PIN_ContextContainsState, (const CONTEXT *context, PROCESSOR_STATE state));

typedef union X87REG_PADDED {
    struct {
        UINT64 _significand;
        UINT16 _exponent, _pad[3];
    } _fp;
    struct {
        UINT64 _lo, _hi;
    } _raw;
} X87REG_PADDED;

typedef union XMMREG {
    UINT8 _vec8[16];
    UINT16 _vec16[8];
    UINT32 _vec32[4];
    UINT64 _vec64[2];
} XMMREG;

/* What fxsave64 stores, or with TARGET_IA32 what fxsave does. */
typedef struct FXSAVE {
    UINT16 _fcw, _fsw;
    UINT8 _ftw, _pad1;
    UINT16 _fop;
#ifdef TARGET_IA32
    UINT32 _fpuip;
    UINT16 _cs, _pad2;
    UINT32 _fpudp;
    UINT16 _ds, _pad3;
#else
    UINT64 _fpuip, _fpudp;
#endif
    UINT32 _mxcsr, _mxcsrmask;
    X87REG_PADDED _sts[8];
#ifdef TARGET_IA32
    XMMREG _xmms[8];
    UINT8 _pad4[224];
#else
    XMMREG _xmms[16];
    UINT8 _pad4[96];
#endif
} FXSAVE;

typedef struct XSAVE_HEADER {
    UINT64 _xstate_bv, _xcomp_bv, _reserved[6];
} XSAVE_HEADER;

/* What xsave stores on Intel's processors. The layout is the same on all others. */
typedef struct FPSTATE {
    FXSAVE fxsave_legacy;
    struct XSTATE {
        XSAVE_HEADER _extendedHeader;
        UINT8 _ymmUpper[16 * 16];
    } _xstate;
    UINT8 _reserved[128];
    struct VSTATE {
        UINT8 _bndRegs[64], _bndCSR[64];
        UINT64 _kmasks[8];
        UINT8 _zmmUpper[16 * 32], _zmms[16 * 64];
    } _vstate;
} FPSTATE;

#ifdef __cplusplus
const size_t FPSTATE_SIZE = sizeof(FPSTATE);
const size_t FPSTATE_ALIGNMENT = 64;
#else
enum { FPSTATE_SIZE = sizeof(FPSTATE), FPSTATE_ALIGNMENT = 64 };
#endif

/* All x87, vector and mask registers. The buffer needs no alignment. */
HATPIN_FUNCTION(VOID, PIN_GetContextFPState, (const CONTEXT *context, FPSTATE *state));
HATPIN_FUNCTION(VOID, PIN_SetContextFPState, (CONTEXT * context, const FPSTATE *state));

/* The x87 registers, MXCSR and xmm0 to xmm15. */
HATPIN_FUNCTION(VOID, PIN_GetContextFXSave, (const CONTEXT *context, FXSAVE *state));
HATPIN_FUNCTION(VOID, PIN_SetContextFXSave, (CONTEXT * context, const FXSAVE *state));

#endif
