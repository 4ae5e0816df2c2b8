/* A library whose descriptors do not all register. */
#include "harness/support/files.h"
#include "tests/library/toys.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

typedef kp_toy_args kp_absent_args;
KP_VARIANT(absent, .name = "orphan", .launch = note);

TEST(a_failed_registration_is_reported_and_no_call_is_served)
{
    const char *path = scratch_path("stderr");
    const int terminal = dup(STDERR_FILENO);
    dup2(creat(path, 0600), STDERR_FILENO);
    const kp_toy_args args = {.n = 0, .width = 1, .degree = 1};
    const kp_status status = kp_toy(&args, &(kp_call){.emulate = true});
    dup2(terminal, STDERR_FILENO);
    assert_int_equal(status, KP_UNSUPPORTED);

    char *said = NULL;
    size_t length = 0;
    assert_true(kp_read_file(path, 1 << 12, &said, &length, &(kp_error){0}));
    assert_contains(said, "cannot register");
    assert_contains(said, "absent");
    free(said);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_registration_is_reported_and_no_call_is_served),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
