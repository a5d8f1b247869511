/* Instrumenting, replacing and calling the program's routines. */
#ifndef HATPIN_ROUTINES_H
#define HATPIN_ROUTINES_H

/* One routine is open at a time. What is inserted into it, or into its instructions, applies to
 * every translation of that code until its image is unloaded. */
HATPIN_FUNCTION(VOID, RTN_Open, (RTN rtn));
HATPIN_FUNCTION(VOID, RTN_Close, (RTN rtn));

/* The open routine's instructions. RTN_InsHeadOnly decodes just the first. */
HATPIN_FUNCTION(INS, RTN_InsHead, (RTN rtn));
HATPIN_FUNCTION(INS, RTN_InsHeadOnly, (RTN rtn));
HATPIN_FUNCTION(INS, RTN_InsTail, (RTN rtn));

/* The routine need not be open for this. */
HATPIN_FUNCTION(UINT32, RTN_NumIns, (RTN rtn));

#ifndef HATPIN_NO_OLD_NAMES
/* The whole open routine as one block. */
HATPIN_OLD_FUNCTION(BBL, RTN_BblHead, (RTN rtn), (rtn));
#endif

/* Inserts a call at the open routine's first instruction, or before each of its returns. */
HATPIN_FUNCTION(VOID, RTN_InsertCall, (RTN rtn, IPOINT where, AFUNPTR function, ...));

/* Calls `function` exactly once for each entry to the routine, which need not be open, however
 * it is left. IARG_FUNCARG_ENTRYPOINT_VALUE and IARG_RETURN_IP keep their values from the entry. */
typedef enum {
    HATPIN_EXIT_RETURN,     /* perhaps from a routine it jumped to; the result is valid */
    HATPIN_EXIT_UNWOUND,    /* by an exception or longjmp */
    HATPIN_EXIT_REENTERED,  /* by a jump back to its first instruction, which is a new entry */
    HATPIN_EXIT_THREAD_END, /* the thread or the process ended inside it */
} HATPIN_EXIT_REASON;
HATPIN_FUNCTION(VOID, HATPIN_RTN_InsertExitCall, (RTN rtn, AFUNPTR function, ...));

/* In a 32-bit program the default is cdecl, and CALLINGSTD_REGPARMS is gcc's regparm(3). In a
 * 64-bit one they are all the platform's own. */
typedef enum {
    CALLINGSTD_INVALID,
    CALLINGSTD_DEFAULT,
    CALLINGSTD_CDECL,
    CALLINGSTD_REGPARMS,
    CALLINGSTD_STDCALL,
} CALLINGSTD_TYPE;

/* The type of a parameter or result: write PIN_PARG(int), and end a list with PIN_PARG_END(). */
typedef enum {
    PARG_INVALID,
    PARG_POINTER,
    PARG_BOOL,
    PARG_CHAR,
    PARG_UCHAR,
    PARG_SCHAR,
    PARG_SHORT,
    PARG_USHORT,
    PARG_INT,
    PARG_UINT,
    PARG_LONG,
    PARG_ULONG,
    PARG_LONGLONG,
    PARG_ULONGLONG,
    PARG_FLOAT,
    PARG_DOUBLE,
    PARG_VOID,
    PARG_ENUM,
    PARG_AGGREGATE,
    PARG_END,
} PARG_TYPE;
typedef struct {
    PARG_TYPE _parg;
    size_t _size;
} PARG_T;

static inline PARG_T hatpin_parg(PARG_TYPE type, size_t size) {
    PARG_T parg = {type, size};
    return parg;
}

/* Private: a long has the size of the program's, but UINT64 and int64_t are longs only here. */
static inline PARG_T hatpin_parg_spelt(PARG_T parg, const char *spelling) {
    if ((parg._parg == PARG_LONG || parg._parg == PARG_ULONG) && __builtin_strstr(spelling, "64"))
        parg._parg = parg._parg == PARG_LONG ? PARG_LONGLONG : PARG_ULONGLONG;
    return parg;
}

#define HATPIN_PARG_SCALARS(SCALAR)                                                                \
    SCALAR(bool, PARG_BOOL)                                                                        \
    SCALAR(char, PARG_CHAR)                                                                        \
    SCALAR(unsigned char, PARG_UCHAR)                                                              \
    SCALAR(signed char, PARG_SCHAR)                                                                \
    SCALAR(short, PARG_SHORT)                                                                      \
    SCALAR(unsigned short, PARG_USHORT)                                                            \
    SCALAR(int, PARG_INT)                                                                          \
    SCALAR(unsigned, PARG_UINT)                                                                    \
    SCALAR(long, PARG_LONG)                                                                        \
    SCALAR(unsigned long, PARG_ULONG)                                                              \
    SCALAR(long long, PARG_LONGLONG)                                                               \
    SCALAR(unsigned long long, PARG_ULONGLONG)                                                     \
    SCALAR(float, PARG_FLOAT)                                                                      \
    SCALAR(double, PARG_DOUBLE)

