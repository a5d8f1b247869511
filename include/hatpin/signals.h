/* The program's signals, and faults in the program or in the tool. */
#ifndef HATPIN_SIGNALS_H
#define HATPIN_SIGNALS_H

typedef enum EXCEPTION_CLASS {
    EXCEPTCLASS_NONE,
    EXCEPTCLASS_UNKNOWN,
    EXCEPTCLASS_ACCESS_FAULT,
    EXCEPTCLASS_INVALID_INS,
    EXCEPTCLASS_INT_ERROR,
    EXCEPTCLASS_FP_ERROR,
    EXCEPTCLASS_MULTIPLE_FP_ERROR,
    EXCEPTCLASS_DEBUG,
    EXCEPTCLASS_OS
} EXCEPTION_CLASS;

/* Each EXCEPTCODE_, with its class and the signal, si_code and processor vector that raise it. */
/* clang-format off */
#define HATPIN_EXCEPTION_CODES(CODE) \
    CODE(NONE,                          NONE,              0,       0,           0) \
    CODE(ACCESS_INVALID_ADDRESS,        ACCESS_FAULT,      SIGSEGV, SEGV_MAPERR, 14) \
    CODE(ACCESS_DENIED,                 ACCESS_FAULT,      SIGSEGV, SEGV_ACCERR, 14) \
    CODE(ACCESS_INVALID_PAGE,           ACCESS_FAULT,      SIGBUS,  BUS_ADRERR,  14) \
    CODE(ACCESS_MISALIGNED,             ACCESS_FAULT,      SIGBUS,  BUS_ADRALN,  17) \
    CODE(ILLEGAL_INS,                   INVALID_INS,       SIGILL,  ILL_ILLOPN,  6) \
    CODE(PRIVILEGED_INS,                INVALID_INS,       SIGSEGV, SI_KERNEL,   13) \
    CODE(INT_DIVIDE_BY_ZERO,            INT_ERROR,         SIGFPE,  FPE_INTDIV,  0) \
    CODE(INT_OVERFLOW_TRAP,             INT_ERROR,         SIGSEGV, SI_KERNEL,   4) \
    CODE(INT_BOUNDS_EXCEEDED,           INT_ERROR,         SIGSEGV, SI_KERNEL,   5) \
    CODE(X87_DIVIDE_BY_ZERO,            FP_ERROR,          SIGFPE,  FPE_FLTDIV,  16) \
    CODE(X87_OVERFLOW,                  FP_ERROR,          SIGFPE,  FPE_FLTOVF,  16) \
    CODE(X87_UNDERFLOW,                 FP_ERROR,          SIGFPE,  FPE_FLTUND,  16) \
    CODE(X87_INEXACT_RESULT,            FP_ERROR,          SIGFPE,  FPE_FLTRES,  16) \
    CODE(X87_INVALID_OPERATION,         FP_ERROR,          SIGFPE,  FPE_FLTINV,  16) \
    CODE(X87_DENORMAL_OPERAND,          FP_ERROR,          SIGFPE,  FPE_FLTUND,  16) \
    CODE(X87_STACK_ERROR,               FP_ERROR,          SIGFPE,  FPE_FLTINV,  16) \
    CODE(SIMD_DIVIDE_BY_ZERO,           FP_ERROR,          SIGFPE,  FPE_FLTDIV,  19) \
    CODE(SIMD_OVERFLOW,                 FP_ERROR,          SIGFPE,  FPE_FLTOVF,  19) \
    CODE(SIMD_UNDERFLOW,                FP_ERROR,          SIGFPE,  FPE_FLTUND,  19) \
    CODE(SIMD_INEXACT_RESULT,           FP_ERROR,          SIGFPE,  FPE_FLTRES,  19) \
    CODE(SIMD_INVALID_OPERATION,        FP_ERROR,          SIGFPE,  FPE_FLTINV,  19) \
    CODE(SIMD_DENORMAL_OPERAND,         FP_ERROR,          SIGFPE,  FPE_FLTUND,  19) \
    CODE(DBG_BREAKPOINT_TRAP,           DEBUG,             SIGTRAP, SI_KERNEL,   3) \
    CODE(DBG_SINGLE_STEP_TRAP,          DEBUG,             SIGTRAP, TRAP_TRACE,  1) \
    CODE(ACCESS_WINDOWS_GUARD_PAGE,     ACCESS_FAULT,      0,       0,           0) \
    CODE(ACCESS_WINDOWS_STACK_OVERFLOW, ACCESS_FAULT,      0,       0,           0) \
    CODE(WINDOWS,                       OS,                0,       0,           0) \
    CODE(RECEIVED_UNKNOWN,              UNKNOWN,           0,       0,           0) \
    CODE(RECEIVED_ACCESS_FAULT,         ACCESS_FAULT,      SIGSEGV, SI_KERNEL,   13) \
    CODE(RECEIVED_AMBIGUOUS_X87,        MULTIPLE_FP_ERROR, SIGFPE,  FPE_FLTINV,  16) \
    CODE(RECEIVED_AMBIGUOUS_SIMD,       MULTIPLE_FP_ERROR, SIGFPE,  FPE_FLTINV,  19)
