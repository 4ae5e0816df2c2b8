/* The references against answers that tiny-cuda-nn itself printed. The variants must match the
 * references bit for bit, so this holds them too. */
#include "harness/support/json.h"
#include "kernels/utility/utility.h"
#include "tests/support/reference.h"

#include <stdio.h>
#include <stdlib.h>

static cJSON *answers;

static cJSON *list_of(const cJSON *object, const char *key)
{
    cJSON *list = kp_json_get(object, key);
    assert_true(cJSON_GetArraySize(list) > 0);
    return list;
}

static void check_code(const cJSON *answer, int32_t bits, uint64_t code)
{
    int32_t point[3];
    for (int axis = 0; axis < 3; axis++)
        point[axis] = cJSON_GetArrayItem(list_of(answer, "pos"), axis)->valueint;
    const kp_morton_encode_args encode = {.n = 1, .bits = bits, .points = point};
    assert_int_equal(reference_element("morton_encode", &encode, 0).bits, code);

    const uint32_t short_code = (uint32_t)code;
    const kp_morton_decode_args decode = {
        .n = 1, .bits = bits, .codes = &short_code, .codes64 = &code};
    for (int axis = 0; axis < 3; axis++)
        assert_int_equal(reference_element("morton_decode", &decode, axis).bits,
                         bits == 30 ? cJSON_GetArrayItem(list_of(answer, "inverse"), axis)->valueint
                                    : point[axis] & 0x1FFFFF);
}

TEST(morton_codes)
{
    const cJSON *answer;
    cJSON_ArrayForEach (answer, list_of(answers, "morton32"))
        check_code(answer, 30, (uint64_t)kp_json_integer(answer, "code", -1));
    cJSON_ArrayForEach (answer, list_of(answers, "morton64"))
        check_code(answer, 63, strtoull(kp_json_text(answer, "code", ""), NULL, 16));
}

static void check_draw(int64_t number, double wanted)
{
    const kp_random_uniform_args args = {.n = 1, .seed = 1337, .first = number};
    assert_near(reference_element("random_uniform", &args, 0).value, wanted, 0);
}

static double top_bits(double draw)
{
    return floor(draw / 512) / 0x1p23;
}

TEST(pcg32_draws)
{
    const cJSON *pcg32 = kp_json_get(answers, "pcg32");
    const cJSON *answer;
    cJSON_ArrayForEach (answer, list_of(answers, "random_val_seed1337"))
        check_draw(kp_json_integer(answer, "idx", -1),
                   (double)(float)kp_json_number(answer, "value"));
    cJSON_ArrayForEach (answer, list_of(pcg32, "seed1337_advance"))
        check_draw(kp_json_integer(answer, "delta", 0),
                   top_bits(kp_json_number(answer, "next_uint")));
    int64_t number = 0;
    cJSON_ArrayForEach (answer, list_of(pcg32, "seed1337_stream1"))
        check_draw(number++, top_bits(answer->valuedouble));
}

int main(void)
{
    if (!*KP_ENCODINGS_JSON) {
        puts("skipped: the CMake option KP_ENCODINGS_JSON names no file");
        return 77;
    }
    kp_error error = {0};
    if (!kp_json_read(KP_ENCODINGS_JSON, &answers, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(morton_codes),
                                       cmocka_unit_test(pcg32_draws)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cJSON_Delete(answers);
    return failures;
}
