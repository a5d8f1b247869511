/* A library with a constructor, zero-filled pages, and resolvers that behave well and badly. */

char plugin_zeros[1 << 20];

__attribute__((constructor)) static void start(void) {
    plugin_zeros[0] = 1;
}

int plugin_work(int value) {
    return value + plugin_zeros[0];
}

typedef int Version(void);

static int first(void) {
    return 1;
}

static int second(void) {
    return 2;
}

/* Both the table and the way to it need relocation. */
Version *plugin_versions[] = {first, second};
int plugin_resolver_calls;

__attribute__((used)) static Version *choose_from_table(void) {
    long result = 1;
#ifdef __i386__
    result = 4;
    __asm__ volatile("int $0x80" : "+a"(result) : "b"(2), "c"("resolving\n"), "d"(10));
#else
    __asm__ volatile("syscall" : "+a"(result) : "D"(2), "S"("resolving\n"), "d"(10) : "rcx", "r11");
#endif
    return plugin_versions[++plugin_resolver_calls % 2];
}

__attribute__((used)) static Version *choose_badly(void) {
    __builtin_trap();
}

int plugin_crashing(void) __attribute__((ifunc("choose_badly")));
int plugin_indirect(void) __attribute__((ifunc("choose_from_table")));
