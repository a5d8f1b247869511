/* What a tool can ask about a register or a set of registers. */
#ifndef HATPIN_REG_QUERIES_H
#define HATPIN_REG_QUERIES_H

typedef enum {
    REGWIDTH_8,
    REGWIDTH_16,
    REGWIDTH_32,
    REGWIDTH_64,
    REGWIDTH_80,
    REGWIDTH_128,
    REGWIDTH_256,
    REGWIDTH_512,
    REGWIDTH_TILE,
    REGWIDTH_REG_X87,
    REGWIDTH_INVALID,
    REGWIDTH_NATIVE = sizeof(ADDRINT) == 4 ? REGWIDTH_32 : REGWIDTH_64,
} REGWIDTH;

/* No register, and whether `reg` is one. */
HATPIN_FUNCTION(REG, REG_INVALID, (void));
HATPIN_FUNCTION(BOOL, REG_valid, (REG reg));

/* The name in lower case, such as "rax". */
HATPIN_TEXT_FUNCTION(REG_StringShort, (REG reg), (reg));

/* The size in bytes, and as a REGWIDTH. */
HATPIN_FUNCTION(UINT32, REG_Size, (REG reg));
HATPIN_FUNCTION(REGWIDTH, REG_Width, (REG reg));

/* The widest register of this processor that contains `reg`: rax for al, ymm0 or zmm0 for xmm0. */
HATPIN_FUNCTION(REG, REG_FullRegName, (REG reg));
/* Whether `reg` is a part of a general register, of the flags or of the instruction pointer. */
HATPIN_FUNCTION(BOOL, REG_is_partialreg, (REG reg));
/* Gives `reg`. */
HATPIN_FUNCTION(REG, REG_IdentityCopy, (REG reg));

/* A whole general register, and the guest's general registers by width. */
HATPIN_FUNCTION(BOOL, REG_is_gr, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_gr64, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_gr32, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_gr16, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_gr8, (REG reg));
/* Byte registers like al, like ah, and either. */
HATPIN_FUNCTION(BOOL, REG_is_Lower8, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_Upper8, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_Any8, (REG reg));
/* The low 16 bits of a general register, the flags or rip; any register of 32 bits. */
HATPIN_FUNCTION(BOOL, REG_is_Half16, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_Half32, (REG reg));
/* The stack pointer. */
HATPIN_FUNCTION(BOOL, REG_is_stackptr_type, (REG reg));

/* A segment selector; that of fs or gs; the base of fs or gs. */
HATPIN_FUNCTION(BOOL, REG_is_seg, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_gs_or_fs, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_seg_base, (REG reg));

/* The flags register. */
HATPIN_FUNCTION(REG, REG_AppFlags, (void));
/* The whole flags register. */
HATPIN_FUNCTION(BOOL, REG_is_flags, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_flags_type, (REG reg));
/* rflags, eflags or flags. */
HATPIN_FUNCTION(BOOL, REG_is_flags_any_size_type, (REG reg));
/* REG_STATUS_FLAGS, the six arithmetic flags. */
HATPIN_FUNCTION(BOOL, REG_is_status_flags, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_status_flags_type, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_app_status_flags_type, (REG reg));
/* REG_DF_FLAG, the direction flag. */
HATPIN_FUNCTION(BOOL, REG_is_df_flag, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_df_flag_type, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_app_df_flag_type, (REG reg));
/* The whole flags register, the status flags or the direction flag. */
HATPIN_FUNCTION(BOOL, REG_is_any_flags_type, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_any_app_flags, (REG reg));
/* From one of those three to another. */
HATPIN_FUNCTION(REG, REG_get_full_flags_reg_of_type, (REG reg));
HATPIN_FUNCTION(REG, REG_get_status_flags_reg_of_type, (REG reg));
HATPIN_FUNCTION(REG, REG_get_df_flag_reg_of_type, (REG reg));

