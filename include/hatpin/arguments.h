/* Where an inserted call runs, and what it receives. */
#ifndef HATPIN_ARGUMENTS_H
#define HATPIN_ARGUMENTS_H

typedef enum {
    IPOINT_INVALID,
    IPOINT_BEFORE,
    IPOINT_AFTER,        /* on the fall-through path; for a routine, before each return */
    IPOINT_ANYWHERE,     /* the same as IPOINT_BEFORE */
    IPOINT_TAKEN_BRANCH, /* on the taken edge of a branch, call or return */
} IPOINT;

/* An argument list is a run of these, each followed by what its comment names after "+".
 * The numbers are far from any that turn up by chance, so a missing IARG_END is noticed. */
typedef enum {
    IARG_INVALID,

    IARG_ADDRINT = 0x1a460000, /* + the value */
    IARG_PTR,                  /* + the value */
    IARG_BOOL,                 /* + the value */
    IARG_UINT32,               /* + the value */
    IARG_UINT64,               /* + the value */
    IARG_INST_PTR,             /* the instruction's own address, at every point */
    IARG_THREAD_ID,
    IARG_TSC,

    IARG_REG_VALUE,           /* + a REG of at most 8 bytes */
    IARG_REG_REFERENCE,       /* + a REG; a pointer to its bytes, which the call may change */
    IARG_REG_CONST_REFERENCE, /* + a REG; a pointer to a copy of its bytes */
    IARG_CONTEXT,             /* a copy, which PIN_ExecuteAt can take */
    IARG_CONST_CONTEXT,       /* read-only, and cheaper */
    IARG_PARTIAL_CONTEXT,     /* + two REGSET pointers; changes take effect */

    IARG_MEMORYREAD_EA, /* the lowest address touched; this group at IPOINT_BEFORE only */
    IARG_MEMORYREAD2_EA,
    IARG_MEMORYWRITE_EA,
    IARG_MEMORYOP_EA,             /* + the memory operand's number; also after the instruction */
    IARG_EXPLICIT_MEMORY_EA,      /* also for lea */
    IARG_MEMORYOP_MASKED_ON,      /* + the memory operand's number; whether any element is on */
    IARG_MULTI_MEMORYACCESS_EA,   /* a PIN_MULTI_MEM_ACCESS_INFO pointer */
    IARG_MULTI_ELEMENT_OPERAND,   /* + the operand's number; an IMULTI_ELEMENT_OPERAND pointer */
    IARG_REWRITE_SCATTERED_MEMOP, /* + the memory operand's number; ISCATTERED_MEMORY_REWRITE */

    IARG_MEMORYREAD_SIZE, /* in bytes; of one element for rep, gather and scatter */
    IARG_MEMORYWRITE_SIZE,
    IARG_MEMORYOP_SIZE,  /* + the memory operand's number */
    IARG_MEMORYREAD_PTR, /* the address after PIN_AddMemoryAddressTransFunction's callback */
    IARG_MEMORYREAD2_PTR,
    IARG_MEMORYWRITE_PTR,
    IARG_MEMORYOP_PTR, /* + the memory operand's number */

    IARG_BRANCH_TAKEN,
    IARG_BRANCH_TARGET_ADDR,
    IARG_FALLTHROUGH_ADDR,
    IARG_EXECUTING, /* false for a cmov whose condition fails and a rep with a zero count */
    IARG_FIRST_REP_ITERATION,

    IARG_SYSCALL_NUMBER,
    IARG_SYSARG_VALUE,     /* + the argument's number, from 0 */
    IARG_SYSARG_REFERENCE, /* + the argument's number */
    IARG_SYSRET_VALUE,     /* at the instruction after a system call; -1 if that failed */
    IARG_SYSRET_ERRNO,

    IARG_FUNCARG_CALLSITE_VALUE,       /* + the argument's number, from 0 */
    IARG_FUNCARG_CALLSITE_REFERENCE,   /* + the argument's number */
    IARG_FUNCARG_ENTRYPOINT_VALUE,     /* + the argument's number */
    IARG_FUNCARG_ENTRYPOINT_REFERENCE, /* + the argument's number */
    IARG_FUNCRET_EXITPOINT_VALUE,
    IARG_FUNCRET_EXITPOINT_REFERENCE,
    IARG_RETURN_IP,
    IARG_ORIG_FUNCPTR,       /* for a replacement: the routine that it replaces */
    HATPIN_IARG_EXIT_REASON, /* for HATPIN_RTN_InsertExitCall */

    IARG_IARGLIST,           /* + an IARGLIST, whose arguments go here */
    IARG_PROTOTYPE,          /* + the routine's PROTO; from here on nothing is passed */
    IARG_RETURN_REGS,        /* + the REG that takes the call's result */
    IARG_CALL_ORDER,         /* + a CALL_ORDER */
    IARG_EXPOSE,             /* + a REGSET pointer: the call runs with the program's MXCSR */
    IARG_PRESERVE,           /* + a REGSET pointer; a hint that the engine has no need of */
    IARG_CHECK_INLINE,       /* likewise; -log inline tells what was inlined */
    IARG_FAST_ANALYSIS_CALL, /* likewise */
    IARG_END,
    IARG_LAST = IARG_END,

#ifndef HATPIN_NO_OLD_NAMES
    IARG_G_RESULT0 = IARG_FUNCRET_EXITPOINT_VALUE,
    IARG_SYSCALL_ARG0 = IARG_END + 1,
    IARG_SYSCALL_ARG1,
    IARG_SYSCALL_ARG2,
    IARG_SYSCALL_ARG3,
    IARG_SYSCALL_ARG4,
    IARG_SYSCALL_ARG5,
    IARG_G_ARG0_CALLEE,
    IARG_G_ARG1_CALLEE,
    IARG_G_ARG2_CALLEE,
    IARG_G_ARG3_CALLEE,
    IARG_G_ARG4_CALLEE,
    IARG_G_ARG5_CALLEE,
    IARG_G_ARG0_CALLER,
    IARG_G_ARG1_CALLER,
    IARG_G_ARG2_CALLER,
    IARG_G_ARG3_CALLER,
    IARG_G_ARG4_CALLER,
    IARG_G_ARG5_CALLER,
#endif
} IARG_TYPE;

