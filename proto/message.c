#include "proto/message.h"

// What a format byte announces.
struct format {
    uint8_t length_bytes; // a big-endian length of this many bytes follows it
    uint8_t fixed_bytes;  // and then this many, besides what the length counts
    uint8_t elements;     // for each unit of length: 1 in a list, 2 in a map; 0 if it counts bytes
    uint8_t length;       // where the format byte holds the length itself
};

enum { NEVER_USED = 0xc1 };

static struct format format_of(uint8_t byte) {
    // clang-format off
    static const struct format formats[0x20] = {
        [4] = {1, 0, 0, 0}, {2, 0, 0, 0}, {4, 0, 0, 0},                        // bin
        {1, 1, 0, 0}, {2, 1, 0, 0}, {4, 1, 0, 0},                              // ext
        {0, 4, 0, 0}, {0, 8, 0, 0},                                            // float
        {0, 1, 0, 0}, {0, 2, 0, 0}, {0, 4, 0, 0}, {0, 8, 0, 0},                // uint
        {0, 1, 0, 0}, {0, 2, 0, 0}, {0, 4, 0, 0}, {0, 8, 0, 0},                // int
        {0, 2, 0, 0}, {0, 3, 0, 0}, {0, 5, 0, 0}, {0, 9, 0, 0}, {0, 17, 0, 0}, // fixext
        {1, 0, 0, 0}, {2, 0, 0, 0}, {4, 0, 0, 0},                              // str
        {2, 0, 1, 0}, {4, 0, 1, 0},                                            // array
        {2, 0, 2, 0}, {4, 0, 2, 0},                                            // map
    };
    // clang-format on
    if (byte < 0x80 || byte >= 0xe0) // fixint
        return (struct format){0};
    if (byte < 0xa0) // fixmap, fixarray
        return (struct format){.elements = byte < 0x90 ? 2 : 1, .length = byte & 0x0f};
    if (byte < 0xc0) // fixstr
        return (struct format){.length = byte & 0x1f};
    return formats[byte - 0xc0];
}

static bool is_text(uint8_t byte) {
    return (byte >= 0xa0 && byte < 0xc0) || (byte >= 0xd9 && byte <= 0xdb);
}

// Takes in one element's header.
static bool advance(struct message_scan *scan, struct format format, uint64_t length, struct error *error) {
    const uint64_t children = length * format.elements;
    scan->bytes += 1 + format.length_bytes + format.fixed_bytes + (format.elements ? 0 : length);
    scan->elements += children;
    if (scan->bytes > MAX_MESSAGE_BYTES && !scan->is_stored)
        return FAIL(error, ERROR_LIMIT, "a message may hold at most %d bytes", MAX_MESSAGE_BYTES);
    if (scan->is_stored ? children > UINT32_MAX : scan->elements > MAX_MESSAGE_ELEMENTS)
        return FAIL(error, ERROR_LIMIT, "a message may hold at most %d elements; send large arrays as bin",
                    MAX_MESSAGE_ELEMENTS);
    if (format.elements && scan->depth == MAX_MESSAGE_DEPTH)
        return FAIL(error, ERROR_LIMIT, "a message may nest at most %d deep", MAX_MESSAGE_DEPTH);
    if (children > 0)
        scan->awaited[scan->depth++] = (uint32_t)children;
    else
        while (scan->depth > 0 && --scan->awaited[scan->depth - 1] == 0)
            scan->depth--;
    return true;
}

enum message_state message_scan(struct message_scan *scan, const uint8_t *data, size_t size,
                                struct error *error) {
    size += scan->dropped;
    while (scan->bytes == 0 || scan->depth > 0) {
        if (scan->bytes >= size)
            return MESSAGE_PARTIAL;
        const uint8_t *header = data + (scan->bytes - scan->dropped);
        if (*header == NEVER_USED) {
            error_set(error, ERROR_INVALID, "the message is not MessagePack");
            return MESSAGE_REFUSED;
        }
        const struct format format = format_of(*header);
        if (scan->bytes + format.length_bytes >= size)
            return MESSAGE_PARTIAL;
        uint64_t length = format.length;
        for (int k = 1; k <= format.length_bytes; k++)
            length = length << 8 | header[k];
        scan->texts += is_text(*header);
        if (!advance(scan, format, length, error))
            return MESSAGE_REFUSED;
    }
    return scan->bytes <= size ? MESSAGE_WHOLE : MESSAGE_PARTIAL;
}
