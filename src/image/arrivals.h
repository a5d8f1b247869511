/* Tells the loading of a library from the guest's other uses of mmap. Needs the engine lock.
 *
 * A mapping of the start of an executable file opens an arrival. That is complete once each segment
 * has been mapped in its place with its own permissions, which a program that only reads the file
 * never does.
 *
 * Wine maps just the headers of a PE file for certain, and reads the sections that are not aligned
 * in it. Such an arrival is complete once the file is closed. */
#pragma once

#include "image/image.h"

/* Needs no lock. The path is kept so that the image can have the name that the loader used. */
void arrivals_note_open(int descriptor, GuestAddress path);

/* Whether this opened an arrival. */
bool arrivals_note_mapping(Span memory, int protection, int descriptor, uint64_t offset);
bool arrivals_pending(void);

/* Each of these ends one arrival and gives its image, now loaded, or null if none was complete. */

/* The loader is done with a file. Call it until it gives null. */
Image *arrivals_settle_descriptor(int descriptor);
/* The code at `pc` is about to run. */
Image *arrivals_settle_code(GuestAddress pc);
/* Memory goes away. Call it until it gives null. */
Image *arrivals_settle_memory(Span memory);
