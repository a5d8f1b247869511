/* Images, sections, symbols, routines and source lines.
 *
 * Any thread may ask at any time, analysis routines included, with no need for PIN_LockClient.
 * Handles and names can still be read after their image is unloaded. */
#ifndef HATPIN_IMAGES_H
#define HATPIN_IMAGES_H

typedef enum {
    IMG_TYPE_INVALID,
    IMG_TYPE_STATIC,      /* a program at a fixed address that has no loader */
    IMG_TYPE_SHARED,      /* a program at a fixed address that has one */
    IMG_TYPE_SHAREDLIB,   /* a library or a position-independent program */
    IMG_TYPE_RELOCATABLE, /* an object file given to IMG_Open */
    IMG_TYPE_DYNAMIC_CODE,
    IMG_TYPE_API_CREATED,
    IMG_TYPE_LAST
} IMG_TYPE;

typedef enum {
    IMG_PROPERTY_INVALID,
    IMG_PROPERTY_SHSTK_ENABLED, /* marked as fit for shadow stacks */
    IMG_PROPERTY_IBT_ENABLED,   /* marked as fit for indirect branch tracking */
    IMG_PROPERTY_LAST
} IMG_PROPERTY;

typedef enum {
    SEC_TYPE_INVALID,
    SEC_TYPE_UNUSED,
    SEC_TYPE_REGREL,
    SEC_TYPE_DYNREL,
    SEC_TYPE_EXEC,
    SEC_TYPE_DATA,
    SEC_TYPE_DYNAMIC,
    SEC_TYPE_OPD,
    SEC_TYPE_GOT,
    SEC_TYPE_STACK,
    SEC_TYPE_PLTOFF,
    SEC_TYPE_HASH,
    SEC_TYPE_LSDA,
    SEC_TYPE_UNWIND,
    SEC_TYPE_UNWINDINFO,
    SEC_TYPE_REGSYM,
    SEC_TYPE_DYNSYM,
    SEC_TYPE_DEBUG,
    SEC_TYPE_BSS,
    SEC_TYPE_SYMSTR,
    SEC_TYPE_DYNSTR,
    SEC_TYPE_SECSTR,
    SEC_TYPE_COMMENT,
    SEC_TYPE_LOOS,
    SEC_TYPE_USER,
    SEC_TYPE_PROC,
    SEC_TYPE_LAST
} SEC_TYPE;

typedef enum {
    NO_SYMBOLS = 0,
    EXPORT_SYMBOLS = 1, /* either of these two gives every function that has a name */
    DEBUG_SYMBOLS = 2,
    IFUNC_SYMBOLS = 4, /* with them, the resolvers of indirect functions too */
    DEBUG_OR_EXPORT_SYMBOLS = DEBUG_SYMBOLS | EXPORT_SYMBOLS,
    DEBUG_AND_EXPORT_SYMBOLS = DEBUG_OR_EXPORT_SYMBOLS
} SYMBOL_INFO_MODE;

typedef enum {
    UNDECORATION_COMPLETE, /* space::Type::method(int) const */
    UNDECORATION_NAME_ONLY /* space::Type::method */
} UNDECORATION;

typedef VOID (*IMAGECALLBACK)(IMG img, VOID *data);
typedef VOID (*RTN_INSTRUMENT_CALLBACK)(RTN rtn, VOID *data);

/* Turn on function names, before PIN_StartProgram. Otherwise each code section is one routine. */
HATPIN_FUNCTION(VOID, PIN_InitSymbols, (void));
HATPIN_FUNCTION(BOOL, PIN_InitSymbolsAlt, (SYMBOL_INFO_MODE mode));

/* Calls `function` once an image is wholly mapped, before any of its code runs. */
HATPIN_FUNCTION(PIN_CALLBACK, IMG_AddInstrumentFunction, (IMAGECALLBACK function, VOID *data));
/* Calls `function` for each routine of a new image, after the image's own callbacks. */
HATPIN_FUNCTION(PIN_CALLBACK, RTN_AddInstrumentFunction,
                (RTN_INSTRUMENT_CALLBACK function, VOID *data));
/* Calls `function` just before an image is unmapped, and at exit for those that are left. */
HATPIN_FUNCTION(PIN_CALLBACK, IMG_AddUnloadFunction, (IMAGECALLBACK function, VOID *data));

