/* The folder that serves as PIN_ROOT. */
#pragma once

/* Its absolute path, or a link to it where a makefile could not use that path. */
const char *kit_root(void);
