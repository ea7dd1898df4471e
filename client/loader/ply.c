#include "client/loader/ply.h"

#include "client/lib/failure.h"
#include "client/lib/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ELEMENTS = 16, MAX_PROPERTIES = 128, MAX_HEADER_LINE = 256 };

struct property {
    int length_bytes; // of a list's length; 0 for a single value
    int value_bytes;
};

struct element {
    double count;
    int property_count;
    struct property properties[MAX_PROPERTIES];
};

struct ply {
    const char *at, *end;
    size_t line;
    bool is_binary, is_big_endian;
    struct element elements[MAX_ELEMENTS];
    int element_count;
    struct vector *tidy;
    struct simd_error *error;
};

static bool keep(struct ply *ply, const char *bytes, size_t count) {
    return vector_append(ply->tidy, bytes, 1, count) || FAILURE_OUT_OF_MEMORY(ply->error);
}

static bool keep_line(struct ply *ply, const char *text, size_t count) {
    return keep(ply, text, count) && keep(ply, "\n", 1);
}

static bool refuse_as_short(struct ply *ply) {
    return FAILURE(ply->error, ERROR_INVALID, "the file ends too soon");
}

// Finds the next line that is not blank, and stops at its end. False if there is none.
static bool next_line(struct ply *ply, const char **text, size_t *bytes) {
    for (; *ply->at && strchr(" \t\r\n", *ply->at); ply->at++)
        ply->line += ply->at[0] == '\n' || (ply->at[0] == '\r' && ply->at[1] != '\n');
    *text = ply->at;
    *bytes = strcspn(ply->at, "\r\n");
    ply->at += *bytes;
    return *bytes > 0 || refuse_as_short(ply);
}

// 0 for a type that is unknown.
static int bytes_of_type(const char *type) {
    static const char *const names[][6] = {{"char", "uchar", "int8", "uint8"},
                                           {"short", "ushort", "int16", "uint16"},
                                           {"int", "uint", "int32", "uint32", "float", "float32"},
                                           {"double", "float64"}};
    for (int size = 0; size < 4; size++)
        for (int i = 0; i < 6 && names[size][i]; i++)
            if (strcmp(type, names[size][i]) == 0)
                return 1 << size;
    return 0;
}

static bool add_property(struct ply *ply, char words[4][32]) {
    const bool is_list = strcmp(words[1], "list") == 0;
    const struct property property = {is_list ? bytes_of_type(words[2]) : 0,
                                      bytes_of_type(words[is_list ? 3 : 1])};
    if (ply->element_count == 0 || !property.value_bytes || (is_list && !property.length_bytes))
        return false;
    struct element *element = &ply->elements[ply->element_count - 1];
    if (element->property_count == MAX_PROPERTIES)
        return false;
    element->properties[element->property_count++] = property;
    return true;
}

static bool add_element(struct ply *ply, const char *count) {
    return ply->element_count < MAX_ELEMENTS && strspn(count, "0123456789") == strlen(count) &&
           number_read(count, strlen(count), &ply->elements[ply->element_count++].count);
}

static bool understand(struct ply *ply, char words[4][32]) {
    if (strcmp(words[0], "element") == 0)
        return add_element(ply, words[2]);
    if (strcmp(words[0], "property") == 0)
        return add_property(ply, words);
    if (strcmp(words[0], "format") != 0)
        return strcasecmp(words[0], "ply") == 0 || strcmp(words[0], "end_header") == 0;
    ply->is_big_endian = strcmp(words[1], "binary_big_endian") == 0;
    ply->is_binary = ply->is_big_endian || strcmp(words[1], "binary_little_endian") == 0;
    return ply->is_binary || strcmp(words[1], "ascii") == 0;
}

