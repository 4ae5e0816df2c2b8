/* What the fuzz targets share. scripts/fuzz builds and runs them. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "harness/catalog/catalog.h"

#include <stdlib.h>

/* libFuzzer's entry point. It aborts where a reader breaks a promise, and else returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file that holds these bytes, until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);

/* The built-in operations, without their variants. */
const kp_catalog *fuzz_catalog(void);

/* Aborts unless the call succeeded, or was refused with one line and a fitting exit code. */
bool fuzz_checked(bool ok, const kp_error *error);

#endif
