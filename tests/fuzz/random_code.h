/* The layout that random_code.py knows too. */
#pragma once

enum {
    CODE_ADDRESS = 0x20000000,
    DATA_ADDRESS = 0x30000000,
    DATA_BYTES = 4096,
    CASE_BYTES = 24,
    CASE_DISTANCE = 320, /* a short jump stays within its case's int3s */
    MOST_CASES = 4096,
};
