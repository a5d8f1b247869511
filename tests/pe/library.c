/* A DLL. Without mingw it is compiled with -mabi=ms, and pe_files.py puts it into a PE file. */
#ifdef _WIN32
#define EXPORTED __declspec(dllexport) __attribute__((noipa))
#else
#define EXPORTED __attribute__((noipa))
#endif
#ifdef __i386__
#define STDCALL __attribute__((stdcall))
#define FASTCALL __attribute__((fastcall))
#else
#define STDCALL
#define FASTCALL
#endif

static __attribute__((noipa)) int hidden(int value) {
    return value + 1;
}

EXPORTED int FASTCALL spread(int a, int b, int c) {
    return a + 10 * b + 100 * c;
}

EXPORTED int twice_next(int value) {
    return 2 * hidden(value);
}

EXPORTED int STDCALL weigh(int a, int b, int c, int d, int e, int f) {
    return a + 10 * b + 100 * c + 1000 * d + 10000 * e + 100000 * f;
}

EXPORTED double blend(int a, double b, int c, float d, double e, int f) {
    return ((((a + b) * c) + d) * e) + f;
}
