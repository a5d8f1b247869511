/* Traces, blocks and inserted calls. */
#ifndef HATPIN_INSTRUMENT_H
#define HATPIN_INSTRUMENT_H

#include "arguments.h"
#include "routines.h"

/* Has `function` see each trace, or each instruction of one, just before it is translated. The
 * handles last until it returns. */
typedef VOID (*TRACE_INSTRUMENT_CALLBACK)(TRACE trace, VOID *data);
typedef VOID (*INS_INSTRUMENT_CALLBACK)(INS ins, VOID *data);
HATPIN_FUNCTION(PIN_CALLBACK, TRACE_AddInstrumentFunction,
                (TRACE_INSTRUMENT_CALLBACK function, VOID *data));
HATPIN_FUNCTION(PIN_CALLBACK, INS_AddInstrumentFunction,
                (INS_INSTRUMENT_CALLBACK function, VOID *data));

/* A trace is contiguous code with one entry, which conditional branches split into blocks. */
HATPIN_FUNCTION(ADDRINT, TRACE_Address, (TRACE trace));
HATPIN_FUNCTION(USIZE, TRACE_Size, (TRACE trace));
HATPIN_FUNCTION(UINT32, TRACE_NumBbl, (TRACE trace));
HATPIN_FUNCTION(UINT32, TRACE_NumIns, (TRACE trace));
HATPIN_FUNCTION(BBL, TRACE_BblHead, (TRACE trace));
HATPIN_FUNCTION(BBL, TRACE_BblTail, (TRACE trace));
HATPIN_FUNCTION(BOOL, TRACE_HasFallThrough, (TRACE trace));

/* The routine that holds the first byte; invalid for generated code. */
HATPIN_FUNCTION(RTN, TRACE_Rtn, (TRACE trace));
HATPIN_FUNCTION(RTN, INS_Rtn, (INS ins));

/* Blocks. Going past either end of the trace gives an invalid handle. */
HATPIN_FUNCTION(BBL, BBL_Invalid, (void));
HATPIN_FUNCTION(BOOL, BBL_Valid, (BBL bbl));
HATPIN_FUNCTION(BBL, BBL_Next, (BBL bbl));
HATPIN_FUNCTION(BBL, BBL_Prev, (BBL bbl));
HATPIN_FUNCTION(ADDRINT, BBL_Address, (BBL bbl));
HATPIN_FUNCTION(USIZE, BBL_Size, (BBL bbl));
HATPIN_FUNCTION(UINT32, BBL_NumIns, (BBL bbl));
HATPIN_FUNCTION(INS, BBL_InsHead, (BBL bbl));
HATPIN_FUNCTION(INS, BBL_InsTail, (BBL bbl));
HATPIN_FUNCTION(BOOL, BBL_HasFallThrough, (BBL bbl));

/* Instructions. Going past either end of the block or open routine gives an invalid handle. */
HATPIN_FUNCTION(INS, INS_Invalid, (void));
HATPIN_FUNCTION(BOOL, INS_Valid, (INS ins));
HATPIN_FUNCTION(INS, INS_Next, (INS ins));
HATPIN_FUNCTION(INS, INS_Prev, (INS ins));

/* Tools only ever see the program's own instructions: these give true, true and false. */
HATPIN_FUNCTION(BOOL, BBL_Original, (BBL bbl));
HATPIN_FUNCTION(BOOL, INS_IsOriginal, (INS ins));
HATPIN_FUNCTION(BOOL, INS_IsAddedForFunctionReplacement, (INS ins));

/* Whether the instruction has this insertion point, or can supply this argument at some point. */
HATPIN_FUNCTION(BOOL, INS_IsValidForIpointAfter, (INS ins));
HATPIN_FUNCTION(BOOL, INS_IsValidForIpointTakenBranch, (INS ins));
HATPIN_FUNCTION(BOOL, INS_IsValidForIarg, (INS ins, IARG_TYPE type));

/* Inserts a call to `function`, with the IARG list that follows. For a trace,
 * IPOINT_TAKEN_BRANCH means each of its branches. */
