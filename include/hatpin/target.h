/* Version and target macros. */
#ifndef HATPIN_TARGET_H
#define HATPIN_TARGET_H

/* The Pin release that a tool sees. Names from 2.14 and 4.x are there as well. */
#define PIN_PRODUCT_VERSION_MAJOR 3
#define PIN_PRODUCT_VERSION_MINOR 31
#define PIN_BUILD_NUMBER 98869
#define PIN_COMMIT_HASH "hatpin"

/* Tells hatpin from Pin. */
#define HATPIN_ENGINE 1

/* hatpin's own name and version. */
HATPIN_NAME_FUNCTION(PIN_Version, (void), ());

/* Defined here unless the build has done so. */
#ifndef TARGET_LINUX
#define TARGET_LINUX 1
#endif
#if !defined TARGET_IA32E && !defined TARGET_IA32
#define TARGET_IA32E 1
#endif
#if !defined HOST_IA32E && !defined HOST_IA32 && defined TARGET_IA32
#define HOST_IA32 1
#elif !defined HOST_IA32E && !defined HOST_IA32
#define HOST_IA32E 1
#endif

/* Goes with IARG_FAST_ANALYSIS_CALL. Empty, as arguments are always passed in registers. */
#ifndef PIN_FAST_ANALYSIS_CALL
#define PIN_FAST_ANALYSIS_CALL
#endif

#ifndef HATPIN_NO_OLD_NAMES
/* Pin 2's words for linkage. */
#define LOCALFUN static
#define LOCALVAR static
#define LOCALCONST static const
#define LOCALTYPE
#define GLOBALFUN extern
#define GLOBALVAR
#define GLOBALCONST const
#define GLOBALTYPE
#endif

#endif
