#include "client/loader/base/scalar.h"

#include <stdint.h>

size_t scalar_bytes(enum scalar scalar) {
    static const uint8_t bytes[] = {1, 1, 2, 2, 4, 4, 4, 8};
    return bytes[scalar];
}

double scalar_read(enum scalar scalar, const void *bytes, bool is_big_endian) {
    union {
        uint64_t bits;
        int8_t i8;
        int16_t i16;
        int32_t i32;
        float f32;
        double f64;
    } value = {0};
    const size_t count = scalar_bytes(scalar);
    for (size_t k = 0; k < count; k++)
        value.bits = value.bits << 8 | ((const uint8_t *)bytes)[is_big_endian ? k : count - 1 - k];
    switch (scalar) {
    case SCALAR_I8:
        return value.i8;
    case SCALAR_I16:
        return value.i16;
    case SCALAR_I32:
        return value.i32;
    case SCALAR_F32:
        return value.f32;
    case SCALAR_F64:
        return value.f64;
    default:
        return (double)value.bits;
    }
}

double scalar_unit(enum scalar scalar) {
    static const double units[] = {INT8_MAX, UINT8_MAX, INT16_MAX, UINT16_MAX, INT32_MAX, UINT32_MAX, 1, 1};
    return units[scalar];
}