HATPIN_FUNCTION(VOID, INS_InsertCall, (INS ins, IPOINT where, AFUNPTR function, ...));
HATPIN_FUNCTION(VOID, BBL_InsertCall, (BBL bbl, IPOINT where, AFUNPTR function, ...));
HATPIN_FUNCTION(VOID, TRACE_InsertCall, (TRACE trace, IPOINT where, AFUNPTR function, ...));

/* A Then call runs if the If call before it, at the same point and order, returned non-zero. */
HATPIN_FUNCTION(VOID, INS_InsertIfCall, (INS ins, IPOINT where, AFUNPTR function, ...));
HATPIN_FUNCTION(VOID, INS_InsertThenCall, (INS ins, IPOINT where, AFUNPTR function, ...));
HATPIN_FUNCTION(VOID, BBL_InsertIfCall, (BBL bbl, IPOINT where, AFUNPTR function, ...));
HATPIN_FUNCTION(VOID, BBL_InsertThenCall, (BBL bbl, IPOINT where, AFUNPTR function, ...));
HATPIN_FUNCTION(VOID, TRACE_InsertIfCall, (TRACE trace, IPOINT where, AFUNPTR function, ...));
HATPIN_FUNCTION(VOID, TRACE_InsertThenCall, (TRACE trace, IPOINT where, AFUNPTR function, ...));

/* Skipped when IARG_EXECUTING is false. In a pair the If call always runs. */
HATPIN_FUNCTION(VOID, INS_InsertPredicatedCall, (INS ins, IPOINT where, AFUNPTR function, ...));
HATPIN_FUNCTION(VOID, INS_InsertIfPredicatedCall, (INS ins, IPOINT where, AFUNPTR function, ...));
HATPIN_FUNCTION(VOID, INS_InsertThenPredicatedCall, (INS ins, IPOINT where, AFUNPTR function, ...));

/* Calls `function` the first time that this copy of `ins` is reached, before its other calls and
 * with the client lock held. The call then leaves the code, which runs as fast as without it.
 * An instruction of a trace can have one such call; one of an open routine cannot. */
HATPIN_FUNCTION(VOID, HATPIN_INS_InsertFirstRunCall,
                (INS ins, VOID (*function)(VOID *data), VOID *data));

/* A register of the tool's own, with a value for each thread; invalid once all 30 are claimed. */
HATPIN_FUNCTION(REG, PIN_ClaimToolRegister, (void));

/* Gives each thread a buffer of records. `function` gets it when it is full and when the thread
 * ends, and returns the buffer to go on with. Invalid after 10, or for a record of over a page. */
typedef UINT32 BUFFER_ID;
#define BUFFER_ID_INVALID 0u
typedef VOID *(*TRACE_BUFFER_CALLBACK)(BUFFER_ID id, THREADID thread, const CONTEXT *context,
                                       VOID *buffer, UINT64 records, VOID *data);
HATPIN_FUNCTION(BUFFER_ID, PIN_DefineTraceBuffer,
                (size_t record_size, UINT32 pages, TRACE_BUFFER_CALLBACK function, VOID *data));

/* Appends a record. Each argument in the list is followed by its offset in the record. */
HATPIN_FUNCTION(VOID, INS_InsertFillBuffer, (INS ins, IPOINT where, BUFFER_ID id, ...));
HATPIN_FUNCTION(VOID, INS_InsertFillBufferPredicated, (INS ins, IPOINT where, BUFFER_ID id, ...));
HATPIN_FUNCTION(VOID, INS_InsertFillBufferThen, (INS ins, IPOINT where, BUFFER_ID id, ...));

/* Further buffers, for the callback to return. */
HATPIN_FUNCTION(VOID *, PIN_AllocateBuffer, (BUFFER_ID id));
HATPIN_FUNCTION(VOID, PIN_DeallocateBuffer, (BUFFER_ID id, VOID *buffer));

/* Where the thread's next record will go. */
HATPIN_FUNCTION(VOID *, PIN_GetBufferPointer, (const CONTEXT *context, BUFFER_ID id));

/* The instruction does not run. Its calls do, and queries still describe it. */
HATPIN_FUNCTION(VOID, INS_Delete, (INS ins));

