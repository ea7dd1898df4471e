#include "daemon/report.h"

#include "proto/text.h"

void report_warning(struct report *report, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    text_format(text, sizeof text, format, arguments);
    va_end(arguments);
    report->warning(report, text);
}
