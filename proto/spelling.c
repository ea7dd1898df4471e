#include "proto/spelling.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

// The bytes of the first character, or 0 if it is a control character or is not UTF-8.
static size_t clean_bytes(const char *text, size_t length) {
    const uint8_t lead = (uint8_t)text[0];
    if (lead < 0x80)
        return lead >= 0x20 && lead != 0x7f;
    const size_t bytes = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead >= 0xf8 || bytes > length)
        return 0;
    uint32_t code = lead & (0x7fu >> bytes);
    for (size_t k = 1; k < bytes; k++) {
        if ((text[k] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[k] & 0x3f);
    }
    static const uint32_t least[] = {[2] = 0xa0, 0x800, 0x10000}; // below: C1 controls, or overlong
    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[bytes] && code <= 0x10ffff && !is_surrogate ? bytes : 0;
}

bool spelling_is_clean(const char *text, size_t length) {
    for (size_t at = 0, bytes; at < length; at += bytes)
        if (!(bytes = clean_bytes(text + at, length - at)))
            return false;
    return true;
}

const char *spelling_escape(char *buffer, size_t size, const char *text, size_t length) {
    size_t used = 0;
    for (size_t at = 0; at < length && used + sizeof "\\xNN" <= size;) {
        const size_t bytes = clean_bytes(text + at, length - at);
        memcpy(buffer + used, text + at, bytes);
        used += bytes ? bytes : (size_t)sprintf(buffer + used, "\\x%02x", (uint8_t)text[at]);
        at += MAX(bytes, 1);
    }
    buffer[used] = '\0';
    return buffer;
}

// Levenshtein's distance between the two texts' beginnings, whatever their letter case.
static size_t edit_distance(const char *a, const char *b) {
    enum { COMPARED = 80 };
    const size_t a_length = strnlen(a, COMPARED), b_length = strnlen(b, COMPARED);
    size_t row[COMPARED + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            const size_t replaced = diagonal + (tolower((uint8_t)a[i]) != tolower((uint8_t)b[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], diagonal) + 1);
        }
    }
    return row[b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *word) {
    const size_t distance = edit_distance(suggestion->text, word);
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = word;
        suggestion->distance = distance;
    }
}

bool suggestion_is_near(const struct suggestion *suggestion) {
    return suggestion->nearest && suggestion->distance <= (strlen(suggestion->text) + 1) / 3;
}