/* clang-format on */

typedef enum EXCEPTION_CODE {
#define HATPIN_ENUMERATE(name, ...) EXCEPTCODE_##name,
    HATPIN_EXCEPTION_CODES(HATPIN_ENUMERATE)
#undef HATPIN_ENUMERATE
} EXCEPTION_CODE;

typedef enum FAULTY_ACCESS_TYPE {
    FAULTY_ACCESS_TYPE_UNKNOWN,
    FAULTY_ACCESS_READ,
    FAULTY_ACCESS_WRITE,
    FAULTY_ACCESS_EXECUTE
} FAULTY_ACCESS_TYPE;

typedef enum FPERROR {
    FPERROR_DIVIDE_BY_ZERO = 1,
    FPERROR_OVERFLOW = 2,
    FPERROR_UNDERFLOW = 4,
    FPERROR_INEXACT_RESULT = 8,
    FPERROR_INVALID_OPERATION = 16,
    FPERROR_DENORMAL_OPERAND = 32,
    FPERROR_X87_STACK_ERROR = 64
} FPERROR;

struct EXCEPTION_INFO {
    EXCEPTION_CODE m_exceptCode;
    ADDRINT HATPIN_WORD(m_exceptAddress);
    ADDRINT HATPIN_WORD(m_accessAddress);
    FAULTY_ACCESS_TYPE m_accessType;
    BOOL m_hasAccessAddress;
    UINT32 m_fpErrors;
#ifdef __cplusplus
    inline EXCEPTION_INFO &Init(EXCEPTION_CODE code, ADDRINT pc);
    inline EXCEPTION_INFO &InitAccessFault(EXCEPTION_CODE code, ADDRINT pc, ADDRINT address,
                                           FAULTY_ACCESS_TYPE type = FAULTY_ACCESS_TYPE_UNKNOWN);
    inline VOID Reset();
    inline BOOL IsEmpty() const;
    inline BOOL IsAccessFault() const;
    inline EXCEPTION_CODE GetExceptCode() const;
    inline EXCEPTION_CLASS GetExceptClass() const;
    inline ADDRINT GetExceptAddress() const;
    inline VOID SetExceptAddress(ADDRINT pc);
    inline FAULTY_ACCESS_TYPE GetFaultyAccessType() const;
    inline BOOL GetFaultyAccessAddress(ADDRINT *address) const;
    inline UINT32 GetFpErrors() const;
    inline std::string GetCodeAsString() const;
    inline std::string ToString() const;
#endif
};

/* Describes an exception at `pc`, for PIN_RaiseException. */
HATPIN_FUNCTION(VOID, PIN_InitExceptionInfo,
                (EXCEPTION_INFO * info, EXCEPTION_CODE code, ADDRINT pc));
HATPIN_FUNCTION(VOID, PIN_InitAccessFaultInfo,
                (EXCEPTION_INFO * info, EXCEPTION_CODE code, ADDRINT pc, ADDRINT address,
                 FAULTY_ACCESS_TYPE type HATPIN_DEFAULT(FAULTY_ACCESS_TYPE_UNKNOWN)));

/* What happened. */
HATPIN_FUNCTION(EXCEPTION_CODE, PIN_GetExceptionCode, (const EXCEPTION_INFO *info));
HATPIN_FUNCTION(EXCEPTION_CLASS, PIN_GetExceptionClass, (EXCEPTION_CODE code));

/* The address of the instruction that raised it. */
HATPIN_FUNCTION(ADDRINT, PIN_GetExceptionAddress, (const EXCEPTION_INFO *info));
HATPIN_FUNCTION(VOID, PIN_SetExceptionAddress, (EXCEPTION_INFO * info, ADDRINT pc));

/* The access that faulted. False if its address is unknown. */
HATPIN_FUNCTION(FAULTY_ACCESS_TYPE, PIN_GetFaultyAccessType, (const EXCEPTION_INFO *info));
HATPIN_FUNCTION(BOOL, PIN_GetFaultyAccessAddress, (const EXCEPTION_INFO *info, ADDRINT *address));

