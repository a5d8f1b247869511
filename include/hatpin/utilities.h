/* Numbers, text and addresses. In C a returned text lasts for the thread's next seven such calls.
 */
#ifndef HATPIN_UTILITIES_H
#define HATPIN_UTILITIES_H

/* Decimal, padded on the left to `width`. StringBignum puts commas between thousands. */
HATPIN_TEXT_FUNCTION(StringDec, (UINT64 value, UINT32 width, CHAR padding HATPIN_DEFAULT(' ')),
                     (value, width, padding));
HATPIN_TEXT_FUNCTION(StringDecSigned, (INT64 value, UINT32 width, CHAR padding HATPIN_DEFAULT(' ')),
                     (value, width, padding));
HATPIN_TEXT_FUNCTION(StringBignum,
                     (INT64 value, UINT32 width HATPIN_DEFAULT(0),
                      CHAR padding HATPIN_DEFAULT(' ')),
                     (value, width, padding));

/* Hexadecimal with at least `digits` digits, and "0x" if `prefix`. */
HATPIN_TEXT_FUNCTION(StringHex, (UINT64 value, UINT32 digits, BOOL prefix HATPIN_DEFAULT(TRUE)),
                     (value, digits, prefix));
HATPIN_TEXT_FUNCTION(StringHex32, (UINT32 value, UINT32 digits, BOOL prefix HATPIN_DEFAULT(TRUE)),
                     (value, digits, prefix));

/* "0x" and 16 digits, or 8 for a 32-bit ADDRINT. */
HATPIN_TEXT_FUNCTION(StringFromAddrint, (ADDRINT value), (value));
HATPIN_TEXT_FUNCTION(StringFromUint64, (UINT64 value), (value));

/* Fixed-point, with `precision` digits after the point. */
HATPIN_TEXT_FUNCTION(StringFlt, (FLT64 value, UINT32 precision, UINT32 width),
                     (value, precision, width));

/* "T" or "F", and "Y", "N" or "M". */
HATPIN_TEXT_FUNCTION(StringBool, (BOOL value), (value));
HATPIN_TEXT_FUNCTION(StringTri, (TRI value), (value));

/* The number that a text starts with, in decimal or after "0x" in hexadecimal, or else 0. */
HATPIN_FUNCTION(INT32, Int32FromString, (const CHAR *text));
HATPIN_FUNCTION(UINT32, Uint32FromString, (const CHAR *text));
HATPIN_FUNCTION(INT64, Int64FromString, (const CHAR *text));
HATPIN_FUNCTION(UINT64, Uint64FromString, (const CHAR *text));
HATPIN_FUNCTION(ADDRINT, AddrintFromString, (const CHAR *text));
HATPIN_FUNCTION(FLT64, FLT64FromString, (const CHAR *text));

/* ASCII characters, whatever the locale. What is no hexadecimal digit gives -1. */
HATPIN_FUNCTION(BOOL, CharIsSpace, (CHAR character));
HATPIN_FUNCTION(CHAR, CharToUpper, (CHAR character));
HATPIN_FUNCTION(INT, CharToHexDigit, (CHAR character));

/* Fills lines that start with `prefix`, breaking between words once a line has `shortest`
 * characters and the next word would take it past `longest`. */
HATPIN_TEXT_FUNCTION(Reformat,
                     (const CHAR *text, const CHAR *prefix, UINT32 shortest, UINT32 longest),
                     (text, prefix, shortest, longest));

/* Two parts of a path with one slash between them. */
HATPIN_TEXT_FUNCTION(Joinpath, (const CHAR *folder, const CHAR *name), (folder, name));

/* `stem` and then `length` random letters and digits. It creates no file. */
HATPIN_TEXT_FUNCTION(CreateTmpFileName, (const CHAR *stem, UINT32 length), (stem, length));

/* Time since PIN_Init. */
HATPIN_FUNCTION(UINT64, MilliSecondsElapsed, (void));

/* The number of bits that are set. */
HATPIN_INLINE UINT32 BitCount(ADDRINT value) {
    return (UINT32)__builtin_popcountll(value);
}

/* Between addresses and pointers. */
HATPIN_INLINE VOID *Addrint2VoidStar(ADDRINT address) {
    return (VOID *)(PTRINT)address;
}
HATPIN_INLINE ADDRINT VoidStar2Addrint(const VOID *pointer) {
    return (ADDRINT)(PTRINT)pointer;
}

/* The start of the 4 KiB page that holds an address. */
HATPIN_INLINE ADDRINT GetPageOfAddr(ADDRINT address) {
    return address & ~(ADDRINT)0xfff;
}

/* The bytes from `start` up to `end`. */
HATPIN_INLINE size_t PtrDiff(const VOID *end, const VOID *start) {
    return (size_t)((const CHAR *)end - (const CHAR *)start);
}

/* The top of the tool's own stack. */
HATPIN_FUNCTION(const VOID *, GetSp, (void));

/* Private: gives the one object that `make` built from these characters. */
HATPIN_FUNCTION(VOID *, HATPIN_InternText, (const CHAR *text, VOID *(*make)(const CHAR *)));

#endif
