/* The version of the binary interface, which each tool records. */
#ifndef HATPIN_VERSION_H
#define HATPIN_VERSION_H

/* Rises when the API gains something. A tool loads in every hatpin whose number is no lower. */
#define HATPIN_API_VERSION 1

/* Private: each object file gets an ELF note. Unlike a symbol, that survives any linker flag. */
#define HATPIN_NOTE_OWNER "hatpin"
#define HATPIN_NOTE_TYPE 1
#define HATPIN_QUOTE(text) #text
// clang-format off
#define HATPIN_NOTE(type, version, numbering)                                                      \
    __asm__(".pushsection .note.hatpin, \"a\", @note\n"                                            \
            ".balign 4\n"                                                                          \
            ".long 7, 8, " HATPIN_QUOTE(type) "\n"                                                 \
            ".asciz \"" HATPIN_NOTE_OWNER "\"\n"                                                   \
            ".balign 4\n"                                                                          \
            ".long " HATPIN_QUOTE(version) ", " HATPIN_QUOTE(numbering) "\n"                       \
            ".popsection")
// clang-format on
HATPIN_NOTE(HATPIN_NOTE_TYPE, HATPIN_API_VERSION, HATPIN_XED_NUMBERING);

#endif