/* Leaves for another address, after the calls at IPOINT_BEFORE or IPOINT_AFTER. */
HATPIN_FUNCTION(VOID, INS_InsertDirectJump, (INS ins, IPOINT where, ADDRINT target));
HATPIN_FUNCTION(VOID, INS_InsertIndirectJump, (INS ins, IPOINT where, REG target));

/* Swaps a register among the explicit operands that are read, or else written. False if there is
 * none, or no such instruction exists. */
HATPIN_FUNCTION(BOOL, INS_ChangeReg, (INS ins, REG old_reg, REG new_reg, BOOL as_read));

/* The memory operand, explicit or not, uses the address in `reg` as its lowest one. */
HATPIN_FUNCTION(VOID, INS_RewriteMemoryOperand, (INS ins, UINT32 memory_operand, REG reg));

/* A gather or scatter uses the addresses that a call left in IARG_REWRITE_SCATTERED_MEMOP. */
HATPIN_FUNCTION(VOID, INS_RewriteScatteredMemoryOperand, (INS ins, UINT32 memory_operand));

/* Code can have several translations. A thread starts in version 0 and keeps its version until it
 * leaves through a block, or one after it in the trace, that has another target version. */
HATPIN_FUNCTION(ADDRINT, TRACE_Version, (TRACE trace));
HATPIN_FUNCTION(VOID, BBL_SetTargetVersion, (BBL bbl, ADDRINT version));

/* Goes on at `ins` in `version` if `reg` holds `value`. The list may have IARG_CALL_ORDER. */
HATPIN_FUNCTION(VOID, INS_InsertVersionCase, (INS ins, REG reg, INT32 value, ADDRINT version, ...));

/* Code is instrumented again when it is next reached. The range includes `last`. */
HATPIN_FUNCTION(VOID, PIN_RemoveInstrumentation, (void));
HATPIN_FUNCTION(VOID, PIN_RemoveInstrumentationInRange, (ADDRINT first, ADDRINT last));

/* Tells `function` of translated code that the program changed, unless SMC_DISABLE was set. The
 * program runs its new code either way. */
typedef VOID (*SMC_CALLBACK)(ADDRINT first, ADDRINT last, VOID *data);
typedef enum { SMC_ENABLE, SMC_DISABLE } SMC_ENABLE_DISABLE_TYPE;
HATPIN_FUNCTION(VOID, TRACE_AddSmcDetectedFunction, (SMC_CALLBACK function, VOID *data));
HATPIN_FUNCTION(VOID, PIN_SetSmcSupport, (SMC_ENABLE_DISABLE_TYPE setting));

/* Has `function` supply the code to translate, and return how many bytes it could. */
typedef size_t (*FETCH_CALLBACK)(void *buffer, ADDRINT address, size_t size, EXCEPTION_INFO *fault,
                                 VOID *data);
HATPIN_FUNCTION(VOID, PIN_AddFetchFunction, (FETCH_CALLBACK function, VOID *data));

/* Copies code as the translator would see it. `fault` may be null. */
HATPIN_FUNCTION(size_t, PIN_FetchCode,
                (void *buffer, const VOID *address, size_t size, EXCEPTION_INFO *fault));

#ifndef HATPIN_NO_OLD_NAMES
/* The same as PIN_RemoveInstrumentation, for everything, a range or one address. */
HATPIN_OLD_FUNCTION(BOOL, CODECACHE_FlushCache, (void), ());
HATPIN_OLD_FUNCTION(VOID, CODECACHE_InvalidateRange, (ADDRINT first, ADDRINT last), (first, last));
HATPIN_OLD_FUNCTION(VOID, CODECACHE_InvalidateTraceAtProgramAddress, (ADDRINT address), (address));

/* The cache's size in bytes. A limit must be one that -cc_memory_size would take. */
HATPIN_OLD_FUNCTION(UINT32, CODECACHE_CodeMemUsed, (void), ());
HATPIN_OLD_FUNCTION(UINT32, CODECACHE_CacheSizeLimit, (void), ());
HATPIN_OLD_FUNCTION(BOOL, CODECACHE_ChangeCacheLimit, (USIZE bytes), (bytes));
#endif

#endif
