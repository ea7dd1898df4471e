// UTF-8 text in fixed buffers.
#pragma once

#include <stdarg.h>
#include <stddef.h>

// As vsnprintf, but text that does not fit is cut between characters, so the result is still UTF-8.
__attribute__((format(printf, 3, 0))) void text_format(char *buffer, size_t size, const char *format,
                                                       va_list arguments);