#define PIN_PARG_AGGREGATE(type) hatpin_parg(PARG_AGGREGATE, sizeof(type))
#define PIN_PARG_ENUM(type) hatpin_parg(PARG_ENUM, sizeof(type))
#define PIN_PARG_END() hatpin_parg(PARG_END, 0)
#ifndef __cplusplus
/* clang-format off */
#define HATPIN_PARG_CASE(type, kind) type *: kind, const type *: kind,
#define PIN_PARG(type)                                                                             \
    hatpin_parg_spelt(hatpin_parg(_Generic((__typeof__(type) *)0,                                  \
                                           HATPIN_PARG_SCALARS(HATPIN_PARG_CASE)                   \
                                           void *: PARG_VOID, default: PARG_POINTER),              \
                                  __extension__ sizeof(type)), #type)
/* clang-format on */
#endif

/* Describes a routine by its result and parameters, for IARG_PROTOTYPE. With one, a float or
 * double argument or result reaches the tool's function as such. */
typedef struct HATPIN_PROTO *PROTO;
HATPIN_FUNCTION(PROTO, PROTO_Allocate,
                (PARG_T result, CALLINGSTD_TYPE standard, const char *name, ...));
HATPIN_FUNCTION(VOID, PROTO_Free, (PROTO proto));

/* Runs `function` in place of the routine, with the same arguments or with an IARG list. Gives
 * the routine's address, for PIN_CallApplicationFunction. */
HATPIN_FUNCTION(AFUNPTR, RTN_Replace, (RTN rtn, AFUNPTR function));
HATPIN_FUNCTION(AFUNPTR, RTN_ReplaceSignature, (RTN rtn, AFUNPTR function, ...));

/* Calls the program's code from an analysis call or a replacement. The list has the result's type
 * and, unless that is void, where to store it; then each argument's type and value; then
 * PIN_PARG_END(). With `native` set the code is not instrumented; `options` may be null. */
typedef struct {
    UINT32 native : 1;
} CALL_APPLICATION_FUNCTION_PARAM;
HATPIN_FUNCTION(VOID, PIN_CallApplicationFunction,
                (const CONTEXT *context, THREADID thread, CALLINGSTD_TYPE standard,
                 AFUNPTR function, CALL_APPLICATION_FUNCTION_PARAM *options, ...));

/* The translator serves probe mode, so the mode makes no difference and any loaded code is safe. */
typedef enum {
    PROBE_MODE_DEFAULT = 0,
    PROBE_MODE_ALLOW_RELOCATION = 1,
    PROBE_MODE_ALLOW_POTENTIAL_BRANCH_TARGET = 2,
} PROBE_MODE;
HATPIN_FUNCTION(BOOL, RTN_IsSafeForProbedInsertion, (RTN rtn));
HATPIN_FUNCTION(BOOL, RTN_IsSafeForProbedInsertionEx, (RTN rtn, PROBE_MODE mode));
HATPIN_FUNCTION(BOOL, RTN_IsSafeForProbedReplacement, (RTN rtn));
HATPIN_FUNCTION(BOOL, RTN_IsSafeForProbedReplacementEx, (RTN rtn, PROBE_MODE mode));
HATPIN_FUNCTION(BOOL, PIN_IsSafeForProbedInsertion, (ADDRINT address));

/* Like RTN_Replace, but the result and IARG_ORIG_FUNCPTR can be called directly. */
HATPIN_FUNCTION(AFUNPTR, RTN_ReplaceProbed, (RTN rtn, AFUNPTR function));
HATPIN_FUNCTION(AFUNPTR, RTN_ReplaceProbedEx, (RTN rtn, PROBE_MODE mode, AFUNPTR function));
HATPIN_FUNCTION(AFUNPTR, RTN_ReplaceSignatureProbed, (RTN rtn, AFUNPTR function, ...));
HATPIN_FUNCTION(AFUNPTR, RTN_ReplaceSignatureProbedEx,
                (RTN rtn, PROBE_MODE mode, AFUNPTR function, ...));

/* Inserts a call without opening the routine. IPOINT_AFTER also sees a return by tail call. */
HATPIN_FUNCTION(BOOL, RTN_InsertCallProbed, (RTN rtn, IPOINT where, AFUNPTR function, ...));
HATPIN_FUNCTION(BOOL, RTN_InsertCallProbedEx,
                (RTN rtn, IPOINT where, PROBE_MODE mode, AFUNPTR function, ...));
HATPIN_FUNCTION(BOOL, PIN_InsertCallProbed, (ADDRINT address, AFUNPTR function, ...));

#endif