/* Arguments gathered at run time, for IARG_IARGLIST. Each addition ends with IARG_END. */
typedef struct HATPIN_IARGLIST *IARGLIST;
HATPIN_FUNCTION(IARGLIST, IARGLIST_Alloc, (void));
HATPIN_FUNCTION(VOID, IARGLIST_AddArguments, (IARGLIST list, ...));
HATPIN_FUNCTION(VOID, IARGLIST_Free, (IARGLIST list));

/* What IARG_MULTI_MEMORYACCESS_EA points at: the elements of a gather or scatter, or else each
 * load and store of the instruction. */
typedef enum { PIN_MEMOP_LOAD, PIN_MEMOP_STORE } PIN_MEMOP_ENUM;
typedef struct {
    ADDRINT HATPIN_WORD(memoryAddress);
    PIN_MEMOP_ENUM memopType;
    UINT32 bytesAccessed;
    BOOL maskOn;
} PIN_MEM_ACCESS_INFO;
enum { MAX_MULTI_MEMOPS = 16 };
typedef struct {
    UINT32 numberOfMemops;
    PIN_MEM_ACCESS_INFO memop[MAX_MULTI_MEMOPS];
} PIN_MULTI_MEM_ACCESS_INFO;

/* The elements of one operand. C tools read these fields, and C++ tools may call the methods of
 * IMULTI_ELEMENT_OPERAND and ISCATTERED_MEMORY_REWRITE instead. */
typedef enum {
    PIN_OP_ELEMENT_ACCESS_READ,
    PIN_OP_ELEMENT_ACCESS_WRITE,
    PIN_OP_ELEMENT_ACCESS_READWRITE,
} PIN_OP_ELEMENT_ACCESS;
enum { HATPIN_MAX_ELEMENTS = 64 };
typedef struct {
    BOOL is_memory;
    PIN_OP_ELEMENT_ACCESS access;
    UINT32 count, element_size;
    USIZE HATPIN_WORD(size);      /* 0 for a gather or scatter */
    ADDRINT HATPIN_WORD(address); /* likewise, and for a register */
    UINT64 mask;                  /* a bit for each element that is on */
    ANYADDR element_address[HATPIN_MAX_ELEMENTS];
} HATPIN_ELEMENTS;
#ifndef __cplusplus
typedef HATPIN_ELEMENTS IMULTI_ELEMENT_OPERAND, ISCATTERED_MEMORY_REWRITE;
#endif

/* Has `function` turn each IARG_MEMORY*_PTR address into the one that the call receives. */
typedef union {
    UINT32 data;
    struct {
        UINT32 isAtomic : 1, isRmw : 1, isPrefetch : 1, isFromPin : 1;
    } bits;
} PIN_MEM_TRANS_FLAGS;
typedef struct {
    THREADID threadIndex;
    ADDRINT HATPIN_WORD(addr);
    size_t bytes;
    PIN_MEMOP_ENUM memOpType;
    ADDRINT HATPIN_WORD(ip);
    PIN_MEM_TRANS_FLAGS flags;
} PIN_MEM_TRANS_INFO;
typedef ADDRINT (*MEMORY_ADDR_TRANS_CALLBACK)(PIN_MEM_TRANS_INFO *info, VOID *data);
HATPIN_FUNCTION(VOID, PIN_AddMemoryAddressTransFunction,
                (MEMORY_ADDR_TRANS_CALLBACK function, VOID *data));
HATPIN_FUNCTION(MEMORY_ADDR_TRANS_CALLBACK, PIN_GetMemoryAddressTransFunction, (void));

#endif
