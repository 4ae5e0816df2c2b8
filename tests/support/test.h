/* cmocka, with the headers that it needs before it, and assertions that it lacks. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "harness/support/memory.h"

/* Defines a test function. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* NaN is near nothing. */
#define assert_near(got, wanted, tolerance) check_near(got, wanted, tolerance, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

void check_near(double got, double wanted, double tolerance, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

/* A path in a folder that is removed at exit. It lasts until then. */
const char *scratch_path(const char *name);
/* Writes a file there, and the folders above it. Returns its path. */
const char *scratch_file(const char *name, const char *bytes, size_t length);

#endif
