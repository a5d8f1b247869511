/* How the lists under hatpin/ declare a function once for both hatpin.h and pin.H.
 *
 * Each function keeps Pin's name in source and is exported from libhatpin.so as hatpin_NAME,
 * and as hatpin32_NAME for a tool that is built with TARGET_IA32. */
#ifndef HATPIN_DECLARE_H
#define HATPIN_DECLARE_H

#if defined TARGET_IA32 && defined TARGET_IA32E
#error "Define only one of TARGET_IA32 and TARGET_IA32E."
#elif defined __i386__
#error "A tool is x86-64 code. For 32-bit programs, replace the compiler's -m32 with -DTARGET_IA32."
#endif

/* HATPIN_WORD declares an ADDRINT or USIZE member, which takes 8 bytes in either case. */
#ifdef TARGET_IA32
#define HATPIN_SYMBOL(name) __asm__("hatpin32_" #name) __attribute__((visibility("default")))
#define HATPIN_WORD(name) name __attribute__((aligned(8))), name##_upper_half
#else
#define HATPIN_SYMBOL(name) __asm__("hatpin_" #name) __attribute__((visibility("default")))
#define HATPIN_WORD(name) name
#endif

#define HATPIN_FUNCTION(result, name, parameters) result name parameters HATPIN_SYMBOL(name)

#ifdef __cplusplus
/* Text that lasts until the thread's next such call in C, and is a std::string in C++. */
#define HATPIN_TEXT_FUNCTION(name, parameters, arguments)                                          \
    const char *hatpin_text_##name parameters HATPIN_SYMBOL(name);                                 \
    inline std::string name parameters {                                                           \
        return hatpin_text_##name arguments;                                                       \
    }
/* A name that tools may keep: C++ gets a reference to a string that is never freed. */
#define HATPIN_NAME_FUNCTION(name, parameters, arguments)                                          \
    const char *hatpin_text_##name parameters HATPIN_SYMBOL(name);                                 \
    inline const std::string &name parameters {                                                    \
        return ::hatpin::kept_string(hatpin_text_##name arguments);                                \
    }
/* A name that Pin has removed. It is a template so that a tool's own stand-in wins over it. */
#define HATPIN_OLD_FUNCTION(result, name, parameters, arguments)                                   \
    result hatpin_old_##name parameters HATPIN_SYMBOL(name);                                       \
    template <int = 0> result name parameters {                                                    \
        return hatpin_old_##name arguments;                                                        \
    }
#define HATPIN_DEFAULT(value) = value
#define HATPIN_INLINE inline
#define HATPIN_OLD_INLINE template <int = 0> inline
#define HATPIN_MEMBERS(...) __VA_ARGS__
#else
#define HATPIN_TEXT_FUNCTION(name, parameters, arguments)                                          \
    const char *name parameters HATPIN_SYMBOL(name)
#define HATPIN_NAME_FUNCTION HATPIN_TEXT_FUNCTION
#define HATPIN_OLD_FUNCTION(result, name, parameters, arguments)                                   \
    HATPIN_FUNCTION(result, name, parameters)
#define HATPIN_DEFAULT(value)
#define HATPIN_INLINE static inline
#define HATPIN_OLD_INLINE static inline
#define HATPIN_MEMBERS(...)
#endif

#endif
