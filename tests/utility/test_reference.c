/* The references against worked examples, round trips and generators that are run step by step. */
#include "kernels/hashgrid/pcg32.h"
#include "kernels/utility/utility.h"
#include "kernproof/random.h"
#include "tests/support/reference.h"

#define assert_output(op, args, ...) \
    check_output(op, args, (const double[]){__VA_ARGS__}, KP_COUNT(((const double[]){__VA_ARGS__})))

static const float ramp[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};

static void check_output(const char *op, const void *args, const double *wanted, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_near(reference_element(op, args, (int64_t)i).value, wanted[i], 0);
}

TEST(morton_codes_are_octal_paths_and_decode_to_their_points)
{
    for (int32_t bits = 30; bits <= 63; bits += 33) {
        int32_t point[] = {5, 9, 1};
        const kp_morton_encode_args encode = {.n = 1, .bits = bits, .points = point};
        assert_int_equal(reference_element("morton_encode", &encode, 0).bits, 02107);
        for (int trial = 0; trial < 300; trial++) {
            point[trial % 3] = (int32_t)kp_random_bits(1, trial);
            const uint64_t code = reference_element("morton_encode", &encode, 0).bits;
            const uint32_t short_code = (uint32_t)code;
            const kp_morton_decode_args decode = {
                .n = 1, .bits = bits, .codes = &short_code, .codes64 = &code};
            for (int axis = 0; axis < 3; axis++)
                assert_int_equal(reference_element("morton_decode", &decode, axis).bits,
                                 (uint32_t)point[axis] % (1U << bits / 3));
        }
    }
}

TEST(draws_are_those_of_single_steps)
{
    kp_random_uniform_args args = {.n = 1000, .seed = 4000000007};
    kp_pcg32 pcg32 = kp_pcg32_seeded((uint64_t)args.seed, 1);
    uint32_t iqrand = (uint32_t)args.seed;
    for (int64_t i = 0; i < args.n; i++) {
        args.first = i / 2;
        args.generator = KP_GENERATOR_PCG32;
        assert_near(reference_element("random_uniform", &args, i - args.first).value,
                    (double)kp_pcg32_float(kp_pcg32_next(&pcg32)), 0);
        args.generator = KP_GENERATOR_IQRAND;
        iqrand *= 16807;
        assert_near(reference_element("random_uniform", &args, i - args.first).value,
                    (double)kp_float_from_bits(iqrand >> 9 | kp_float_bits(1)) - 1, 0);
    }
}

TEST(a_shuffle_is_a_permutation_under_any_seed)
{
    static const int64_t seeds[] = {0, 1337, UINT32_MAX - 1, UINT32_MAX};
    for (size_t s = 0; s < KP_COUNT(seeds); s++)
        for (int64_t n = 1; n <= 10; n++) {
            const kp_shuffle_args args = {.n = n, .width = 1, .seed = seeds[s], .x = ramp};
            int seen = 0;
            for (int64_t i = 0; i < n; i++)
                seen |= 1 << (int)reference_element("shuffle", &args, i).value;
            assert_int_equal(seen, (1 << n) - 1);
        }
    /* Modulo 5, both constants are 2. */
    assert_output("shuffle", (&(kp_shuffle_args){.n = 5, .width = 2, .seed = 1, .x = ramp}), 8, 9,
                  2, 3, 6, 7, 0, 1, 4, 5);
}

TEST(rollover_repeats_and_rescales_only_the_empty_rows)
{
    uint32_t filled = 3;
    kp_rollover_args args = {.n = 4, .width = 2, .filled = &filled, .rows = (void *)(ramp + 1)};
    assert_output("rollover", &args, 1, 2, 3, 4, 5, 6, 1, 2);
    args.rescale = 1;
    filled = 1;
    assert_output("rollover", &args, 1, 2, 0.25, 0.5, 0.25, 0.5, 0.25, 0.5);
    for (filled = 0; filled <= 8; filled += 4)
        assert_output("rollover", &args, 1, 2, 3, 4, 5, 6, 7, 8);
}

TEST(columns_are_picked_as_written)
{
    assert_output("trim", (&(kp_trim_args){.n = 3, .width = 3, .dims = 2, .x = ramp}), 0, 1, 3, 4,
                  6, 7);
    kp_extract_dimension_args args = {
        .n = 2, .fan_in = 3, .fan_out = 1, .dim = 1, .encoded = (float[]){1, -2, -3, 4, 5, 6}};
    assert_output("extract_dimension", &args, -3, 4);
    args.layout = KP_ENCODED_AOS;
    args.fan_out = 5;
    assert_output("extract_dimension", &args, 2, 0, 0, 1, 1, 0, 5, 0, 1, 1);
}

TEST(casts_round_ties_to_even)
{
    const float x[] = {2049, 2051, 257, 259, 0x1p-25F, 0x1.8p-24F, 65519};
    kp_cast_args args = {.n = 7, .dtype = KP_F16, .x_f32 = x};
    assert_output("cast", &args, 2048, 2052, 257, 259, 0, 0x1p-23, 65504);
    args.dtype = KP_BF16;
    assert_output("cast", &args, 2048, 2048, 256, 260, 0x1p-25, 0x1.8p-24, 65536);
    args = (kp_cast_args){.n = 1, .dtype = KP_F16, .x_f32 = (float[]){-65520}};
    assert_true(reference_element("cast", &args, 0).value == -HUGE_VAL);
    args = (kp_cast_args){
        .n = 2, .direction = KP_CAST_WIDEN, .dtype = KP_F16, .x = (uint16_t[]){0xC500, 1}};
    assert_output("cast", &args, -5, 0x1p-24);
}

TEST(combine_reads_the_tensors_that_it_names)
{
    static const double wanted[] = {2 + 3, 5 + 2, 2 * 3, 5 * -0.5};
    for (kp_combine_fn fn = 0; fn <= KP_COMBINE_SCALE; fn++) {
        const kp_combine_args args = {.n = 1,
                                      .fn = fn,
                                      .factor = -0.5F,
                                      .a = ramp + 2,
                                      .b = ramp + 3,
                                      .y = (void *)(ramp + 5)};
        assert_output("combine", &args, wanted[fn]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(morton_codes_are_octal_paths_and_decode_to_their_points),
        cmocka_unit_test(draws_are_those_of_single_steps),
        cmocka_unit_test(a_shuffle_is_a_permutation_under_any_seed),
        cmocka_unit_test(rollover_repeats_and_rescales_only_the_empty_rows),
        cmocka_unit_test(columns_are_picked_as_written),
        cmocka_unit_test(casts_round_ties_to_even),
        cmocka_unit_test(combine_reads_the_tensors_that_it_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
