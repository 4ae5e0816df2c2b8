/* kp_load_picks, with each of its allocations failing in turn. */
#include "harness/support/json.h"
#include "tests/library/toys.h"
#include "tests/support/test.h"

#include <errno.h>
#include <stdlib.h>

static int until_failure;

static bool fails_now(void)
{
    if (until_failure == 0 || --until_failure > 0)
        return false;
    errno = ENOMEM;
    return true;
}

#define FAIL_CALLS(name, parameters, arguments)              \
    void *__real_##name parameters;                          \
    void *__wrap_##name parameters                           \
    {                                                        \
        return fails_now() ? NULL : __real_##name arguments; \
    }
FAIL_CALLS(malloc, (size_t size), (size))
FAIL_CALLS(calloc, (size_t count, size_t size), (count, size))
FAIL_CALLS(realloc, (void *data, size_t size), (data, size))

static void load_until_it_succeeds(const char *text, size_t length)
{
    const char *path = scratch_file("picks.json", text, length);
    char message[256];
    int failures = 0;
    for (until_failure = 1; kp_load_picks(path, message, sizeof message) != KP_OK;
         until_failure = ++failures + 1) {
        assert_int_equal(until_failure, 0);
        assert_contains(message, "memory");
    }
    assert_true(failures > 10 && until_failure > 0);
    until_failure = 0;
}

#define PICKS                                                                                 \
    "\uFEFF{\"format\": \"kernproof-picks\", \"version\": 1, \"picks\": [{\"gpu\": \"\", "    \
    "\"op\": \"toy\", \"variant\": \"tiled\", \"sizes\": {\"n\": 9}, \"knobs\": {\"block\": " \
    "256}}]}"

TEST(a_lack_of_memory_is_an_error_and_no_exit)
{
    cJSON_InitHooks(&(cJSON_Hooks){__wrap_malloc, free});
    load_until_it_succeeds(PICKS, sizeof PICKS - 1);
    load_until_it_succeeds((const char *)u"" PICKS, sizeof u"" PICKS - 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lack_of_memory_is_an_error_and_no_exit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
