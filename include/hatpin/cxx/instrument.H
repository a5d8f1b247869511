/* What C++ adds to hatpin/instrument.h. Read inside the namespace of pin.H. */
#ifndef HATPIN_CXX_INSTRUMENT_H
#define HATPIN_CXX_INSTRUMENT_H

/* What IARG_MULTI_ELEMENT_OPERAND points at. */
struct IMULTI_ELEMENT_OPERAND : HATPIN_ELEMENTS {
    BOOL IsMemory() const {
        return is_memory;
    }
    BOOL IsRegister() const {
        return !is_memory;
    }
    USIZE Size() const {
        return size;
    }
    ADDRINT Address() const {
        return address;
    }
    UINT32 NumOfElements() const {
        return count;
    }
    USIZE ElementSize(UINT32) const {
        return element_size;
    }
    ADDRINT ElementAddress(UINT32 element) const {
        return static_cast<ADDRINT>(element_address[element]);
    }
    UINT32 ElementOffset(UINT32 element) const {
        return element * element_size;
    }
    UINT32 ElementMaskValue(UINT32 element) const {
        return mask >> element & 1;
    }
    PIN_OP_ELEMENT_ACCESS ElementAccessType(UINT32) const {
        return access;
    }
};

/* What IARG_REWRITE_SCATTERED_MEMOP points at. */
struct ISCATTERED_MEMORY_REWRITE : IMULTI_ELEMENT_OPERAND {
    VOID SetElementAddress(UINT32 element, ADDRINT new_address) {
        element_address[element] = new_address;
    }
};

template <typename Type> inline PARG_T hatpin_parg_of() {
    if (std::is_reference<Type>::value || std::is_pointer<Type>::value)
        return hatpin_parg(PARG_POINTER, sizeof(void *));
    return std::is_enum<Type>::value ? PIN_PARG_ENUM(Type) : PIN_PARG_AGGREGATE(Type);
}
template <> inline PARG_T hatpin_parg_of<void>() {
    return hatpin_parg(PARG_VOID, 0);
}
#define HATPIN_PARG_CASE(type, kind)                                                               \
    template <> inline PARG_T hatpin_parg_of<type>() {                                             \
        return hatpin_parg(kind, sizeof(type));                                                    \
    }
HATPIN_PARG_SCALARS(HATPIN_PARG_CASE)
#define PIN_PARG(...)                                                                              \
    hatpin_parg_spelt(hatpin_parg_of<typename std::remove_cv<__VA_ARGS__>::type>(), #__VA_ARGS__)

#ifndef HATPIN_NO_OLD_NAMES
/* The older form, without options. */
template <typename... Rest>
VOID PIN_CallApplicationFunction(const CONTEXT *context, THREADID thread, CALLINGSTD_TYPE standard,
                                 AFUNPTR function, PARG_T result, Rest... rest) {
    PIN_CallApplicationFunction(context, thread, standard, function, nullptr, result, rest...);
}
#endif

#endif