/* The loaded images but the vDSO, in the order of loading. */
HATPIN_FUNCTION(IMG, APP_ImgHead, (void));
HATPIN_FUNCTION(IMG, APP_ImgTail, (void));
HATPIN_FUNCTION(IMG, IMG_Next, (IMG img));
HATPIN_FUNCTION(IMG, IMG_Prev, (IMG img));
/* The handle that stands for no image, and the test for it. */
HATPIN_FUNCTION(IMG, IMG_Invalid, (void));
HATPIN_FUNCTION(BOOL, IMG_Valid, (IMG img));
/* Ids start at 1 and are never reused. An unloaded image is not found. */
HATPIN_FUNCTION(UINT32, IMG_Id, (IMG img));
HATPIN_FUNCTION(IMG, IMG_FindImgById, (UINT32 id));
/* The image that has code or data at an address. */
HATPIN_FUNCTION(IMG, IMG_FindByAddress, (ADDRINT address));

/* Reads a file without loading it, at its link-time addresses. Invalid if it is no image. */
HATPIN_FUNCTION(IMG, IMG_Open, (const CHAR *path));
HATPIN_FUNCTION(VOID, IMG_Close, (IMG img));

/* The absolute path by which the file was opened, or "[vdso]". */
HATPIN_NAME_FUNCTION(IMG_Name, (IMG img), (img));
/* What kind of file it is, and what its notes promise. */
HATPIN_FUNCTION(IMG_TYPE, IMG_Type, (IMG img));
HATPIN_FUNCTION(BOOL, IMG_HasProperty, (IMG img, IMG_PROPERTY property));
/* Its part in the process. A static executable is a program without a loader, PIE or not. */
HATPIN_FUNCTION(BOOL, IMG_IsMainExecutable, (IMG img));
HATPIN_FUNCTION(BOOL, IMG_IsStaticExecutable, (IMG img));
HATPIN_FUNCTION(BOOL, IMG_IsInterpreter, (IMG img));
HATPIN_FUNCTION(BOOL, IMG_IsVDSO, (IMG img));
/* Whether it is a Windows program or DLL, whose code follows the conventions of Windows. */
HATPIN_FUNCTION(BOOL, HATPIN_IMG_IsPE, (IMG img));
/* Whether it, or its separate debug file, has a table of source lines. */
HATPIN_FUNCTION(BOOL, IMG_hasLinesData, (IMG img));

/* Its first and last byte in memory, and what was added to its link-time addresses. */
HATPIN_FUNCTION(ADDRINT, IMG_LowAddress, (IMG img));
HATPIN_FUNCTION(ADDRINT, IMG_HighAddress, (IMG img));
HATPIN_FUNCTION(ADDRINT, IMG_LoadOffset, (IMG img));
/* The runs of memory that it occupies, each with its first and last byte. */
HATPIN_FUNCTION(UINT32, IMG_NumRegions, (IMG img));
HATPIN_FUNCTION(ADDRINT, IMG_RegionLowAddress, (IMG img, UINT32 region));
HATPIN_FUNCTION(ADDRINT, IMG_RegionHighAddress, (IMG img, UINT32 region));
/* Its entry point in memory. */
HATPIN_FUNCTION(ADDRINT, IMG_EntryAddress, (IMG img));
/* A copy of the whole file, which lasts until the image is unloaded or closed; then both are 0. */
HATPIN_FUNCTION(ADDRINT, IMG_StartAddress, (IMG img));
HATPIN_FUNCTION(USIZE, IMG_SizeMapped, (IMG img));
/* 0, since x86 code has no global pointer. */
HATPIN_FUNCTION(ADDRINT, IMG_Gp, (IMG img));

/* An image's sections, in the order of the file. */
HATPIN_FUNCTION(SEC, IMG_SecHead, (IMG img));
HATPIN_FUNCTION(SEC, IMG_SecTail, (IMG img));
HATPIN_FUNCTION(SEC, SEC_Next, (SEC sec));
HATPIN_FUNCTION(SEC, SEC_Prev, (SEC sec));
HATPIN_FUNCTION(IMG, SEC_Img, (SEC sec));
/* The handle that stands for no section, and the test for it. */
HATPIN_FUNCTION(SEC, SEC_Invalid, (void));
HATPIN_FUNCTION(BOOL, SEC_Valid, (SEC sec));
/* What a section is called and what it holds. */
HATPIN_NAME_FUNCTION(SEC_Name, (SEC sec), (sec));
HATPIN_FUNCTION(SEC_TYPE, SEC_Type, (SEC sec));
/* Whether it is part of the program's memory, and where; the address is 0 if it is not. */
HATPIN_FUNCTION(BOOL, SEC_Mapped, (SEC sec));
HATPIN_FUNCTION(ADDRINT, SEC_Address, (SEC sec));
HATPIN_FUNCTION(USIZE, SEC_Size, (SEC sec));
/* Its bytes within the copy at IMG_StartAddress, or null if the file holds none. */
HATPIN_FUNCTION(const VOID *, SEC_Data, (SEC sec));
/* Its permissions, as the file states them. */
HATPIN_FUNCTION(BOOL, SEC_IsReadable, (SEC sec));
HATPIN_FUNCTION(BOOL, SEC_IsWriteable, (SEC sec));
HATPIN_FUNCTION(BOOL, SEC_IsExecutable, (SEC sec));

