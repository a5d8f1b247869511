/* Finds a library's system call sites and sends them to the gate.
 *
 * A byte search gives candidates and a guess at each one's number. Those that may matter are
 * confirmed by decoding up to them, within their function, which the unwind table gives. A syscall
 * instruction is too short to hold a jump, so the jump replaces the last long instruction before
 * it:
 *
 *     site:  mov eax, 257        jmp stub          stub:  mov eax, 257
 *            mov rsi, rdi   =>   mov rsi, rdi             mov rsi, rdi
 *     call:  syscall             syscall                  lea rcx, [call]
 *                                                         jmp host_gate_entry
 *
 * Only one instruction changes, so every branch target stays valid. */
#include <Zydis/Zydis.h>
#include <emmintrin.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/fail.h"
#include "host/gate.h"

enum {
    JUMP_BYTES = 5,
    LONGEST_STUB = 96,
    LONGEST_RUN = LONGEST_STUB - 12, /* of instructions copied into a stub */
    NUMBER_DISTANCE = 64,            /* how far before its site a number is looked for */
    /* Wrappers that take the number as an argument are short. Elsewhere a number that comes from a
     * register means a futex loop. */
    WRAPPER_BYTES = 128,
    LEAD_IN_BYTES = 48,
    CHUNK_BYTES = 64,
    UNKNOWN_NUMBER = -1,
};

/* .eh_frame_hdr, in the encoding that all linkers use. */
typedef struct {
    uint8_t encodings[4];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t start, frame; /* from the table's own start, sorted */
    } functions[];
} UnwindTable;

typedef struct {
    const uint8_t *inside;
    uint8_t *text, *text_end;
    const UnwindTable *unwind;
} Library;

/* Static, because the engine's own image is within a jump's reach of libc. */
static _Alignas(PAGE_BYTES) uint8_t stubs[2 * PAGE_BYTES];
static uint8_t *next_stub = stubs;

static int match_library(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    Library *library = data;
    bool matches = false;
    for (const Elf64_Phdr *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++) {
        uint8_t *start = guest_pointer(info->dlpi_addr + at->p_vaddr);
        if (at->p_type == PT_GNU_EH_FRAME)
            library->unwind = (const UnwindTable *)start;
        if (at->p_type != PT_LOAD)
            continue;
        matches |= library->inside >= start && library->inside < start + at->p_memsz;
        if (at->p_flags & PF_X) {
            library->text = guest_pointer(align_down((uintptr_t)start, PAGE_BYTES));
            library->text_end = start + at->p_filesz;
        }
    }
    if (!matches)
        library->unwind = NULL;
    return matches;
}

static uint8_t *function_holding(const UnwindTable *table, const uint8_t *address) {
    size_t low = 0, high = table->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if ((const uint8_t *)table + table->functions[middle].start <= address)
            low = middle;
        else
            high = middle;
    }
    return (uint8_t *)table + table->functions[low].start;
}

/* From the nearest bytes that read as `mov eax, small number`. */
static long guess_number(const uint8_t *function, const uint8_t *site) {
    for (const uint8_t *at = site - JUMP_BYTES; at >= function && site - at <= NUMBER_DISTANCE;
         at--) {
        uint32_t number;
        memcpy(&number, at + 1, sizeof number);
        bool may_set_r8d = at[-1] == 0x41;
        if (at[0] == 0xb8 && number < 1024 && (!may_set_r8d || gate_wants(number)))
            return number;
    }
    return UNKNOWN_NUMBER;
}

static uint8_t *put_relative(uint8_t *at, const char *opcode, const void *target) {
    at = mempcpy(at, opcode, strlen(opcode));
    int64_t distance = (const uint8_t *)target - (at + sizeof(int32_t));
    ENGINE_CHECK(fits_int32(distance), "the host gate is out of libc's reach");
    return mempcpy(at, &(int32_t){(int32_t)distance}, sizeof(int32_t));
}

