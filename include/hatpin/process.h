/* Starting, ending, forking and leaving the program, and reaching its memory. */
#ifndef HATPIN_PROCESS_H
#define HATPIN_PROCESS_H

/* Parses the tool's options from main's arguments. True on an error or -help. */
HATPIN_FUNCTION(BOOL, PIN_Init, (INT32 argc, CHAR **argv));

typedef VOID *PIN_CONFIGURATION_INFO;
typedef enum PIN_CALLBACK_TYPE {
    PIN_CALLBACK_TYPE_NONE,
    PIN_CALLBACK_TYPE_SYSCALL
} PIN_CALLBACK_TYPE;

/* Runs the program. Callbacks can be added before and after. */
HATPIN_FUNCTION(VOID, PIN_StartProgram, (void)) __attribute__((noreturn));

/* The same, but for what PIN_IsProbeMode answers: probes are served by the translator. */
HATPIN_FUNCTION(VOID, PIN_StartProgramProbed, (void)) __attribute__((noreturn));
HATPIN_FUNCTION(BOOL, PIN_IsProbeMode, (void));

/* Lets system call callbacks run in parallel, once C++ hands the result to PIN_StartProgram. */
HATPIN_FUNCTION(PIN_CONFIGURATION_INFO, PIN_CreateDefaultConfigurationInfo, (void));
HATPIN_FUNCTION(VOID, PIN_SetAllowedConcurrentCallbacks,
                (PIN_CONFIGURATION_INFO configuration, PIN_CALLBACK_TYPE type));
HATPIN_FUNCTION(VOID, HATPIN_StartProgramWith, (PIN_CONFIGURATION_INFO configuration))
__attribute__((noreturn));

/* Callbacks of one kind run by order, CALL_ORDER_DEFAULT at first, and then as they were added. */
HATPIN_FUNCTION(VOID, CALLBACK_SetExecutionOrder, (PIN_CALLBACK callback, INT32 order));
HATPIN_FUNCTION(CALL_ORDER, CALLBACK_GetExecutionOrder, (PIN_CALLBACK callback));

/* The same order, counted from CALL_ORDER_DEFAULT. */
HATPIN_FUNCTION(VOID, CALLBACK_SetExecutionPriority, (PIN_CALLBACK callback, INT32 priority));
HATPIN_FUNCTION(INT32, CALLBACK_GetExecutionPriority, (PIN_CALLBACK callback));

typedef VOID (*APPLICATION_START_CALLBACK)(VOID *data);
typedef VOID (*PREPARE_FOR_FINI_CALLBACK)(VOID *data);
typedef VOID (*FINI_CALLBACK)(INT32 status, VOID *data);

/* Runs after the first images are announced and before the first thread starts. */
HATPIN_FUNCTION(PIN_CALLBACK, PIN_AddApplicationStartFunction,
                (APPLICATION_START_CALLBACK function, VOID *data));

/* Runs first at exit, without the client lock: the place to wait for internal threads. */
HATPIN_FUNCTION(PIN_CALLBACK, PIN_AddPrepareForFiniFunction,
                (PREPARE_FOR_FINI_CALLBACK function, VOID *data));

/* Runs last at exit, also after a fatal signal, but not at exec. */
HATPIN_FUNCTION(PIN_CALLBACK, PIN_AddFiniFunction, (FINI_CALLBACK function, VOID *data));
HATPIN_FUNCTION(VOID, PIN_RemoveFiniFunctions, (void));

#ifndef HATPIN_NO_OLD_NAMES
/* Runs just before the fini callbacks, without the client lock. */
HATPIN_OLD_FUNCTION(PIN_CALLBACK, PIN_AddFiniUnlockedFunction, (FINI_CALLBACK function, VOID *data),
                    (function, data));

/* True from just before the prepare-for-fini callbacks. */
HATPIN_OLD_FUNCTION(BOOL, PIN_IsProcessExiting, (void), ());
#endif

/* Ends the process as the program's own exit would, with every callback. */
HATPIN_FUNCTION(VOID, PIN_ExitApplication, (INT32 status)) __attribute__((noreturn));

/* Flushes the tool's streams and ends the process, with no callback. */
HATPIN_FUNCTION(VOID, PIN_ExitProcess, (INT32 status)) __attribute__((noreturn));

typedef VOID (*OUT_OF_MEMORY_CALLBACK)(size_t size, VOID *data);

/* Sets the one function that runs before hatpin gives up for lack of memory. The size is 0. */
HATPIN_FUNCTION(VOID, PIN_AddOutOfMemoryFunction, (OUT_OF_MEMORY_CALLBACK function, VOID *data));

typedef enum FPOINT { FPOINT_BEFORE, FPOINT_AFTER_IN_PARENT, FPOINT_AFTER_IN_CHILD } FPOINT;
typedef VOID (*FORK_CALLBACK)(THREADID thread, const CONTEXT *context, VOID *data);
typedef VOID (*FORK_PROBE_MODE_CALLBACK)(UINT32 child_pid, VOID *data);

/* Runs around a fork. FPOINT_AFTER_IN_PARENT runs even if the fork failed. */
HATPIN_FUNCTION(PIN_CALLBACK, PIN_AddForkFunction,
                (FPOINT point, FORK_CALLBACK function, VOID *data));
