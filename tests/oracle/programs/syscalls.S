/* System calls: their results, the registers that they change, and those that they keep. */
#include "program.inc"

#ifdef __x86_64__
    mov ebx, 3
again:
    set_flags 0xed7 /* r11 gets the flags, and rcx the next address */
    system_call __NR_getuid
    set_flags 0x202
    system_call __NR_close, -1
    system_call 100000
    mov eax, __NR_sched_yield
    syscall
    syscall /* read, as rax is 0, from a descriptor that is not open */

    /* Calls that the engine handles itself. */
    lea r14, [rip + data]
    system_call __NR_arch_prctl, ARCH_SET_FS, r14
    system_call __NR_arch_prctl, ARCH_GET_FS, r14
    mov r15, [r14]
    system_call __NR_arch_prctl, ARCH_SET_GS, r14
    system_call __NR_arch_prctl, ARCH_GET_GS, r14
    mov r15, [r14]
    system_call __NR_arch_prctl, ARCH_GET_FS, 8
    mov edx, 0
    mov r10d, 8
    system_call __NR_rt_sigaction, 9, r14
    system_call __NR_rt_sigprocmask, 77, r14

    /* Six arguments. */
    mov edx, 7
    mov r10d, 0x32
    mov r8, -1
    mov r9d, 0
    system_call __NR_mmap, 0x20000000, 4096
    mov [rax], ebx
    mov r15, [rax]
    system_call __NR_munmap, 0x20000000, 4096
    dec ebx
    jnz again

    lea r14, [rip + data + 64]
    mov edx, 5
    system_call __NR_write, 1, r14
    system_call __NR_exit, 42
#else
    mov dword ptr [data + 32], 3
again:
    set_flags 0xed7
    system_call __NR_getuid32
    set_flags 0x202
    system_call __NR_close, -1
    system_call 100000
    mov eax, __NR_sched_yield
    int 0x80

    mov edx, 0
    mov esi, 8
    lea ebp, [data]
    system_call __NR_rt_sigaction, 9, ebp
    system_call __NR_rt_sigprocmask, 77, ebp
    system_call __NR_get_thread_area, 8

    /* Six arguments, and a result that is negative as a signed word. */
    mov edx, 7
    mov esi, 0x32
    mov edi, -1
    mov ebp, 0
    system_call __NR_mmap2, 0xc0000000, 4096
    mov [eax], esi
    mov edi, [eax]
    system_call __NR_munmap, 0xc0000000, 4096
    dec dword ptr [data + 32]
    jnz again

    lea ebp, [data + 64]
    mov edx, 5
    system_call __NR_write, 1, ebp
    system_call __NR_exit, 42
#endif