/* Only the first instruction is long enough to have a rip-relative operand. */
static void divert(uint8_t *first, const ZydisDecodedInstruction *decoded, const uint8_t *site) {
    uint8_t *stub = next_stub;
    ENGINE_CHECK(stub + LONGEST_STUB <= stubs + sizeof stubs, "libc has too many gated calls");
    uint8_t *at = mempcpy(stub, first, site - first);
    if (decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE) {
        size_t offset = decoded->raw.disp.offset;
        put_relative(stub + offset, "", first + offset + sizeof(int32_t) + decoded->raw.disp.value);
    }
    at = put_relative(at, "\x48\x8d\x0d", site);           /* lea rcx, [site] */
    next_stub = put_relative(at, "\xe9", host_gate_entry); /* jmp host_gate_entry */
    memset(first, 0x90, decoded->length);                  /* nop */
    put_relative(first, "\xe9", stub);                     /* jmp stub */
}

static bool ends_run(const ZydisDecodedInstruction *decoded) {
    return decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE ||
           decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL;
}

/* Decodes from `at` on. False if no instruction starts at the candidate. */
static bool redirect_site(const ZydisDecoder *decoder, uint8_t *at, const uint8_t *site) {
    ZydisDecodedInstruction decoded, longest = {0};
    uint8_t *first = NULL;
    for (; at < site; at += decoded.length) {
        if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(decoder, NULL, at,
                                                      ZYDIS_MAX_INSTRUCTION_LENGTH, &decoded)))
            return false;
        if (ends_run(&decoded)) {
            first = NULL;
        } else if (decoded.length >= JUMP_BYTES) {
            first = at;
            longest = decoded;
        }
    }
    if (at == site && first && site - first <= LONGEST_RUN)
        divert(first, &longest, site);
    return at == site;
}

static void consider_candidate(const Library *library, const ZydisDecoder *decoder, uint8_t *site) {
    /* Most sites have their number straight before them, and it rules them out. */
    long number = guess_number(MAX(site - JUMP_BYTES, library->text + 1), site);
    if (number != UNKNOWN_NUMBER && !gate_wants(number))
        return;
    uint8_t *function = function_holding(library->unwind, site);
    number = guess_number(function, site);
    if (number == UNKNOWN_NUMBER ? site - function > WRAPPER_BYTES : !gate_wants(number))
        return;
    /* Decoding from a wrong start falls into step within a few instructions, which saves going
     * through long functions. */
    if (site - function <= LEAD_IN_BYTES || !redirect_site(decoder, site - LEAD_IN_BYTES, site))
        redirect_site(decoder, function, site);
}

/* One bit for each place in the chunk where the bytes of a syscall instruction start. */
static uint64_t find_candidates(const uint8_t *chunk) {
    uint64_t found = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < CHUNK_BYTES; at += sizeof(__m128i)) {
        __m128i first = _mm_loadu_si128((const void *)(chunk + at));
        __m128i second = _mm_loadu_si128((const void *)(chunk + at + 1));
        __m128i matches = _mm_and_si128(_mm_cmpeq_epi8(first, _mm_set1_epi8(0x0f)),
                                        _mm_cmpeq_epi8(second, _mm_set1_epi8(0x05)));
        found |= (uint64_t)_mm_movemask_epi8(matches) << at;
    }
    return found;
}

static void redirect_sites(const Library *library) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    /* The last chunk reads into the constants, which follow the code. */
    for (uint8_t *at = library->text; at < library->text_end; at += CHUNK_BYTES)
        for (uint64_t found = find_candidates(at); found; found &= found - 1)
            consider_candidate(library, &decoder, at + __builtin_ctzl(found));
}

static void protect(uint8_t *start, const uint8_t *end, int protection) {
    if (mprotect(start, end - start, PROT_READ | PROT_EXEC | protection))
        fail(EXIT_HATPIN_FAILED, "cannot make code writable: %m; %s",
             errno == ENOMEM ? "raise the limits on memory, such as ulimit -d"
                             : "hatpin needs a security policy that allows writable code");
}

void gate_redirect_library(const void *address) {
    Library library = {.inside = address};
    dl_iterate_phdr(match_library, &library);
    ENGINE_CHECK(library.unwind && !memcmp(library.unwind->encodings, "\x01\x1b\x03\x3b", 4),
                 "libc has no unwind table of the usual kind");
    protect(stubs, stubs + sizeof stubs, PROT_WRITE);
    protect(library.text, library.text_end, PROT_WRITE);
    redirect_sites(&library);
    protect(library.text, library.text_end, 0);
    protect(stubs, stubs + sizeof stubs, 0);
}