/* The names of an image's functions, by address. */
HATPIN_FUNCTION(SYM, IMG_RegsymHead, (IMG img));
HATPIN_FUNCTION(SYM, SYM_Next, (SYM sym));
HATPIN_FUNCTION(SYM, SYM_Prev, (SYM sym));
/* The handle that stands for no symbol, and the test for it. */
HATPIN_FUNCTION(SYM, SYM_Invalid, (void));
HATPIN_FUNCTION(BOOL, SYM_Valid, (SYM sym));
/* The name as the linker sees it, without a version. */
HATPIN_NAME_FUNCTION(SYM_Name, (SYM sym), (sym));
/* Its address in memory, its distance from IMG_LowAddress, and the file's number for its section.
 */
HATPIN_FUNCTION(ADDRINT, SYM_Address, (SYM sym));
HATPIN_FUNCTION(ADDRINT, SYM_Value, (SYM sym));
HATPIN_FUNCTION(UINT32, SYM_Index, (SYM sym));
/* Whether other images can link to it. */
HATPIN_FUNCTION(BOOL, SYM_Dynamic, (SYM sym));
/* Whether the file lacks it: an import stub, an ifunc's implementation or a made-up routine. */
HATPIN_FUNCTION(BOOL, SYM_GeneratedByPin, (SYM sym));
/* Whether it names the code that an indirect function runs, or the code that makes that choice. */
HATPIN_FUNCTION(BOOL, SYM_IFuncImplementation, (SYM sym));
HATPIN_FUNCTION(BOOL, SYM_IFuncResolver, (SYM sym));

/* A section's routines, by address. Together they cover a code section. */
HATPIN_FUNCTION(RTN, SEC_RtnHead, (SEC sec));
HATPIN_FUNCTION(RTN, SEC_RtnTail, (SEC sec));
HATPIN_FUNCTION(RTN, RTN_Next, (RTN rtn));
HATPIN_FUNCTION(RTN, RTN_Prev, (RTN rtn));
HATPIN_FUNCTION(SEC, RTN_Sec, (RTN rtn));
/* The handle that stands for no routine, and the test for it. */
HATPIN_FUNCTION(RTN, RTN_Invalid, (void));
HATPIN_FUNCTION(BOOL, RTN_Valid, (RTN rtn));
/* Finds a routine by any of its names. An indirect function gives its implementation, and a
 * forwarded export the routine that it leads to, in another image, once that is loaded. */
HATPIN_FUNCTION(RTN, RTN_FindByName, (IMG img, const CHAR *name));
/* The routine whose range holds an address; and its name, or "" if there is none. */
HATPIN_FUNCTION(RTN, RTN_FindByAddress, (ADDRINT address));
HATPIN_TEXT_FUNCTION(RTN_FindNameByAddress, (ADDRINT address), (address));
/* The range of that routine, which the unwind table narrows to one function if the routine is
 * artificial. False if there is no routine. */
HATPIN_FUNCTION(BOOL, HATPIN_FindFunctionRange, (ADDRINT address, ADDRINT *start, USIZE *size));
/* Splits the routine at an address, or renames the one that starts there. Invalid outside code. */
HATPIN_FUNCTION(RTN, RTN_CreateAt, (ADDRINT address, const CHAR *name));

