// Takes libFuzzer's place in the ordinary build: it tries each file, and seeded damage to it.
//
//     fuzz_NAME ROUNDS FILE...
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 20 };

static size_t random_below(size_t limit) {
    static unsigned short state[3] = {1, 2, 3};
    return (size_t)nrand48(state) % limit;
}

// Returns the new size.
static size_t damage(uint8_t *data, size_t size) {
    for (size_t changes = 1 + random_below(3); changes > 0; changes--) {
        uint8_t *byte = &data[random_below(size)];
        const uint8_t choices[] = {*byte ^ (1 << random_below(8)), data[random_below(size)], *byte + 1, 0xff};
        *byte = choices[random_below(sizeof choices)];
    }
    return random_below(10) ? size : random_below(size);
}

int main(int argc, char **argv) {
    static uint8_t seed[MOST_BYTES], input[MOST_BYTES];
    long tried = 0;
    for (int k = 2; k < argc; k++) {
        FILE *file = fopen(argv[k], "rb");
        const size_t size = file ? fread(seed, 1, sizeof seed, file) : 0;
        if (!file || fclose(file) != 0 || size == 0)
            return EXIT_FAILURE;
        LLVMFuzzerTestOneInput(seed, size);
        for (long round = strtol(argv[1], NULL, 10); round > 0; round--, tried++)
            LLVMFuzzerTestOneInput(input, damage(memcpy(input, seed, size), size));
    }
    printf("%ld\n", tried);
    return EXIT_SUCCESS;
}
