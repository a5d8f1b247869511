/* Walks a stack through PE images, whose tables libdw cannot read. */
#pragma once

#include "hatpin.h"

/* PIN_Backtrace for a context in Windows code. The walk ends where it leaves the PE images. */
int backtrace_windows(const CONTEXT *context, void **addresses, int size);
