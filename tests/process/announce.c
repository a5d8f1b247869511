/* Names each program that it finds itself in, on standard error. */
#include <stdio.h>
#include <string.h>

#include "hatpin.h"

static VOID on_image(IMG image, VOID *unused) {
    if (IMG_IsMainExecutable(image))
        fprintf(stderr, "in %s\n", strrchr(IMG_Name(image), '/') + 1);
}

int main(int argc, char **argv) {
    if (PIN_Init(argc, argv))
        return 1;
    HATPIN_ServeBothWordSizes();
    IMG_AddInstrumentFunction(on_image, NULL);
    PIN_StartProgram();
}
