#include "proto/text.h"

#include <stdio.h>

void text_format(char *buffer, size_t size, const char *format, va_list arguments) {
    if ((size_t)vsnprintf(buffer, size, format, arguments) < size)
        return;
    size_t last = size - 2;
    while (last > 0 && (buffer[last] & 0xc0) == 0x80)
        last--;
    buffer[last] = '\0';
}
