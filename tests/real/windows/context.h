// The registers of a CONTEXT, under one name for both word sizes.
#pragma once

#include <stdio.h>
#include <windows.h>

#ifdef _WIN64
#define PC(context) (context)->Rip
#define SP(context) (context)->Rsp
#define AX(context) (context)->Rax
#else
#define PC(context) (context)->Eip
#define SP(context) (context)->Esp
#define AX(context) (context)->Eax
#endif

// Assembly with labels that C can name, whatever the word size puts before its symbols.
#define LABEL(name) extern char name[] __asm__(#name)
