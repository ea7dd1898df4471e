// Text for people, in which nothing that a user or a file supplied can command the terminal.
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum { EXIT_MISUSE = 2 };

// The length of the UTF-8 character that `text` starts with, whose code is stored. 0 if it is not valid.
size_t terminal_decode(const char *text, unsigned *code);

// Control characters, and those that reverse the text after them.
bool terminal_is_control(unsigned code);

// Writes controls and bytes that are not UTF-8 as escapes.
void terminal_put(const char *text, FILE *stream);

// How many columns terminal_put() fills.
int terminal_width(const char *text);

// Writes "PROGRAM: " and a line to standard error, escaped.
__attribute__((format(printf, 1, 2))) void terminal_complain(const char *format, ...);
