/* Memory limits, in a mock of /sys/fs/cgroup. */
#include "harness/support/buffer.h"
#include "tests/support/test.h"

#include <string.h>

static void put(const char *name, const char *text)
{
    scratch_file(name, text, strlen(text));
}

static size_t limit_of(const char *membership)
{
    put("proc/cgroup", membership);
    return kp_cgroup_limit(scratch_path("proc/cgroup"), scratch_path("fs"));
}

TEST(the_least_limit_of_a_group_and_those_above_it_holds)
{
    put("fs/job/step/memory.max", "max\n");
    assert_int_equal(limit_of("0::/job/step\n"), SIZE_MAX);
    put("fs/job/memory.max", "5000\n");
    put("fs/memory.max", "9000\n");
    assert_int_equal(limit_of("0::/job/step\n"), 5000);
    assert_int_equal(limit_of("0::/\n"), 9000);
    assert_int_equal(limit_of("0::/not/mounted\n"), 9000);

    put("fs/memory/job/memory.limit_in_bytes", "3000\n");
    assert_int_equal(limit_of("5:cpu:/\n4:memory:/job/step\n0::/\n"), 3000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_limit_of_a_group_and_those_above_it_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
