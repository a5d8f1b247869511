/* Any text as a place, and as what `peek` is to show there. The guest has one page of memory. */
#include "peek/peek.h"

#include <string.h>

#include "common/names.h"
#include "fuzz.h"

enum { PAGE = 0x1000 };

static UINT32 pointer_size;

UINT32 HATPIN_PointerSize(void) {
    return pointer_size;
}

ADDRINT PIN_GetContextReg(const CONTEXT *context, REG reg) {
    return PAGE + 8 * reg;
}

VOID PIN_GetContextRegval(const CONTEXT *context, REG reg, UINT8 *bytes) {
    memset(bytes, reg, REG_Size(reg));
}

INT PIN_Backtrace(const CONTEXT *context, VOID **addresses, INT size) {
    return 0;
}

size_t PIN_SafeCopy(VOID *to, const VOID *from, size_t size) {
    size_t count = 0;
    for (ADDRINT at = (ADDRINT)from; count < size && at / PAGE == 1; at++)
        ((UINT8 *)to)[count++] = at / 2 * 29 >> at % 2;
    return count;
}

static void try_items(const char *text) {
    static Items items;
    for (; items.count; items.count--)
        free((char *)items.items[items.count - 1].text);
    items_parse(&items, text);
    Moment moment = {.arguments = {PAGE, 2 * PAGE - 3, 0, 5, (ADDRINT)-1}};
    for (size_t i = 0; i < items.count; i++) {
        char *value = item_value(&items.items[i], &moment);
        REQUIRE(!strpbrk(value, "\n\r\x1b"));
        free(value);
    }
}

void try_input(char *bytes, size_t size) {
    pointer_size = size % 4 ? 8 : 4;
    Place *place = place_parse("at", bytes);
    REQUIRE(place->line >= 0 && (!place->name || *place->name));
    free(place->name);
    free(place);
    try_items(bytes);
}
