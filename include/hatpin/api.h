/* The one list of declarations behind hatpin.h and pin.H. Include one of those instead. */
#ifndef HATPIN_API_H
#define HATPIN_API_H

/* Each list may use the types of those above it. */
/* clang-format off */
#include "declare.h"
#include "types.h"
#include "support.h"
#include "decode.h"
#include "instrument.h"
#include "images.h"
#include "runtime.h"
#include "version.h"
/* clang-format on */

#endif
