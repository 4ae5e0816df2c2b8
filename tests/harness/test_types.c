/* The narrow types' conversions, and the tolerances of their elements. */
#include "core/params.h"
#include "harness/check/bound.h"
#include "tests/support/test.h"

static const kp_dtype fp8[] = {KP_E4M3, KP_E5M2};

TEST(fp8_has_the_values_of_its_definition)
{
    assert_true(kp_fp8_to_float(0x7E, KP_E4M3) == 448 && kp_fp8_to_float(0x01, KP_E4M3) == 0x1p-9F);
    assert_true(kp_fp8_to_float(0xB8, KP_E4M3) == -1 && isnan(kp_fp8_to_float(0xFF, KP_E4M3)));
    assert_true(kp_fp8_to_float(0x7B, KP_E5M2) == 57344 &&
                kp_fp8_to_float(0x01, KP_E5M2) == 0x1p-16F);
    assert_true(isinf(kp_fp8_to_float(0x7C, KP_E5M2)));
}

TEST(fp8_rounds_to_nearest_even_and_saturates)
{
    for (size_t i = 0; i < KP_COUNT(fp8); i++) {
        const uint8_t last = fp8[i] == KP_E4M3 ? 0x7E : 0x7B;
        for (uint8_t code = 0; code < last; code++) {
            const float low = kp_fp8_to_float(code, fp8[i]);
            const float tie = (low + kp_fp8_to_float(code + 1, fp8[i])) / 2;
            assert_int_equal(kp_fp8_from_float(-low, fp8[i]), code | 0x80);
            assert_int_equal(kp_fp8_from_float(nextafterf(tie, 0), fp8[i]), code);
            assert_int_equal(kp_fp8_from_float(tie, fp8[i]), code + code % 2);
            assert_int_equal(kp_fp8_from_float(nextafterf(tie, INFINITY), fp8[i]), code + 1);
            assert_true(kp_ulp(fp8[i], (double)low) == 2 * (double)(tie - low));
        }
        assert_int_equal(kp_fp8_from_float(INFINITY, fp8[i]), last);
        assert_true(isnan(kp_fp8_to_float(kp_fp8_from_float(NAN, fp8[i]), fp8[i])));
    }
}

static bool passes(kp_dtype dtype, double value, double got)
{
    const kp_truth truth = kp_rounded(value);
    return kp_excess(&(kp_tolerance){.dtype = dtype, .k = 2}, &truth, got) <= 1;
}

TEST(past_its_range_a_narrow_type_saturates_or_overflows)
{
    assert_true(passes(KP_E4M3, 1000, 448) && passes(KP_E4M3, -1000, NAN));
    assert_false(passes(KP_E4M3, 1000, 416) || passes(KP_E4M3, 450, NAN));
    assert_true(passes(KP_E5M2, 1e6, 57344) && passes(KP_E5M2, 1e6, INFINITY));
    assert_false(passes(KP_E5M2, 1e6, NAN) || passes(KP_F16, 1e6, 65504));
    assert_true(passes(KP_I8, -200, -128) && passes(KP_U8, -3, 0) && passes(KP_I16, 1e5, 32767));
    assert_false(passes(KP_I8, 200, -56) || passes(KP_I8, 126.4, 127));
}

TEST(every_type_reads_what_it_wrote_and_has_a_name)
{
    for (kp_dtype dtype = KP_F32; kp_traits(dtype); dtype++) {
        const double value = kp_traits(dtype)->is_signed ? -3 : 1;
        _Alignas(8) unsigned char bytes[24] = {0};
        kp_write(bytes, dtype, 1, value);
        assert_true(kp_read(bytes, dtype, 1) == value);
        assert_true(kp_read(bytes, dtype, 0) == 0 && kp_read(bytes, dtype, 2) == 0);
        assert_int_equal(kp_dtype_named(kp_dtype_name(dtype)), dtype);
    }
    assert_string_equal(kp_dtype_name(KP_BOOL), "bool");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fp8_has_the_values_of_its_definition),
        cmocka_unit_test(fp8_rounds_to_nearest_even_and_saturates),
        cmocka_unit_test(past_its_range_a_narrow_type_saturates_or_overflows),
        cmocka_unit_test(every_type_reads_what_it_wrote_and_has_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
