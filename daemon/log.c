#include "daemon/log.h"

#include "proto/spelling.h"
#include "proto/text.h"

#include <stdio.h>
#include <string.h>

void log_line(const char *format, ...) {
    char text[1024], escaped[2048];
    va_list arguments;
    va_start(arguments, format);
    text_format(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "simd: %s\n", spelling_escape(escaped, sizeof escaped, text, strlen(text)));
}
