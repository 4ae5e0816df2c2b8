/* The shared libraries as a caller sees them, on the real operations. */
#include "kernproof/library.h"
#include "tests/support/test.h"

#include <pthread.h>
#include <string.h>

static const kp_gpu_model gpus[] = {
    {"NVIDIA H100 80GB HBM3", {sizeof(kp_device), 90, 132, 50 << 20, 227 << 10}},
    {"Tesla T4", {sizeof(kp_device), 75, 40, 4 << 20, 64 << 10}},
};

/* The generated header is a list of the operations. Ragged ones need tensors to be prepared. */
#undef KP_DEFINE_FUNCTIONS
#define KP_DEFINE_FUNCTIONS(op)                                 \
    {                                                           \
        const kp_##op##_args args = kp_##op##_defaults();       \
        kp_choice choice;                                       \
        if (kp_##op##_choice(&args, &call, &choice) != KP_OK && \
            !strstr(kp_last_error(), "_prepare"))               \
            fail_msg("%s: %s", gpu->name, kp_last_error());     \
    }

TEST(every_operation_has_a_variant_on_old_and_new_gpus)
{
    for (const kp_gpu_model *gpu = gpus; gpu < gpus + KP_COUNT(gpus); gpu++) {
        const kp_call call = {.gpu = gpu};
#include "kernproof/functions.h"
    }
}

enum { COUNT = 3001, THREADS = 4 };

/* Returns null if every value came back. */
static void *round_trip(void *offset)
{
    float values[COUNT];
    float decoded[COUNT] = {0};
    uint8_t tokens[2 * COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)(i % 200 - *(int *)offset);
    const kp_call call = {.emulate = true};
    const kp_tokens_encode_args encode = {.n = COUNT, .values = values, .tokens = tokens};
    const kp_tokens_decode_args decode = {.n = COUNT, .tokens = tokens, .values = decoded};
    for (int round = 0; round < 20; round++)
        if (kp_tokens_encode(&encode, &call) != KP_OK || kp_tokens_decode(&decode, &call) != KP_OK)
            return offset;
    for (int i = 0; i < COUNT; i++)
        if (decoded[i] != values[i])
            return offset;
    return NULL;
}

TEST(threads_may_call_while_picks_change)
{
    static const kp_pick pick = {"", 90, 1, "tokens_encode", "", 0, 0, "vector", "groups=4", 1};
    pthread_t threads[THREADS];
    int offsets[THREADS] = {0, 10, 100, 200};
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, round_trip, &offsets[i]), 0);
    for (size_t i = 0; i < 200; i++)
        assert_int_equal(kp_use_picks(&pick, i % 2), KP_OK);
    for (int i = 0; i < THREADS; i++) {
        void *wrong = NULL;
        pthread_join(threads[i], &wrong);
        assert_null(wrong);
    }
}

static char message[512];

static kp_status load(const char *text)
{
    return kp_load_picks(scratch_file("picks.json", text, strlen(text)), message, sizeof message);
}

#define PICKS "{\"format\": \"kernproof-picks\", \"version\": 1, \"picks\": "

TEST(a_bad_picks_file_changes_nothing)
{
    assert_int_equal(load(PICKS "[{\"gpu\": \"Mine\", \"op\": \"tokens_encode\", "
                                "\"variant\": \"vector\", \"knobs\": {\"block\": 512}}]}"),
                     KP_OK);
    static const char *const faults[][2] = {
        {PICKS "[", "cut short"},
        {PICKS "[]}", "has no picks"},
        {"{\"format\": \"kernproof-picks\", \"version\": \"1\"}", "a number without quotes"},
        {PICKS "[7]}", "pick 1 lacks"},
        {PICKS "[{\"gpu\": \"\", \"op\": \"tokens_encode\", \"variant\": \"gone\"}]}", "no pick"},
        {"{\"format\": \"kernproof-picks\", \"version\": 2}", "upgrade kernproof"},
        {"{\"format\": \"kernproof-results\"}", "not a picks file"},
    };
    for (size_t i = 0; i < KP_COUNT(faults); i++) {
        assert_int_equal(load(faults[i][0]), KP_BAD_PICKS);
        assert_contains(message, faults[i][1]);
    }
    assert_int_equal(kp_load_picks(scratch_path("absent"), NULL, 0), KP_BAD_PICKS);

    const kp_tokens_encode_args args = kp_tokens_encode_defaults();
    kp_choice choice;
    assert_int_equal(kp_tokens_encode_choice(&args, &(kp_call){.gpu = gpus}, &choice), KP_OK);
    assert_string_equal(choice.pick->gpu, "Mine");
    assert_int_equal(choice.knob_values[0], 512);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation_has_a_variant_on_old_and_new_gpus),
        cmocka_unit_test(threads_may_call_while_picks_change),
        cmocka_unit_test(a_bad_picks_file_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
