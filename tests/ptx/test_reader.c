/* Malformed PTX gets an error with its line. */
#include "harness/support/files.h"
#include "harness/support/version.h"
#include "tests/ptx/support.h"
#include "tests/support/test.h"

/* Reads the text, which it frees, and decodes its kernel k. */
static kp_error error_of(char *text)
{
    ptx_module module;
    ptx_program program = {0};
    kp_error error = {0};
    if (ptx_module_read(&module, text, &error))
        ptx_decode(&program, &module, ptx_find_function(&module, (ptx_name){"k", 1}), &error);
    ptx_program_free(&program);
    ptx_module_free(&module);
    return error;
}

TEST(a_bad_statement_is_named_by_its_line)
{
    static const char *const statements[] = {
        "add.u32 %r1, %r1;",
        "add.u32 %r1, %r9, 1;",
        "add.u32 1, %r1, 1;",
        "bra nowhere;",
        "ld.global.u32 %r1, %r1;",
        "ld.global.u32 %r1, [%r1;",
        "mov.u32 %r1, 1 / 0;",
        "mov.u32 %r1, #;",
        ".reg .b33 x;",
        "ld.v2.u32 {%r1}, [%r1];",
        "@nobody ret;",
        ".local .b8 x[99999999999];",
    };
    for (size_t i = 0; i < sizeof statements / sizeof *statements; i++) {
        const kp_error error =
            error_of(kp_format(".version 8.4\n.target sm_90\n.address_size 64\n.entry k() {\n"
                               ".reg .b32 %%r<2>;\n%s\nret;\n}\n",
                               statements[i]));
        if (error.code != KP_EXIT_USAGE || !strstr(error.message, "line 6 "))
            fail_msg("%s gives \"%s\"", statements[i], error.message);
    }
}

TEST(a_module_that_ends_within_a_kernel_is_refused)
{
    char *path = kp_format("%s/tests/fuzz/seeds/ptx/small.ptx", kp_source_folder), *text = NULL;
    size_t length = 0;
    assert_true(kp_read_file(path, 1 << 20, &text, &length, &(kp_error){0}));
    assert_string_equal(error_of(kp_format("%s", text)).message, "");
    for (const char *end = strstr(text, "(.param .u64 data"); end < strstr(text, "}\n.file"); end++)
        assert_non_null(
            strstr(error_of(kp_format("%.*s", (int)(end - text), text)).message, "line "));
    free(text);
    free(path);
}

static bool is_library(const char *name)
{
    return ptx_is_library_header(scratch_path(name));
}

TEST(a_folders_name_does_not_make_a_header_a_librarys)
{
    static const char *const own[] = {"a/cub/scan.cuh",          "a/thrust/nozzle.h",
                                      "a/include/cuda/sum.cuh",  "a/include/cuda_utils.h",
                                      "a/include/device_math.h", "a/cooperative_groups_demo/sum.h",
                                      "for-linux/include/sum.h"};
    for (size_t i = 0; i < KP_COUNT(own); i++)
        if (is_library(own[i]))
            fail_msg("%s is taken for a library's", own[i]);

    scratch_file("vendored/cub/cub.cuh", "", 0);
    scratch_file("toolkit/cuda_runtime_api.h", "", 0);
    assert_true(is_library("vendored/cub/block/block_scan.cuh"));
    assert_false(is_library("vendored/mine.h"));
    assert_true(is_library("toolkit/cooperative_groups/reduce.h"));
    assert_false(is_library("toolkit/mine.cu"));
    assert_true(is_library("gone/bin/../targets/sbsa-linux/include/cccl/cub/cub.cuh"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_statement_is_named_by_its_line),
        cmocka_unit_test(a_module_that_ends_within_a_kernel_is_refused),
        cmocka_unit_test(a_folders_name_does_not_make_a_header_a_librarys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
