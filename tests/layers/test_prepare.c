/* What the library's `prepare` leaves in a caller's arguments. */
#include "kernproof/library.h"
#include "tests/support/test.h"

TEST(prepare_leaves_a_default_that_follows_another_parameter)
{
    kp_matmul_args matmul = kp_matmul_defaults();
    assert_int_equal(kp_matmul_prepare(&matmul), KP_OK);
    assert_int_equal(matmul.b_dtype, KP_STORAGE);
    assert_int_equal(matmul.out_dtype, KP_STORAGE);
    matmul.b_dtype = KP_F16;
    assert_int_equal(kp_matmul_prepare(&matmul), KP_OK);
    assert_int_equal(matmul.b_dtype, KP_F16);

    kp_attention_args attention = kp_attention_defaults();
    assert_int_equal(kp_attention_prepare(&attention), KP_OK);
    assert_true(attention.scale == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prepare_leaves_a_default_that_follows_another_parameter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
