#include "client/loader/base/words.h"

#include "client/lib/failure.h"
#include "client/lib/number.h"

#include <math.h>
#include <string.h>

enum { QUOTED_BYTES = 40 };

bool words_next(struct words *words, struct word *word) {
    words->at += strspn(words->at, BLANKS);
    *word = (struct word){words->at, (int)strcspn(words->at, BLANKS "\r\n")};
    words->at += word->bytes;
    return word->bytes > 0;
}

bool words_next_line(struct words *words) {
    for (; *words->at && strchr(BLANKS "\r\n", *words->at); words->at++)
        words->line += words->at[0] == '\n' || (words->at[0] == '\r' && words->at[1] != '\n');
    return *words->at != '\0';
}

void words_skip_rest(struct words *words) {
    words->at += strcspn(words->at, "\r\n");
}

void words_locate(const struct words *words, bool has_lines, const char *path, struct simd_error *error) {
    if (has_lines)
        failure_prefix(error, "%s:%zu: ", path, words->line);
    else
        failure_prefix(error, "%s: ", path);
}

bool word_is(struct word word, const char *keyword) {
    return (size_t)word.bytes == strlen(keyword) && strncasecmp(word.text, keyword, strlen(keyword)) == 0;
}

bool word_number(struct word word, double *number, struct simd_error *error) {
    if (number_read(word.text, (size_t)word.bytes, number))
        return true;
    const char *unsigned_text = word.text + (*word.text == '-' || *word.text == '+');
    *number = NAN;
    return strncasecmp(unsigned_text, "nan", 3) == 0 || strncasecmp(unsigned_text, "inf", 3) == 0 ||
           strncmp(unsigned_text, "1.#", 3) == 0 ||
           word_refuse(word,
                       memchr(word.text, ',', (size_t)word.bytes)
                           ? "is not a number: write a decimal point, with spaces between numbers"
                           : "is not a number",
                       error);
}

bool word_refuse(struct word word, const char *reason, struct simd_error *error) {
    return FAILURE(error, ERROR_INVALID, "'%.*s' %s", word.bytes < QUOTED_BYTES ? word.bytes : QUOTED_BYTES,
                   word.text, reason);
}
