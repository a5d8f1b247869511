/* Pin's scalar types and handles. */
#ifndef HATPIN_TYPES_H
#define HATPIN_TYPES_H

/* Scalars. */
typedef void VOID;
typedef char CHAR;
typedef bool BOOL;
typedef int INT;
typedef unsigned int UINT;
typedef int8_t INT8;
typedef int16_t INT16;
typedef int32_t INT32;
typedef int64_t INT64;
typedef uint8_t UINT8;
typedef uint16_t UINT16;
typedef uint32_t UINT32;
typedef uint64_t UINT64;
typedef float FLT32;
typedef double FLT64;

/* An address or register value of the program, a difference of two, and a size. */
#ifdef TARGET_IA32
typedef UINT32 ADDRINT;
typedef INT32 ADDRDELTA;
typedef UINT32 USIZE;
#else
typedef UINT64 ADDRINT;
typedef INT64 ADDRDELTA;
typedef UINT64 USIZE;
#endif

/* Integers that hold any address of the program, and any pointer of the tool. */
typedef UINT64 ANYADDR;
typedef uintptr_t PTRINT;

/* A thread's small number, counted from 0. */
typedef UINT32 THREADID;

/* The kernel's numbers for threads, processes and open files. */
typedef UINT32 OS_THREAD_ID;
typedef UINT32 OS_PROCESS_ID;
typedef UINT32 NATIVE_TID;
typedef UINT32 NATIVE_PID;
typedef INT32 NATIVE_FD;
#define INVALID_OS_THREAD_ID ((OS_THREAD_ID)0)

/* What an analysis routine is cast to. */
typedef void (*AFUNPTR)(void);

/* An answer that may be open. */
typedef enum { TRI_YES, TRI_NO, TRI_MAYBE } TRI;

/* The values of BOOL. */
#ifndef TRUE
#define TRUE true
#define FALSE false
#endif

#ifdef __cplusplus
#define HATPIN_HANDLE(name, kind) typedef ::hatpin::Handle<kind> name
#else
#define HATPIN_HANDLE(name, kind)                                                                  \
    typedef struct {                                                                               \
        INT32 index;                                                                               \
    } name
#endif

/* A handle is one 32-bit `index`, and zero is invalid. C++ adds ==, !=, <, std::hash, is_valid(),
 * q(), q_set() and invalidate(). */
HATPIN_HANDLE(IMG, 1);
HATPIN_HANDLE(SEC, 2);
HATPIN_HANDLE(RTN, 3);
HATPIN_HANDLE(BBL, 4);
HATPIN_HANDLE(INS, 5);
HATPIN_HANDLE(SYM, 6);

/* A trace and a register state are reached through pointers. */
typedef struct HATPIN_TRACE *TRACE;
typedef struct CONTEXT CONTEXT;
typedef struct EXCEPTION_INFO EXCEPTION_INFO;

/* What an Add function returns. */
typedef struct HATPIN_CALLBACK *PIN_CALLBACK;
#define PIN_CALLBACK_INVALID ((PIN_CALLBACK)0)

/* Lower runs first, and any integer will do. */
typedef enum CALL_ORDER {
    CALL_ORDER_FIRST = 100,
    CALL_ORDER_DEFAULT = 200,
    CALL_ORDER_LAST = 300
} CALL_ORDER;

/* How a system call is made: IA32E_LINUX is syscall, and IA32_LINUX is int 0x80. */
typedef enum SYSCALL_STANDARD {
    SYSCALL_STANDARD_INVALID,
    SYSCALL_STANDARD_IA32_LINUX,
    SYSCALL_STANDARD_IA32_LINUX_SYSENTER,
    SYSCALL_STANDARD_IA32E_LINUX,
    SYSCALL_STANDARD_IA32E_LINUX_VSYSCALL,
    SYSCALL_STANDARD_IA32_MAC,
    SYSCALL_STANDARD_IA32E_MAC,
    SYSCALL_STANDARD_IA32_WINDOWS_FAST,
    SYSCALL_STANDARD_IA32E_WINDOWS_FAST,
    SYSCALL_STANDARD_IA32_WINDOWS_ALT,
    SYSCALL_STANDARD_WOW64,
    SYSCALL_STANDARD_WINDOWS_INT
} SYSCALL_STANDARD;

#endif
