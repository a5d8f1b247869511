/* The decoding part of Intel XED's interface, served by Zydis. */
#ifndef HATPIN_XED_H
#define HATPIN_XED_H

#include <hatpin/xed_enums.h>

typedef uint8_t xed_uint8_t;
typedef uint16_t xed_uint16_t;
typedef uint32_t xed_uint32_t;
typedef uint64_t xed_uint64_t;
typedef int8_t xed_int8_t;
typedef int16_t xed_int16_t;
typedef int32_t xed_int32_t;
typedef int64_t xed_int64_t;
typedef int xed_int_t;
typedef unsigned int xed_uint_t;
typedef unsigned int xed_bool_t;

#define XED_MAX_INSTRUCTION_BYTES 15
#define XED_STATIC_CAST(type, value) ((type)(value))
#define XED_REINTERPRET_CAST(type, value) ((type)(value))

typedef enum {
    XED_ADDRESS_WIDTH_INVALID = 0,
    XED_ADDRESS_WIDTH_16b = 2,
    XED_ADDRESS_WIDTH_32b = 4,
    XED_ADDRESS_WIDTH_64b = 8,
    XED_ADDRESS_WIDTH_LAST
} xed_address_width_enum_t;

typedef struct xed_state_s {
    xed_machine_mode_enum_t mmode;
    xed_address_width_enum_t stack_addr_width;
} xed_state_t;

/* May be copied. An xed_inst_t or xed_operand_t lasts as long as the one that it came from. */
typedef struct xed_decoded_inst_s {
    xed_uint64_t opaque[160];
} xed_decoded_inst_t;
typedef struct xed_inst_s xed_inst_t;
typedef struct xed_operand_s xed_operand_t;

/* A bit for each xed_attribute_enum_t. */
typedef struct {
    xed_uint64_t a1, a2;
} xed_attributes_t;

/* Writes the name of the symbol at or before `address` and its distance; 0 if there is none. */
typedef int (*xed_disassembly_callback_fn_t)(xed_uint64_t address, char *symbol,
                                             xed_uint32_t symbol_size, xed_uint64_t *offset,
                                             void *context);

/* The name of a value, in upper case and without the prefix. */
HATPIN_FUNCTION(const char *, xed_iclass_enum_t2str, (xed_iclass_enum_t value));
HATPIN_FUNCTION(const char *, xed_category_enum_t2str, (xed_category_enum_t value));
HATPIN_FUNCTION(const char *, xed_extension_enum_t2str, (xed_extension_enum_t value));
HATPIN_FUNCTION(const char *, xed_isa_set_enum_t2str, (xed_isa_set_enum_t value));
HATPIN_FUNCTION(const char *, xed_attribute_enum_t2str, (xed_attribute_enum_t value));
HATPIN_FUNCTION(const char *, xed_reg_enum_t2str, (xed_reg_enum_t value));
HATPIN_FUNCTION(const char *, xed_reg_class_enum_t2str, (xed_reg_class_enum_t value));
HATPIN_FUNCTION(const char *, xed_error_enum_t2str, (xed_error_enum_t value));
HATPIN_FUNCTION(const char *, xed_syntax_enum_t2str, (xed_syntax_enum_t value));
HATPIN_FUNCTION(const char *, xed_machine_mode_enum_t2str, (xed_machine_mode_enum_t value));
HATPIN_FUNCTION(const char *, xed_operand_enum_t2str, (xed_operand_enum_t value));
HATPIN_FUNCTION(const char *, xed_operand_action_enum_t2str, (xed_operand_action_enum_t value));
HATPIN_FUNCTION(const char *, xed_operand_visibility_enum_t2str,
                (xed_operand_visibility_enum_t value));
HATPIN_FUNCTION(const char *, xed_operand_element_type_enum_t2str,
                (xed_operand_element_type_enum_t value));

