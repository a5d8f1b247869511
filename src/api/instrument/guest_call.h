/* Calls from the tool into the program, and the passing of a CallFrame to and from a Machine. */
#pragma once

#include "api/instrument/call_frame.h"
#include "api/instrument/convention.h"

/* As many stack words as a call of unknown signature is given. */
enum { UNKNOWN_STACK_WORDS = 32 };

/* Takes every argument that the function at the Machine's pc could have. */
void call_frame_from_guest(CallFrame *frame, const Convention *convention, Machine *machine);
/* Gives the frame's result to the caller of the function at the Machine's pc. `signature` is null
 * if it is unknown. Returns how many bytes of arguments that function would have popped. */
int call_frame_return_to_guest(const CallFrame *frame, const Convention *convention,
                               const Signature *signature, Machine *machine);

/* A function that the tool can call directly, and that runs the program's code at `entry`.
 * `signature` is null or lasts for good. Needs the engine lock. */
AFUNPTR guest_function_thunk(GuestAddress entry, const Signature *signature, const char *call);