/* Registers of the x87, MMX, SSE, AVX, AVX-512 and AMX units. */
HATPIN_FUNCTION(BOOL, REG_is_st, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_mm, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_xmm, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_ymm, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_zmm, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_tmm, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_k_mask, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_any_mask, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_mxcsr, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_any_mxcsr, (REG reg));
/* An xmm, ymm or zmm register. */
HATPIN_FUNCTION(BOOL, REG_is_xmm_ymm_zmm, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_any_vector_reg, (REG reg));
/* Numbers 16 to 31. */
HATPIN_FUNCTION(BOOL, REG_is_avx512_hi16_xmm, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_avx512_hi16_ymm, (REG reg));
/* A vector, mask or x87 register, or one that controls them; the same or REG_X87. */
HATPIN_FUNCTION(BOOL, REG_is_fr, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_fr_or_x87, (REG reg));
/* An x87 or SSE control register, which PIN_GetContextReg can read. */
HATPIN_FUNCTION(BOOL, REG_is_fr_for_get_context, (REG reg));
/* REG_X87, which stands for the whole x87 state. */
HATPIN_FUNCTION(BOOL, REG_is_representative_reg, (REG reg));
/* The wider registers that contain an xmm register. */
HATPIN_FUNCTION(REG, REG_corresponding_ymm_reg, (REG xmm));
HATPIN_FUNCTION(REG, REG_corresponding_zmm_reg, (REG xmm));
/* The last register of each width that this processor has, or REG_INVALID(). */
HATPIN_FUNCTION(REG, REG_LastSupportedXmm, (void));
HATPIN_FUNCTION(REG, REG_LastSupportedYmm, (void));
HATPIN_FUNCTION(REG, REG_LastSupportedZmm, (void));

/* Between the x87 tag word, with two bits a register, and the byte in an FXSAVE image. */
HATPIN_FUNCTION(UINT16, REG_ConvertX87AbridgedTagToFull, (const void *fxsave));
HATPIN_FUNCTION(UINT8, REG_ConvertX87FullTagToAbridged, (UINT16 full_tag));

/* Any register; one of the processor; one of the guest, REG_STATUS_FLAGS and REG_DF_FLAG too. */
HATPIN_FUNCTION(BOOL, REG_is_reg, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_machine, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_application, (REG reg));
/* A branch register, of which x86 has none. */
HATPIN_FUNCTION(BOOL, REG_is_br, (REG reg));
/* A register that the guest does not see; a whole word of those; that or a general register. */
HATPIN_FUNCTION(BOOL, REG_is_pin, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_pin_gr, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_gr_type, (REG reg));
/* A tool or buffer register; a buffer register. */
HATPIN_FUNCTION(BOOL, REG_is_inst_scratch, (REG reg));
HATPIN_FUNCTION(BOOL, REG_is_buffer, (REG reg));
/* Whether IARG_REG_VALUE takes `reg` under Pin. */
HATPIN_FUNCTION(BOOL, REG_valid_for_iarg_reg_value, (REG reg));

/* Changing a set. REGSET_PopNext removes and gives its lowest register, or REG_INVALID(). */
HATPIN_FUNCTION(VOID, REGSET_Insert, (HATPIN_REGSET set, REG reg));
HATPIN_FUNCTION(VOID, REGSET_Remove, (HATPIN_REGSET set, REG reg));
HATPIN_FUNCTION(VOID, REGSET_AddAll, (HATPIN_REGSET set));
HATPIN_FUNCTION(VOID, REGSET_Clear, (HATPIN_REGSET set));
HATPIN_FUNCTION(REG, REGSET_PopNext, (HATPIN_REGSET set));
/* Reading a set. The text looks like "{rdi,rax}". */
HATPIN_FUNCTION(BOOL, REGSET_Contains, (const HATPIN_REGSET set, REG reg));
HATPIN_FUNCTION(UINT32, REGSET_PopCount, (const HATPIN_REGSET set));
HATPIN_FUNCTION(BOOL, REGSET_PopCountIsZero, (const HATPIN_REGSET set));
HATPIN_TEXT_FUNCTION(REGSET_StringShort, (const HATPIN_REGSET set), (set));

#endif
