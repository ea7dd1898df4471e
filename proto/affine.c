#include "proto/affine.h"

struct affine affine_compose(const double translation[3], const double rotation[4], const double scale[3]) {
    const double x = rotation[0], y = rotation[1], z = rotation[2], w = rotation[3];
    const double norm = x * x + y * y + z * z + w * w, two = norm > 0 ? 2 / norm : 0;
    const double turn[3][3] = {{1 - two * (y * y + z * z), two * (x * y - z * w), two * (x * z + y * w)},
                               {two * (x * y + z * w), 1 - two * (x * x + z * z), two * (y * z - x * w)},
                               {two * (x * z - y * w), two * (y * z + x * w), 1 - two * (x * x + y * y)}};
    struct affine affine;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            affine.m[row][column] = column < 3 ? turn[row][column] * scale[column] : translation[row];
    return affine;
}

struct affine affine_from_columns(const double columns[16]) {
    struct affine affine;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            affine.m[row][column] = columns[4 * column + row];
    return affine;
}

struct affine affine_multiply(const struct affine *outer, const struct affine *inner) {
    struct affine product;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++) {
            product.m[row][column] = column < 3 ? 0 : outer->m[row][3];
            for (int k = 0; k < 3; k++)
                product.m[row][column] += outer->m[row][k] * inner->m[k][column];
        }
    return product;
}

void affine_accumulate(struct affine *sum, const struct affine *term, double weight) {
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            sum->m[row][column] += weight * term->m[row][column];
}

void affine_apply(const struct affine *affine, const double point[3], double to[3]) {
    for (int row = 0; row < 3; row++) {
        const double *m = affine->m[row];
        to[row] = m[0] * point[0] + m[1] * point[1] + m[2] * point[2] + m[3];
    }
}

double affine_determinant(const struct affine *affine) {
    const double *a = affine->m[0], *b = affine->m[1], *c = affine->m[2];
    return a[0] * (b[1] * c[2] - b[2] * c[1]) - a[1] * (b[0] * c[2] - b[2] * c[0]) +
           a[2] * (b[0] * c[1] - b[1] * c[0]);
}

struct affine affine_inverse(const struct affine *affine) {
    const double(*m)[4] = affine->m, determinant = affine_determinant(affine);
    double size = 0;
    for (int k = 0; k < 9; k++)
        size += m[k / 3][k % 3] * m[k / 3][k % 3];
    struct affine inverse = AFFINE_IDENTITY;
    for (int k = 0; k < 9 && determinant * determinant > 1e-14 * size * size * size; k++) {
        const int a = (k / 3 + 1) % 3, b = (k / 3 + 2) % 3, c = (k + 1) % 3, d = (k + 2) % 3;
        inverse.m[k % 3][k / 3] = (m[a][c] * m[b][d] - m[a][d] * m[b][c]) / determinant;
    }
    for (int row = 0; row < 3; row++)
        for (int k = 0; k < 3; k++)
            inverse.m[row][3] -= inverse.m[row][k] * m[k][3];
    return inverse;
}

void affine_turn(const struct affine *affine, const double vector[3], double to[3]) {
    for (int row = 0; row < 3; row++)
        to[row] =
            affine->m[row][0] * vector[0] + affine->m[row][1] * vector[1] + affine->m[row][2] * vector[2];
}

struct affine affine_from_floats(const float rows[12]) {
    struct affine affine;
    for (int k = 0; k < 12; k++)
        affine.m[k / 4][k % 4] = rows[k];
    return affine;
}
