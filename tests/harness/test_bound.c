/* The tolerance for one element, and the helpers that carry an error scale. */
#include "harness/check/bound.h"
#include "tests/support/test.h"

#include <float.h>

static bool passes(kp_dtype dtype, kp_truth truth, double got)
{
    return kp_excess(&(kp_tolerance){.dtype = dtype, .k = 4}, &truth, got) <= 1;
}

TEST(the_bound_is_the_sum_of_its_parts)
{
    const kp_truth truth = {.value = 1.5, .scale = 10, .drift = 3, .slack = 1e-6};
    assert_near(kp_bound(&(kp_tolerance){.dtype = KP_F32, .k = 4}, &truth),
                43 * 0x1p-24 + 1e-6 + 0x1p-24, 1e-20);
    assert_near(kp_bound(&(kp_tolerance){.dtype = KP_BF16, .k = 4}, &truth),
                43 * 0x1p-24 + 1e-6 + 0x1p-8, 1e-17);
    assert_near(kp_bound(&(kp_tolerance){.dtype = KP_F64, .k = 4}, &truth), 44 * 0x1p-53 + 1e-6,
                1e-21);
}

TEST(only_the_nearest_16_bit_value_passes)
{
    assert_true(passes(KP_F16, kp_rounded(1.0007), 1 + 0x1p-10));
    assert_false(passes(KP_F16, kp_rounded(1.0007), 1));
    assert_true(passes(KP_F16, kp_rounded(0x1p-26), 0));
    assert_false(passes(KP_F16, kp_rounded(0x1p-24), 0));
}

TEST(nan_passes_only_for_nan)
{
    assert_true(passes(KP_F32, kp_exact(NAN), NAN));
    assert_false(passes(KP_F32, kp_bounded(1, 1e30, 1e30), NAN));
    assert_false(passes(KP_F32, kp_exact(NAN), 0));
    assert_false(passes(KP_F32, kp_bounded(1, NAN, 0), 2));
    assert_true(passes(KP_F32, kp_bounded(1, 0, INFINITY), NAN));
}

TEST(a_negative_bound_passes_nothing)
{
    assert_false(passes(KP_F32, kp_bounded(-1, -1, 0), 5));
    assert_false(passes(KP_F32, kp_bounded(1, 1, -INFINITY), 5));
    assert_true(kp_excess(&(kp_tolerance){.dtype = KP_F32, .k = -4},
                          &(kp_truth){.value = 1, .scale = 1}, 5) > 1);
}

TEST(infinity_passes_only_at_the_overflow_threshold)
{
    assert_true(passes(KP_F16, kp_rounded(65520), INFINITY));
    assert_false(passes(KP_F16, kp_rounded(65519), INFINITY));
    assert_false(passes(KP_F16, kp_rounded(70000), -INFINITY));
    assert_false(passes(KP_F16, kp_rounded(70000), 65504));
    assert_true(passes(KP_F32, kp_rounded(FLT_MAX), INFINITY));
    assert_false(passes(KP_F32, kp_rounded(1e38), INFINITY));
    assert_false(passes(KP_F32, kp_rounded(INFINITY), FLT_MAX));
    assert_false(passes(KP_F32, kp_rounded(INFINITY), -INFINITY));
}

TEST(exact_outputs_match_in_every_bit)
{
    const kp_truth zero = kp_exact(0);
    assert_true(kp_excess(&(kp_tolerance){.dtype = KP_F32, .k = 0, .exact = true}, &zero, -0.0) >
                1);
    const kp_truth large = kp_integer(UINT64_MAX - 1);
    const uint64_t stored[] = {UINT64_MAX - 1, UINT64_MAX};
    assert_true(kp_stored_excess(&(kp_tolerance){.dtype = KP_U64, .k = 0, .exact = true}, &large,
                                 stored, 0) == 0);
    assert_true(kp_stored_excess(&(kp_tolerance){.dtype = KP_U64, .k = 0, .exact = true}, &large,
                                 stored, 1) > 1);
}

TEST(a_long_serial_sum_passes_and_its_gain_does_not)
{
    kp_sum sum = kp_sum_start();
    float serial = 0;
    for (int i = 1; i <= 1 << 20; i++) {
        kp_sum_add(&sum, kp_exact(0.1F));
        serial += 0.1F;
        if ((i & (i - 1)) == 0)
            assert_true(passes(KP_F32, kp_sum_total(&sum), serial));
        if (i == 2048)
            assert_false(passes(KP_F32, kp_sum_total(&sum), 1.0001 * kp_sum_total(&sum).value));
    }
}

TEST(the_scale_follows_cancellation)
{
    for (int i = 1; i < 1000; i++) {
        const float x = 1 - (float)i * 1e-4F;
        const kp_truth rest = kp_sub(kp_exact(1), kp_mul(kp_exact(x), kp_exact(x)));
        const kp_truth truth = kp_exp(kp_div(kp_exact(-1e-3F), kp_sqrt(rest)));
        const float got = expf(-1e-3F / sqrtf(1 - x * x));
        assert_true(passes(KP_F32, truth, got));
        assert_false(passes(KP_F32, truth, 1.001 * got));
    }
    const kp_truth root = kp_sqrt(kp_sub(kp_rounded(1), kp_exact(1)));
    assert_true(passes(KP_F64, root, sqrt(0x1p-52)));
    assert_false(passes(KP_F64, root, 1e-6));
}

/* Every 16-bit value comes back, and each midpoint goes to its even neighbour. */
static void check_rounding(uint16_t (*encode)(float), float (*decode)(uint16_t), uint16_t infinity)
{
    for (uint16_t bits = 0; bits < infinity; bits++) {
        const double low = decode(bits);
        const double step = bits + 1 < infinity ? decode(bits + 1) - low : low - decode(bits - 1);
        const float middle = (float)(low + step / 2);
        assert_int_equal(encode((float)-low), bits | 0x8000);
        assert_int_equal(encode(middle), bits + bits % 2);
        assert_int_equal(encode(nextafterf(middle, 0)), bits);
        assert_int_equal(encode(nextafterf(middle, INFINITY)), bits + 1);
    }
    assert_true(decode(infinity) == INFINITY && isnan(decode(encode(-NAN))));
}

TEST(the_16_bit_types_round_to_nearest_even)
{
    assert_true(kp_f16_to_float(0x3C00) == 1 && kp_f16_to_float(1) == 0x1p-24F &&
                kp_f16_to_float(0x7BFF) == 65504);
    check_rounding(kp_f16_from_float, kp_f16_to_float, 0x7C00);
    check_rounding(kp_bf16_from_float, kp_bf16_to_float, 0x7F80);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bound_is_the_sum_of_its_parts),
        cmocka_unit_test(only_the_nearest_16_bit_value_passes),
        cmocka_unit_test(nan_passes_only_for_nan),
        cmocka_unit_test(a_negative_bound_passes_nothing),
        cmocka_unit_test(infinity_passes_only_at_the_overflow_threshold),
        cmocka_unit_test(exact_outputs_match_in_every_bit),
        cmocka_unit_test(a_long_serial_sum_passes_and_its_gain_does_not),
        cmocka_unit_test(the_scale_follows_cancellation),
        cmocka_unit_test(the_16_bit_types_round_to_nearest_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