/* The most public of its names, and the symbol that has this name. */
HATPIN_NAME_FUNCTION(RTN_Name, (RTN rtn), (rtn));
HATPIN_FUNCTION(SYM, RTN_Sym, (RTN rtn));
/* A small number that no other routine has had. */
HATPIN_FUNCTION(UINT32, RTN_Id, (RTN rtn));
/* Where it starts. */
HATPIN_FUNCTION(ADDRINT, RTN_Address, (RTN rtn));
HATPIN_FUNCTION(AFUNPTR, RTN_Funptr, (RTN rtn));
/* The bytes of its own code, and the distance to the next routine or the end of the section. */
HATPIN_FUNCTION(USIZE, RTN_Size, (RTN rtn));
HATPIN_FUNCTION(USIZE, RTN_Range, (RTN rtn));
/* Whether it only fills a gap between symbols. It then has the name of its section, or
 * sub_ADDRESS if the function table of a PE file lists it. */
HATPIN_FUNCTION(BOOL, RTN_IsArtificial, (RTN rtn));
/* From the resolver of an indirect function to the code that it chooses, and back. */
HATPIN_FUNCTION(RTN, RTN_IFuncImplementation, (RTN rtn));
HATPIN_FUNCTION(RTN, RTN_IFuncResolver, (RTN rtn));
/* False, 0 and null: every routine and image comes from a file, as generated code has none. */
HATPIN_FUNCTION(BOOL, RTN_IsDynamic, (RTN rtn));
HATPIN_FUNCTION(UINT, RTN_DynamicMethodId, (RTN rtn));
HATPIN_FUNCTION(VOID *, IMG_DynamicRawData, (IMG img));

/* Calls `function` for each run of code at which a statement begins. In optimised code several
 * may begin at one address, and all but the last have the size 0. The file's name lasts. */
typedef VOID (*HATPIN_STATEMENT_CALLBACK)(ADDRINT address, USIZE size, const CHAR *file, INT32 line,
                                          VOID *data);
HATPIN_FUNCTION(VOID, HATPIN_IMG_ForEachStatement,
                (IMG img, HATPIN_STATEMENT_CALLBACK function, VOID *data));

/* Calls `function` for each inlined function that an instruction is part of, innermost first, with
 * the place that called it, or "" and 0. A C++ name may be mangled. Both texts last. */
typedef VOID (*HATPIN_INLINED_CALLBACK)(const CHAR *name, const CHAR *file, INT32 line, VOID *data);
HATPIN_FUNCTION(VOID, HATPIN_ForEachInlinedCall,
                (ADDRINT address, HATPIN_INLINED_CALLBACK function, VOID *data));

/* What the unwind tables say of an instruction, for a tool that walks many stacks and keeps the
 * rules. The frame's top is the caller's stack pointer, and the return address lies just below it.
 * False in the outermost function, in a signal's frame and in code without tables. */
typedef struct {
    BOOL from_frame_pointer;     /* the top is REG_GBP + offset, not REG_STACK_PTR + offset */
    BOOL is_indirect;            /* the top is the word stored at that address */
    BOOL saves_frame_pointer;    /* the caller's REG_GBP is stored at the top + saved_offset */
    BOOL saved_by_frame_pointer; /* it is at REG_GBP + saved_offset instead */
    INT32 offset, saved_offset;
} HATPIN_FRAME_RULE;
HATPIN_FUNCTION(BOOL, HATPIN_GetFrameRule, (ADDRINT address, HATPIN_FRAME_RULE *rule));

#ifndef __cplusplus
/* Demangles a C++ name, and gives any other as it is. */
HATPIN_TEXT_FUNCTION(PIN_UndecorateSymbolName, (const CHAR *name, UNDECORATION style),
                     (name, style));
/* The place in the source, or 0, 0 and "". Any of the pointers may be null. */
HATPIN_FUNCTION(VOID, PIN_GetSourceLocation,
                (ADDRINT address, INT32 *column, INT32 *line, const CHAR **file));
#endif

#ifndef HATPIN_NO_OLD_NAMES
/* The entry point as the file states it. */
HATPIN_OLD_FUNCTION(ADDRINT, IMG_Entry, (IMG img), (img));
/* The same as SYM_IFuncResolver. */
HATPIN_OLD_FUNCTION(BOOL, SYM_IFunc, (SYM sym), (sym));
/* Like PIN_GetSourceLocation, but an unknown file is null. */
HATPIN_OLD_FUNCTION(VOID, PIN_FindLineFileByAddress,
                    (ADDRINT address, INT32 *line, const CHAR **file), (address, line, file));
HATPIN_OLD_FUNCTION(VOID, PIN_FindColumnLineFileByAddress,
                    (ADDRINT address, INT32 *column, INT32 *line, const CHAR **file),
                    (address, column, line, file));
#endif

#endif