/* The value of such a name, or INVALID. */
HATPIN_FUNCTION(xed_iclass_enum_t, str2xed_iclass_enum_t, (const char *name));
HATPIN_FUNCTION(xed_category_enum_t, str2xed_category_enum_t, (const char *name));
HATPIN_FUNCTION(xed_extension_enum_t, str2xed_extension_enum_t, (const char *name));
HATPIN_FUNCTION(xed_reg_enum_t, str2xed_reg_enum_t, (const char *name));

/* A register's width in 32-bit mode and in 64-bit mode. */
HATPIN_FUNCTION(xed_uint32_t, xed_get_register_width_bits, (xed_reg_enum_t reg));
HATPIN_FUNCTION(xed_uint32_t, xed_get_register_width_bits64, (xed_reg_enum_t reg));
/* The widest register that contains `reg`, in 64-bit mode and in 32-bit mode. */
HATPIN_FUNCTION(xed_reg_enum_t, xed_get_largest_enclosing_register, (xed_reg_enum_t reg));
HATPIN_FUNCTION(xed_reg_enum_t, xed_get_largest_enclosing_register32, (xed_reg_enum_t reg));
/* A register's class, which is GPR for all general registers; their class by width. */
HATPIN_FUNCTION(xed_reg_class_enum_t, xed_reg_class, (xed_reg_enum_t reg));
HATPIN_FUNCTION(xed_reg_class_enum_t, xed_gpr_reg_class, (xed_reg_enum_t reg));

/* Optional: the tables are constant. */
HATPIN_FUNCTION(void, xed_tables_init, (void));

/* Filling in a machine mode. */
HATPIN_FUNCTION(void, xed_state_zero, (xed_state_t * state));
HATPIN_FUNCTION(void, xed_state_init,
                (xed_state_t * state, xed_machine_mode_enum_t mode,
                 xed_address_width_enum_t ignored, xed_address_width_enum_t stack_width));
HATPIN_FUNCTION(void, xed_state_init2,
                (xed_state_t * state, xed_machine_mode_enum_t mode,
                 xed_address_width_enum_t stack_width));
HATPIN_FUNCTION(void, xed_state_set_machine_mode,
                (xed_state_t * state, xed_machine_mode_enum_t mode));
HATPIN_FUNCTION(void, xed_state_set_stack_address_width,
                (xed_state_t * state, xed_address_width_enum_t stack_width));

/* Emptying an instruction and giving it a mode, before xed_decode. */
HATPIN_FUNCTION(void, xed_decoded_inst_zero, (xed_decoded_inst_t * xedd));
HATPIN_FUNCTION(void, xed_decoded_inst_zero_keep_mode, (xed_decoded_inst_t * xedd));
HATPIN_FUNCTION(void, xed_decoded_inst_zero_set_mode,
                (xed_decoded_inst_t * xedd, const xed_state_t *state));
HATPIN_FUNCTION(void, xed_decoded_inst_set_mode,
                (xed_decoded_inst_t * xedd, xed_machine_mode_enum_t mode,
                 xed_address_width_enum_t stack_width));

/* Decodes one instruction of a 64-bit or 32-bit mode. Reads no byte past its end. */
HATPIN_FUNCTION(xed_error_enum_t, xed_decode,
                (xed_decoded_inst_t * xedd, const xed_uint8_t *bytes, unsigned int available));
HATPIN_FUNCTION(xed_error_enum_t, xed_ild_decode,
                (xed_decoded_inst_t * xedd, const xed_uint8_t *bytes, unsigned int available));
/* Whether the last decode succeeded. */
HATPIN_FUNCTION(xed_bool_t, xed_decoded_inst_valid, (const xed_decoded_inst_t *xedd));

/* Writes the text of the instruction at `address`; 0 if it is invalid or does not fit. */
HATPIN_FUNCTION(xed_bool_t, xed_format_context,
                (xed_syntax_enum_t syntax, const xed_decoded_inst_t *xedd, char *text, int size,
                 xed_uint64_t address, void *context,
                 xed_disassembly_callback_fn_t find_symbol HATPIN_DEFAULT(0)));