// In a binary file the first element gains a byte of padding, so that its data cannot start with a newline.
static bool read_header(struct ply *ply) {
    static const char padding[] = "property uchar padding";
    for (;;) {
        const char *text;
        size_t bytes;
        if (!next_line(ply, &text, &bytes))
            return false;
        char line[MAX_HEADER_LINE], words[4][32] = {""};
        snprintf(line, sizeof line, "%.*s", (int)bytes, text);
        sscanf(line, "%31s %31s %31s %31s", words[0], words[1], words[2], words[3]);
        if (strcmp(words[0], "comment") == 0 || strcmp(words[0], "obj_info") == 0)
            continue;
        if (!understand(ply, words))
            return FAILURE(ply->error, ERROR_INVALID, "'%.40s' does not belong in a PLY header", line);
        const bool is_padded = ply->is_binary && ply->element_count == 1 && strcmp(words[0], "element") == 0;
        if (!keep_line(ply, text, bytes) || (is_padded && !keep_line(ply, padding, strlen(padding))))
            return false;
        if (strcmp(words[0], "end_header") == 0)
            return true;
    }
}

static bool next_number(struct ply *ply, const char **text, double *number) {
    *text += strspn(*text, " \t");
    const char *word = *text;
    const size_t bytes = strcspn(word, " \t\r\n");
    *text += bytes;
    *number = 0;
    if (bytes == 0)
        return FAILURE(ply->error, ERROR_INVALID, "there are fewer numbers than the header says");
    // Scans hold normals that are not finite, which do no harm.
    return number_read(word, bytes, number) || strncasecmp(word + (*word == '-'), "nan", 3) == 0 ||
           FAILURE(ply->error, ERROR_INVALID, "'%.*s' is not a number", bytes < 40 ? (int)bytes : 40, word);
}

static bool read_text_record(struct ply *ply, const struct element *element) {
    const char *start;
    size_t bytes;
    if (!next_line(ply, &start, &bytes))
        return false;
    const char *text = start;
    for (int i = 0; i < element->property_count; i++) {
        double length = 1, value;
        if (element->properties[i].length_bytes && !next_number(ply, &text, &length))
            return false;
        if (length < 0)
            return FAILURE(ply->error, ERROR_INVALID, "a list's length is negative");
        for (size_t k = 0; (double)k < length; k++)
            if (!next_number(ply, &text, &value))
                return false;
    }
    if (text + strspn(text, " \t") != ply->at)
        return FAILURE(ply->error, ERROR_INVALID, "there are more numbers than the header says");
    return keep_line(ply, start, bytes);
}

static bool read_binary_record(struct ply *ply, const struct element *element) {
    const char *start = ply->at;
    for (int i = 0; i < element->property_count; i++) {
        const struct property property = element->properties[i];
        if (ply->end - ply->at < property.length_bytes)
            return refuse_as_short(ply);
        size_t length = property.length_bytes == 0;
        for (int k = 0; k < property.length_bytes; k++)
            length =
                length << 8 | (unsigned char)ply->at[ply->is_big_endian ? k : property.length_bytes - 1 - k];
        ply->at += property.length_bytes;
        if (length > (size_t)(ply->end - ply->at) / (size_t)property.value_bytes)
            return refuse_as_short(ply);
        ply->at += length * (size_t)property.value_bytes;
    }
    return (element != ply->elements || keep(ply, "\1", 1)) && keep(ply, start, (size_t)(ply->at - start));
}

static bool read_body(struct ply *ply) {
    if (ply->is_binary) {
        ply->at += ply->at[0] == '\r' && ply->at[1] == '\n' ? 2 : ply->at < ply->end;
        ply->line = 0;
    }
    for (const struct element *element = ply->elements; element < ply->elements + ply->element_count;
         element++) {
        if (element->count > 0 && element->property_count == 0)
            return FAILURE(ply->error, ERROR_INVALID, "an element has no properties");
        for (size_t i = 0; (double)i < element->count; i++)
            if (!(ply->is_binary ? read_binary_record : read_text_record)(ply, element))
                return false;
    }
    const char *rest;
    size_t bytes;
    return ply->is_binary || !next_line(ply, &rest, &bytes) || *rest == '\x1a' ||
           FAILURE(ply->error, ERROR_INVALID, "there are more lines than the header says");
}

bool ply_tidy(const char *path, const char *bytes, size_t count, struct vector *tidy,
              struct simd_error *error) {
    struct ply ply = {.at = bytes, .end = bytes + count, .line = 1, .tidy = tidy, .error = error};
    if (read_header(&ply) && read_body(&ply))
        return true;
    if (ply.line > 0)
        failure_prefix(error, "%s:%zu: ", path, ply.line);
    else
        failure_prefix(error, "%s: ", path);
    return false;
}
