#pragma once

// Defines `name` as the bytes of a file, with a zero after them. The object that uses this must depend on
// the file in its build.mk, since the compiler does not know of it.
#define EMBED(name, path)                                                                               \
    __asm__(".pushsection .rodata\n.balign 16\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden"))) // NOLINT(bugprone-macro-parentheses)