/* The length in bytes, and one of those bytes. */
HATPIN_FUNCTION(xed_uint_t, xed_decoded_inst_get_length, (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_uint8_t, xed_decoded_inst_get_byte,
                (const xed_decoded_inst_t *xedd, xed_uint_t index));

/* What kind of instruction it is. */
HATPIN_FUNCTION(xed_iclass_enum_t, xed_decoded_inst_get_iclass, (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_category_enum_t, xed_decoded_inst_get_category,
                (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_extension_enum_t, xed_decoded_inst_get_extension,
                (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_isa_set_enum_t, xed_decoded_inst_get_isa_set, (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_bool_t, xed_classify_sse, (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_bool_t, xed_classify_avx, (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_bool_t, xed_classify_avx512, (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_bool_t, xed_classify_avx512_maskop, (const xed_decoded_inst_t *xedd));

/* One attribute, and all of them. */
HATPIN_FUNCTION(xed_uint32_t, xed_decoded_inst_get_attribute,
                (const xed_decoded_inst_t *xedd, xed_attribute_enum_t attribute));
HATPIN_FUNCTION(xed_attributes_t, xed_decoded_inst_get_attributes,
                (const xed_decoded_inst_t *xedd));

/* In bits: the mode's word, the operand size, and the vector length (0 without VEX or EVEX). */
HATPIN_FUNCTION(xed_uint_t, xed_decoded_inst_get_machine_mode_bits,
                (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_uint32_t, xed_decoded_inst_get_operand_width, (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_uint_t, xed_decoded_inst_vector_length_bits, (const xed_decoded_inst_t *xedd));

/* Whether an AVX-512 mask applies, and what it does to the elements that it leaves out. */
HATPIN_FUNCTION(xed_bool_t, xed_decoded_inst_masking, (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_bool_t, xed_decoded_inst_merging, (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_bool_t, xed_decoded_inst_zeroing, (const xed_decoded_inst_t *xedd));

/* Whether it reads or writes any flag. */
HATPIN_FUNCTION(xed_bool_t, xed_decoded_inst_uses_rflags, (const xed_decoded_inst_t *xedd));

/* The distance of a relative branch from the next instruction, and its width in bytes, or 0. */
HATPIN_FUNCTION(xed_int64_t, xed_decoded_inst_get_branch_displacement,
                (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_uint_t, xed_decoded_inst_get_branch_displacement_width,
                (const xed_decoded_inst_t *xedd));

/* The first immediate: its width in bytes and in bits, or 0, and its value either way. */
HATPIN_FUNCTION(xed_uint_t, xed_decoded_inst_get_immediate_width, (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_uint_t, xed_decoded_inst_get_immediate_width_bits,
                (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_uint_t, xed_decoded_inst_get_immediate_is_signed,
                (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_int32_t, xed_decoded_inst_get_signed_immediate,
                (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_uint64_t, xed_decoded_inst_get_unsigned_immediate,
                (const xed_decoded_inst_t *xedd));

/* Memory operands, that of lea included, and what the instruction does to one. */
HATPIN_FUNCTION(xed_uint_t, xed_decoded_inst_number_of_memory_operands,
                (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(xed_bool_t, xed_decoded_inst_mem_read,
                (const xed_decoded_inst_t *xedd, unsigned int memory));
HATPIN_FUNCTION(xed_bool_t, xed_decoded_inst_mem_written,
                (const xed_decoded_inst_t *xedd, unsigned int memory));
HATPIN_FUNCTION(xed_bool_t, xed_decoded_inst_mem_written_only,
                (const xed_decoded_inst_t *xedd, unsigned int memory));

/* The parts of a memory operand's address, its width in bits, and the operand's size in bytes. */
HATPIN_FUNCTION(xed_reg_enum_t, xed_decoded_inst_get_seg_reg,
                (const xed_decoded_inst_t *xedd, unsigned int memory));
HATPIN_FUNCTION(xed_reg_enum_t, xed_decoded_inst_get_base_reg,
                (const xed_decoded_inst_t *xedd, unsigned int memory));
HATPIN_FUNCTION(xed_reg_enum_t, xed_decoded_inst_get_index_reg,
                (const xed_decoded_inst_t *xedd, unsigned int memory));
HATPIN_FUNCTION(xed_uint_t, xed_decoded_inst_get_scale,
                (const xed_decoded_inst_t *xedd, unsigned int memory));
HATPIN_FUNCTION(xed_int64_t, xed_decoded_inst_get_memory_displacement,
                (const xed_decoded_inst_t *xedd, unsigned int memory));
HATPIN_FUNCTION(xed_uint_t, xed_decoded_inst_get_memop_address_width,
                (const xed_decoded_inst_t *xedd, unsigned int memory));
HATPIN_FUNCTION(xed_uint_t, xed_decoded_inst_get_memory_operand_length,
                (const xed_decoded_inst_t *xedd, unsigned int memory));

/* The list of operands, hidden ones included. */
HATPIN_FUNCTION(const xed_inst_t *, xed_decoded_inst_inst, (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(unsigned int, xed_decoded_inst_noperands, (const xed_decoded_inst_t *xedd));
HATPIN_FUNCTION(unsigned int, xed_inst_noperands, (const xed_inst_t *inst));
HATPIN_FUNCTION(const xed_operand_t *, xed_inst_operand,
                (const xed_inst_t *inst, unsigned int index));

/* An operand's name, such as XED_OPERAND_REG0, and the register that a name stands for. */
HATPIN_FUNCTION(xed_operand_enum_t, xed_operand_name, (const xed_operand_t *operand));
HATPIN_FUNCTION(xed_uint_t, xed_operand_is_register, (xed_operand_enum_t name));
HATPIN_FUNCTION(xed_uint_t, xed_operand_is_memory_addressing_register, (xed_operand_enum_t name));
HATPIN_FUNCTION(xed_reg_enum_t, xed_decoded_inst_get_reg,
                (const xed_decoded_inst_t *xedd, xed_operand_enum_t name));

/* Whether an operand shows in the text, and what the instruction does to it. */
HATPIN_FUNCTION(xed_operand_visibility_enum_t, xed_operand_operand_visibility,
                (const xed_operand_t *operand));
HATPIN_FUNCTION(xed_operand_action_enum_t, xed_operand_rw, (const xed_operand_t *operand));
HATPIN_FUNCTION(xed_uint_t, xed_operand_read, (const xed_operand_t *operand));
HATPIN_FUNCTION(xed_uint_t, xed_operand_written, (const xed_operand_t *operand));
HATPIN_FUNCTION(xed_uint_t, xed_operand_read_only, (const xed_operand_t *operand));
HATPIN_FUNCTION(xed_uint_t, xed_operand_written_only, (const xed_operand_t *operand));
HATPIN_FUNCTION(xed_uint_t, xed_operand_read_and_written, (const xed_operand_t *operand));

/* An operand's size in bytes and in bits, and its elements. */
HATPIN_FUNCTION(unsigned int, xed_decoded_inst_operand_length,
                (const xed_decoded_inst_t *xedd, unsigned int index));
HATPIN_FUNCTION(unsigned int, xed_decoded_inst_operand_length_bits,
                (const xed_decoded_inst_t *xedd, unsigned int index));
HATPIN_FUNCTION(unsigned int, xed_decoded_inst_operand_elements,
                (const xed_decoded_inst_t *xedd, unsigned int index));
HATPIN_FUNCTION(unsigned int, xed_decoded_inst_operand_element_size_bits,
                (const xed_decoded_inst_t *xedd, unsigned int index));
HATPIN_FUNCTION(xed_operand_element_type_enum_t, xed_decoded_inst_operand_element_type,
                (const xed_decoded_inst_t *xedd, unsigned int index));

#endif
