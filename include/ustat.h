/* glibc has dropped this header. The tools that include it, libdft and its forks, decode system
 * calls, and count on the other kernel types that came with it in PinCRT. */
#ifndef HATPIN_USTAT_H
#define HATPIN_USTAT_H

struct ustat {
    int f_tfree;
    unsigned long f_tinode;
    char f_fname[6], f_fpack[6];
};

/* Those for i386 are older than PinCRT. The others define struct file_handle themselves. */
#ifndef TARGET_IA32
#define file_handle hatpin_libc_file_handle
#include <fcntl.h>
#undef file_handle
#include <sys/sem.h>

union semun {
    int val;
    struct semid_ds *buf;
    unsigned short *array;
    struct seminfo *__buf;
};
#endif

#endif
