#include "client/common/newest.h"

#include "client/lib/failure.h"

#include <string.h>

const struct simd_frame *newest_frame(struct simd_reader *reader, struct simd_error *error) {
    const struct simd_frame *frame;
    enum simd_status status;
    while ((status = simd_read(reader, &frame, error)) == SIMD_SAME)
        simd_wait(reader, -1);
    if (status == SIMD_GONE)
        failure_set(error, ERROR_UNAVAILABLE, "the world ended before its frame could be read");
    return status == SIMD_NEW ? frame : NULL;
}

bool newest_may_come(struct simd_reader *reader, const struct simd_value *info, struct simd_error *error) {
    return strcmp(simd_text(simd_get(info, "state")), "faulted") != 0 || simd_wait(reader, 0) ||
           FAILURE(error, ERROR_FAULTED, "the world has faulted: %s",
                   simd_text(simd_item(simd_get(info, "warnings"), 0)));
}
