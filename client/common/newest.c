#include "client/common/newest.h"

#include "client/lib/failure.h"

const struct simd_frame *newest_frame(struct simd_reader *reader, struct simd_error *error) {
    const struct simd_frame *frame;
    enum simd_status status;
    while ((status = simd_read(reader, &frame, error)) == SIMD_SAME)
        simd_wait(reader, -1);
    if (status == SIMD_GONE)
        failure_set(error, ERROR_UNAVAILABLE, "the world ended before its frame could be read");
    return status == SIMD_NEW ? frame : NULL;
}
