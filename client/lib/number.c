#include "client/lib/number.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

bool number_read(const char *text, size_t bytes, double *number) {
    if (bytes == 0 || strspn(text, "0123456789+-.eE") != bytes)
        return false;
    // glibc and musl hand out one static object for this locale, so it costs nothing.
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    char *end;
    *number = strtod_l(text, &end, plain);
    freelocale(plain);
    return end == text + bytes;
}
