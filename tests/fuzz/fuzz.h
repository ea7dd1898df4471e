// Each fuzzer is one function that libFuzzer, or driver.c, calls with input after input. It aborts on a bug.
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