/* The FPERROR bits of a floating-point exception that was received. */
HATPIN_FUNCTION(UINT32, PIN_GetFpErrorSet, (const EXCEPTION_INFO *info));

/* One line that describes it, and the name of a code without its prefix. */
HATPIN_TEXT_FUNCTION(PIN_ExceptionToString, (const EXCEPTION_INFO *info), (info));
HATPIN_FUNCTION(const CHAR *, HATPIN_ExceptionCodeName, (EXCEPTION_CODE code));

/* Leaves the analysis routine and raises the exception in the program, with these registers. */
HATPIN_FUNCTION(VOID, PIN_RaiseException,
                (const CONTEXT *context, THREADID caller, const EXCEPTION_INFO *info))
__attribute__((noreturn));

/* `fault` is null unless an instruction raised the signal. */
typedef BOOL (*INTERCEPT_SIGNAL_CALLBACK)(THREADID thread, INT32 signal, CONTEXT *context,
                                          BOOL has_handler, const EXCEPTION_INFO *fault,
                                          VOID *data);

/* Sets the one function that sees a signal first, or clears it. If that returns false, the program
 * goes on at the context without the signal. False for a signal that cannot be caught. */
HATPIN_FUNCTION(BOOL, PIN_InterceptSignal,
                (INT32 signal, INTERCEPT_SIGNAL_CALLBACK function, VOID *data));

/* Lets an intercepted signal through even while the program blocks it. */
HATPIN_FUNCTION(BOOL, PIN_UnblockSignal, (INT32 signal, BOOL enable));

typedef enum CONTEXT_CHANGE_REASON {
    CONTEXT_CHANGE_REASON_FATALSIGNAL,
    CONTEXT_CHANGE_REASON_SIGNAL,
    CONTEXT_CHANGE_REASON_SIGRETURN,
    CONTEXT_CHANGE_REASON_APC,
    CONTEXT_CHANGE_REASON_EXCEPTION,
    CONTEXT_CHANGE_REASON_CALLBACK
} CONTEXT_CHANGE_REASON;

/* `to` may be changed, and is null for a fatal signal. */
typedef VOID (*CONTEXT_CHANGE_CALLBACK)(THREADID thread, CONTEXT_CHANGE_REASON reason,
                                        const CONTEXT *from, CONTEXT *to, INT32 signal, VOID *data);

/* Runs when a signal handler is entered or returns, and when a signal kills the program. */
HATPIN_FUNCTION(PIN_CALLBACK, PIN_AddContextChangeFunction,
                (CONTEXT_CHANGE_CALLBACK function, VOID *data));

/* The real registers at a fault in the tool's own code. */
typedef struct PHYSICAL_CONTEXT {
    CONTEXT *_pCtxt;
} PHYSICAL_CONTEXT;

/* Its integer registers. */
HATPIN_FUNCTION(ADDRINT, PIN_GetPhysicalContextReg, (const PHYSICAL_CONTEXT *physical, REG reg));
HATPIN_FUNCTION(VOID, PIN_SetPhysicalContextReg,
                (PHYSICAL_CONTEXT * physical, REG reg, ADDRINT value));

/* Its floating-point state, as an FXSAVE. */
HATPIN_FUNCTION(VOID, PIN_GetPhysicalContextFPState,
                (const PHYSICAL_CONTEXT *physical, VOID *state));
HATPIN_FUNCTION(VOID, PIN_SetPhysicalContextFPState,
                (PHYSICAL_CONTEXT * physical, const VOID *state));

typedef enum EXCEPT_HANDLING_RESULT {
    EHR_HANDLED,
    EHR_UNHANDLED,
    EHR_CONTINUE_SEARCH
} EXCEPT_HANDLING_RESULT;

/* EHR_HANDLED resumes with `physical`. PIN_ExecuteAt and PIN_RaiseException are other ways out. */
typedef EXCEPT_HANDLING_RESULT (*INTERNAL_EXCEPTION_CALLBACK)(THREADID thread, EXCEPTION_INFO *info,
                                                              PHYSICAL_CONTEXT *physical,
                                                              VOID *data);

/* Runs on a fault in the tool's own code, on any thread. */
HATPIN_FUNCTION(PIN_CALLBACK, PIN_AddInternalExceptionHandler,
                (INTERNAL_EXCEPTION_CALLBACK function, VOID *data));

/* Handlers for the calling thread alone. They nest, and the innermost is asked first. */
HATPIN_FUNCTION(VOID, PIN_TryStart,
                (THREADID caller, INTERNAL_EXCEPTION_CALLBACK function, VOID *data));
HATPIN_FUNCTION(VOID, PIN_TryEnd, (THREADID caller));

#endif
