/* One read-only segment that starts with the ELF header, so that a copy of the file is the image. */
ENTRY(__kernel_vsyscall)

PHDRS {
    image PT_LOAD FILEHDR PHDRS FLAGS(5);
    dynamic PT_DYNAMIC FLAGS(4);
    unwinding PT_GNU_EH_FRAME;
}

SECTIONS {
    . = SIZEOF_HEADERS;
    .hash : { *(.hash) } :image
    .gnu.hash : { *(.gnu.hash) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .gnu.version : { *(.gnu.version) }
    .gnu.version_d : { *(.gnu.version_d) }
    .dynamic : { *(.dynamic) } :image :dynamic
    .eh_frame_hdr : { *(.eh_frame_hdr) } :image :unwinding
    .eh_frame : { KEEP(*(.eh_frame)) } :image
    .text : { *(.text) }
    /DISCARD/ : { *(.got .got.plt .data .bss .note.*) }
}

VERSION {
    LINUX_2.5 {
        global: __kernel_vsyscall; __kernel_sigreturn; __kernel_rt_sigreturn;
        local: *;
    };
}