HATPIN_FUNCTION(PIN_CALLBACK, PIN_AddForkFunctionProbed,
                (FPOINT point, FORK_PROBE_MODE_CALLBACK function, VOID *data));

typedef VOID (*HATPIN_EXEC_CALLBACK)(BOOL followed, VOID *data);

/* Runs before an exec that is all but sure to succeed, with the program's other threads halted.
 * It does not run in a vfork child, which shares the tool's memory with its parent. */
HATPIN_FUNCTION(PIN_CALLBACK, HATPIN_AddExecFunction, (HATPIN_EXEC_CALLBACK function, VOID *data));

typedef VOID *CHILD_PROCESS;
typedef BOOL (*FOLLOW_CHILD_PROCESS_CALLBACK)(CHILD_PROCESS child, VOID *data);

/* Under -follow_execv, runs before each exec. False lets the new program run natively. */
HATPIN_FUNCTION(PIN_CALLBACK, PIN_AddFollowChildProcessFunction,
                (FOLLOW_CHILD_PROCESS_CALLBACK function, VOID *data));

/* The new program's process id and arguments. They last as long as the callback. */
HATPIN_FUNCTION(OS_PROCESS_ID, CHILD_PROCESS_GetId, (CHILD_PROCESS child));
HATPIN_FUNCTION(VOID, CHILD_PROCESS_GetCommandLine,
                (CHILD_PROCESS child, INT *argc, const CHAR *const **argv));

/* Replaces the hatpin command for the new program, from the launcher's path up to "--". */
HATPIN_FUNCTION(VOID, CHILD_PROCESS_SetPinCommandLine,
                (CHILD_PROCESS child, INT argc, const CHAR *const *argv));

typedef VOID (*DETACH_CALLBACK)(VOID *data);
typedef DETACH_CALLBACK DETACH_PROBED_CALLBACK;

/* Asks for the program to go on natively. Returns at once, and callbacks may still run. */
HATPIN_FUNCTION(VOID, PIN_Detach, (void));
HATPIN_FUNCTION(VOID, PIN_DetachProbed, (void));

/* Runs when the last thread has been detached. Fini callbacks do not follow. */
HATPIN_FUNCTION(PIN_CALLBACK, PIN_AddDetachFunction, (DETACH_CALLBACK function, VOID *data));
HATPIN_FUNCTION(PIN_CALLBACK, PIN_AddDetachFunctionProbed,
                (DETACH_PROBED_CALLBACK function, VOID *data));

/* Whether hatpin joined a running process, and how many threads it began with. */
HATPIN_FUNCTION(BOOL, PIN_IsAttaching, (void));
HATPIN_FUNCTION(UINT32, PIN_GetInitialThreadCount, (void));

/* The mappings that an attach found, by address and without hatpin's own. Call it from `main` or
 * the application-start callback. A launched program has none. `name` is as in /proc/PID/maps. */
typedef struct {
    ADDRINT HATPIN_WORD(start);
    USIZE HATPIN_WORD(size);
    BOOL is_writable, is_shared;
    const CHAR *name;
} HATPIN_MAPPING;
typedef VOID (*HATPIN_MAPPING_CALLBACK)(const HATPIN_MAPPING *mapping, VOID *data);
HATPIN_FUNCTION(VOID, HATPIN_ForEachFoundMapping, (HATPIN_MAPPING_CALLBACK function, VOID *data));

/* The exit status of `hatpin detach` or `hatpin --for`. Unlike an exit, it spares the process. */
HATPIN_FUNCTION(VOID, HATPIN_SetDetachStatus, (UINT8 status));

/* The bytes in one of the program's pointers: 8, or 4 for a 32-bit program. Known from main on. */
HATPIN_FUNCTION(UINT32, HATPIN_PointerSize, (void));

/* Says, before PIN_StartProgram, that the tool goes by HATPIN_PointerSize and not by the size of
 * ADDRINT. Otherwise a 32-bit program gets a warning, unless the tool is built with -m32. */
HATPIN_FUNCTION(VOID, HATPIN_ServeBothWordSizes, (void));

/* The process id, which the tool shares with the program. */
HATPIN_FUNCTION(INT, PIN_GetPid, (void));

/* The absolute paths of the tool's shared object and of the hatpin command. */
HATPIN_FUNCTION(const CHAR *, PIN_ToolFullPath, (void));
HATPIN_FUNCTION(CHAR *, PIN_VmFullPath, (void));

/* An entry of the program's auxiliary vector. In main, those that describe its files are absent. */
HATPIN_FUNCTION(ADDRINT, PIN_GetAuxVectorValue, (ADDRINT type, BOOL *found));

/* Copies until either side faults, and returns the number of bytes copied. */
HATPIN_FUNCTION(size_t, PIN_SafeCopy, (VOID * to, const VOID *from, size_t size));
HATPIN_FUNCTION(size_t, PIN_SafeCopyEx,
                (VOID * to, const VOID *from, size_t size, EXCEPTION_INFO *fault));

/* Whether the page that holds this address can be read, or written. */
HATPIN_FUNCTION(BOOL, PIN_CheckReadAccess, (const VOID *address));
HATPIN_FUNCTION(BOOL, PIN_CheckWriteAccess, (VOID * address));

/* Stores the context's pc and then its return addresses, at most `size`, and returns how many. */
HATPIN_FUNCTION(int, PIN_Backtrace, (const CONTEXT *context, void **addresses, int size));

#endif
