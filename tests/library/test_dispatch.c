/* Which variant a call gets, and what the variant is handed. */
#include "tests/library/toys.h"
#include "tests/support/test.h"

#include <locale.h>
#include <string.h>

#define DEVICE(sm, multiprocessors)                     \
    {                                                   \
        sizeof(kp_device), sm, multiprocessors, 0, 1024 \
    }
static const kp_gpu_model old = {"Old", DEVICE(75, 40)};
static const kp_gpu_model big = {"Big", DEVICE(90, 132)};
static const kp_gpu_model new = {"New", DEVICE(100, 148)};

static const kp_pick picks[] = {
    {"Big", 90, 132, "toy", "n=100 width=8 dtype=bf16", 0, 9000, "plain", "", 1},
    {"Old", 75, 40, "toy", "n=1000 width=8", 0, INT64_MAX, "plain", NULL, 2},
    {"Big", 90, 132, "ragged", "n=2", 0, INT64_MAX, "only", "", 3},
    {"Big", 90, 132, "toy", "n=10000 width=8", 9001, INT64_MAX, "tiled", "block=256", 4},
    {"Big", 90, 132, "toy", "n=10000 width=512", 0, INT64_MAX, "tiled", "block=1024", 5},
    {"Big", 90, 132, "toy", "n=9999999 dtype=f32", 0, INT64_MAX, "tiled", "block=77 gone=1", 6},
    {"Big", 90, 132, "toy", "n=5 degree=2", 0, INT64_MAX, "naive", "", 7},
    {"Small", 90, 20, "toy", "n=1000", 0, INT64_MAX, "tiled", "", 8},
    {"New", 100, 148, "toy", "n=1000", 0, INT64_MAX, "newest", "", 9},
    {"Big", 90, 132, "gone", "n=1000", 0, INT64_MAX, "plain", "", 10},
};

static size_t allocations;
#define COUNT_CALLS(name, parameters, arguments) \
    void *__real_##name parameters;              \
    void *__wrap_##name parameters               \
    {                                            \
        allocations++;                           \
        return __real_##name arguments;          \
    }
COUNT_CALLS(malloc, (size_t size), (size))
COUNT_CALLS(calloc, (size_t count, size_t size), (count, size))
COUNT_CALLS(realloc, (void *data, size_t size), (data, size))

static kp_toy_args toy(int64_t n)
{
    static float out;
    kp_toy_args args = kp_toy_defaults();
    args.n = n;
    args.out = &out;
    return args;
}

static kp_choice chosen(kp_toy_args args, const kp_gpu_model *gpu)
{
    kp_choice choice;
    assert_int_equal(kp_toy_choice(&args, &(kp_call){.gpu = gpu}, &choice), KP_OK);
    return choice;
}

/* Each pick's time is its number. */
static int pick_for(kp_toy_args args, const kp_gpu_model *gpu)
{
    const kp_pick *pick = chosen(args, gpu).pick;
    return pick ? (int)pick->median_us : 0;
}

static int use_picks(void **state)
{
    (void)state;
    return kp_use_picks(picks, KP_COUNT(picks));
}

TEST(even_the_first_call_allocates_nothing)
{
    kp_toy_args args = {.n = 0, .width = 1, .degree = 1};
    const size_t before = allocations;
    assert_int_equal(kp_toy(&args, &(kp_call){.emulate = true}), KP_OK);
    assert_int_equal(allocations, before);
    use_picks(NULL);
    assert_int_equal(allocations, before + 1);
    assert_int_equal(kp_toy(&args, &(kp_call){.emulate = true}), KP_OK);
    assert_int_equal(allocations, before + 1);
}

TEST(without_picks_the_most_improved_variant_that_can_serves)
{
    kp_use_picks(NULL, 0);
    kp_toy_args args = toy(10);
    assert_string_equal(chosen(args, &new).variant, "newest");
    assert_string_equal(chosen(args, &big).variant, "tiled");
    assert_int_equal(chosen(args, &big).knob_values[0], 128);
    assert_null(chosen(args, &big).pick);
    args.layout = COLUMNS;
    assert_string_equal(chosen(args, &big).variant, "plain");
}

TEST(a_range_decides_before_nearness)
{
    assert_int_equal(pick_for(toy(0), &big), 1);
    assert_int_equal(pick_for(toy(9000), &big), 1);
    assert_int_equal(pick_for(toy(9001), &big), 4);
    const kp_choice choice = chosen(toy(KP_MAX_COUNT), &big);
    assert_string_equal(choice.pick->gpu, "Big");
    assert_string_equal(choice.pick->settings, "n=10000 width=8");
    assert_int_equal(choice.knob_count, 1);
    assert_string_equal(choice.knob_names[0], "block");
    assert_int_equal(choice.knob_values[0], 256);
}

/* tests/cli/test_locale.sh runs this with a decimal comma. */
TEST(settings_are_read_alike_in_every_locale)
{
    const kp_pick two[] = {{"Big", 90, 132, "toy", "n=10", 0, INT64_MAX, "plain", "", 1},
                           {"Big", 90, 132, "toy", "n=1.5e4", 0, INT64_MAX, "plain", "", 2}};
    setlocale(LC_NUMERIC, "");
    assert_int_equal(kp_use_picks(two, KP_COUNT(two)), KP_OK);
    assert_int_equal(pick_for(toy(15000), &big), 2);
}

TEST(options_decide_before_sizes)
{
    kp_toy_args args = toy(10000);
    args.width = 100;
    assert_int_equal(pick_for(args, &big), 5);
    args.dtype = KP_F32;
    assert_int_equal(pick_for(args, &big), 6);
    args.dtype = KP_F16; /* nearer to bf16 */
    assert_int_equal(pick_for(args, &big), 5);
}

TEST(an_unknown_gpu_gets_the_nearest_ones_pick)
{
    assert_int_equal(pick_for(toy(20000), &old), 2);
    assert_int_equal(pick_for(toy(20000), &(kp_gpu_model){"?", DEVICE(80, 132)}), 2);
    assert_int_equal(pick_for(toy(20000), &(kp_gpu_model){"?", DEVICE(90, 114)}), 4);
    assert_int_equal(pick_for(toy(20000), &(kp_gpu_model){"?", DEVICE(90, 30)}), 8);
    assert_int_equal(pick_for(toy(20000), &(kp_gpu_model){"?", DEVICE(120, 170)}), 9);
    assert_int_equal(pick_for(toy(20000), &(kp_gpu_model){"too old for 9", DEVICE(99, 148)}), 4);
}

TEST(a_pick_that_cannot_serve_gives_way_to_the_next)
{
    kp_toy_args args = toy(20000);
    kp_choice choice;
    assert_int_equal(kp_toy_choice(&args, &(kp_call){.gpu = &big, .deterministic = true}, &choice),
                     KP_OK);
    assert_string_equal(choice.variant, "plain");
    assert_true(choice.deterministic);
    args.layout = COLUMNS;
    assert_int_equal(pick_for(args, &big), 1);
}

TEST(a_refused_call_goes_to_the_variant_that_was_improved_on)
{
    static const kp_pick far_apart[] = {
        {"New", 100, 148, "toy", "n=1000", 0, 1500, "tiled", "", 1},
        {"New", 100, 148, "toy", "n=2000", 1501, 9000, "newest", "", 2},
        {"New", 100, 148, "toy", "n=9999999", 9001, INT64_MAX, "plain", "", 3},
    };
    assert_int_equal(kp_use_picks(far_apart, KP_COUNT(far_apart)), KP_OK);
    kp_toy_args args = toy(1000);
    args.layout = COLUMNS;
    assert_int_equal(pick_for(args, &new), 3);
    assert_int_equal(use_picks(NULL), KP_OK);
}

TEST(a_knob_value_that_cannot_serve_gives_way_to_the_default)
{
    kp_toy_args args = toy(10000);
    args.width = 100;
    assert_int_equal(chosen(args, &big).knob_values[0], 1024);
    args.width = 101;
    assert_int_equal(chosen(args, &big).knob_values[0], 128);
    args.dtype = KP_F32;
    assert_int_equal(chosen(args, &big).knob_values[0], 128);
}

TEST(a_variant_with_a_defect_in_the_data_never_serves)
{
    kp_toy_args args = toy(5);
    args.degree = 2;
    assert_string_equal(chosen(args, &big).variant, "plain");
    args.degree = 8;
    assert_int_equal(kp_toy(&args, &(kp_call){.gpu = &new, .emulate = true}), KP_UNSUPPORTED);
    assert_contains(kp_last_error(), "newest: degree 8 is too much");
}

TEST(a_defect_in_the_parameters_bars_only_the_calls_that_it_applies_to)
{
    const kp_pick low = {.op = "toy", .variant = "naive_low"};
    assert_int_equal(kp_use_picks(&low, 1), KP_OK);
    kp_toy_args args = toy(5);
    args.degree = 1;
    assert_string_equal(chosen(args, &big).variant, "naive_low");
    args.degree = 2;
    assert_string_equal(chosen(args, &big).variant, "tiled");
}

TEST(useless_picks_leave_the_earlier_in_force)
{
    assert_int_equal(kp_use_picks(&picks[9], 1), KP_BAD_PICKS);
    assert_int_equal(kp_use_picks(&(kp_pick){0}, 1), KP_BAD_PICKS);
    assert_int_equal(pick_for(toy(1), &big), 1);
}

TEST(the_workspace_is_the_chosen_settings)
{
    static _Alignas(256) char room[2];
    const kp_toy_args args = toy(10000);
    kp_call call = {.gpu = &big, .emulate = true};
    assert_int_equal(kp_toy_workspace(&args, &call, &call.workspace_bytes), KP_OK);
    assert_int_equal(call.workspace_bytes, 10000 * 8 * 256);
    assert_int_equal(kp_toy(&args, &call), KP_BAD_WORKSPACE);
    call.workspace = room + 1;
    assert_int_equal(kp_toy(&args, &call), KP_BAD_WORKSPACE);
    call.workspace = room;
    assert_int_equal(kp_toy(&args, &call), KP_OK);
    assert_ptr_equal(launched.workspace, room);
    assert_int_equal(launched.block, 256);
    assert_int_equal(launched.args.cells, 80000);
    call.workspace_bytes--;
    assert_int_equal(kp_toy(&args, &call), KP_BAD_WORKSPACE);
}

static void assert_refused(kp_toy_args args, const char *reason)
{
    assert_int_equal(kp_toy(&args, &(kp_call){.gpu = &old, .emulate = true}), KP_BAD_ARGUMENTS);
    assert_contains(kp_last_error(), reason);
}

TEST(bad_arguments_are_named)
{
    assert_refused(toy(-1), "n is -1");
    assert_refused((kp_toy_args){.width = 1}, "degree is 0, and must be from 1 to 8");
    assert_refused((kp_toy_args){.width = 1, .dtype = KP_F64}, "none of: bf16 f16 f32");
    assert_refused((kp_toy_args){.width = 1, .layout = (toy_layout)2}, "layout is 2");
    assert_refused((kp_toy_args){.width = 13, .degree = 1}, "13 is unlucky");
    assert_refused((kp_toy_args){.n = 1, .width = 1, .degree = 1}, "out is null");
    assert_int_equal(kp_toy(NULL, NULL), KP_BAD_ARGUMENTS);
    assert_int_equal(kp_library_launch("gone", &launched, 8, NULL, 0), KP_UNSUPPORTED);
}

TEST(callers_built_against_other_versions_work)
{
    const kp_call call = {.gpu = &old, .emulate = true};
    struct {
        kp_toy_args args;
        int64_t newer;
    } caller = {toy(3), 0};
    caller.args.degree = -1;
    assert_int_equal(
        kp_library_launch("toy", &caller, offsetof(kp_toy_args, degree), &call, sizeof call),
        KP_OK);
    assert_int_equal(launched.args.degree, 4);

    caller.args.degree = 5;
    assert_int_equal(kp_library_launch("toy", &caller, sizeof caller, &call, sizeof call), KP_OK);
    assert_int_equal(launched.args.degree, 5);
    caller.newer = 1;
    assert_int_equal(kp_library_launch("toy", &caller, sizeof caller, &call, sizeof call),
                     KP_UNSUPPORTED);

    kp_choice choice = {.knob_count = -7};
    assert_int_equal(kp_library_choose("toy", &caller, sizeof caller.args, &call, sizeof call,
                                       &choice, offsetof(kp_choice, knob_count)),
                     KP_OK);
    assert_string_equal(choice.variant, "plain");
    assert_int_equal(choice.knob_count, -7);
}

TEST(values_are_derived_again_only_when_parameters_change)
{
    const kp_call call = {.gpu = &old, .emulate = true};
    kp_toy_args args = toy(77);
    const int before = preparations;
    float outs[2];
    for (int i = 0; i < 4; i++) {
        args.width = 5 + i / 2;
        args.out = &outs[i % 2];
        assert_int_equal(kp_toy(&args, &call), KP_OK);
        assert_int_equal(launched.args.cells, 77 * args.width);
        assert_ptr_equal(launched.args.out, args.out);
    }
    assert_int_equal(preparations, before + 2);
    args.width = 13;
    assert_int_equal(kp_toy(&args, &call), KP_BAD_ARGUMENTS);
    assert_int_equal(kp_toy(&args, &call), KP_BAD_ARGUMENTS);
}

TEST(ragged_arguments_are_prepared_by_the_caller)
{
    kp_ragged_args args = kp_ragged_defaults();
    assert_int_equal(kp_ragged_prepare(&args), KP_BAD_ARGUMENTS);
    args.offsets = (const int64_t[]){0, 5, 12};
    assert_int_equal(kp_ragged(&args, &(kp_call){.emulate = true}), KP_BAD_ARGUMENTS);
    assert_contains(kp_last_error(), "kp_ragged_prepare");
    assert_int_equal(kp_ragged_prepare(&args), KP_OK);
    args.offsets = (const int64_t *)16; /* as a GPU's pointer, which the host cannot read */
    assert_int_equal(kp_ragged(&args, &(kp_call){.emulate = true, .prepared = true}), KP_OK);
    assert_int_equal(launched.total, 12);
}

TEST(prepared_is_not_taken_on_trust)
{
    const kp_call call = {.gpu = &old, .emulate = true, .prepared = true};
    kp_toy_args plain = toy(7);
    assert_int_equal(kp_toy(&plain, &call), KP_OK);
    assert_int_equal(launched.args.cells, 7 * 8);
    assert_int_equal(kp_toy_prepare(&plain), KP_OK);
    plain.width = 3;
    assert_int_equal(kp_toy(&plain, &call), KP_OK);
    assert_int_equal(launched.args.cells, 7 * 3);
    plain.width = 13;
    assert_int_equal(kp_toy(&plain, &call), KP_BAD_ARGUMENTS);
    assert_int_equal(kp_toy_workspace(&plain, &call, NULL), KP_BAD_ARGUMENTS);

    int64_t offsets[] = {0, 5, 12};
    kp_ragged_args args = {.n = 2, .offsets = offsets};
    size_t bytes = 0;
    assert_int_equal(kp_ragged(&args, &call), KP_BAD_ARGUMENTS);
    assert_int_equal(kp_ragged_workspace(&args, &call, &bytes), KP_BAD_ARGUMENTS);
    assert_int_equal(kp_ragged_prepare(&args), KP_OK);
    args.n = 1;
    assert_int_equal(kp_ragged(&args, &call), KP_BAD_ARGUMENTS);
    assert_contains(kp_last_error(), "changed since");
    args.n = 2;
    assert_int_equal(kp_ragged(&args, &call), KP_OK);
    assert_int_equal(kp_ragged_workspace(&args, &call, NULL), KP_BAD_ARGUMENTS);
    offsets[2] = -1;
    assert_int_equal(kp_ragged_prepare(&args), KP_BAD_ARGUMENTS);
    assert_int_equal(kp_ragged(&args, &call), KP_BAD_ARGUMENTS);
}

#define WITH_PICKS(test) cmocka_unit_test_setup(test, use_picks)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(even_the_first_call_allocates_nothing),
        cmocka_unit_test(without_picks_the_most_improved_variant_that_can_serves),
        WITH_PICKS(a_range_decides_before_nearness),
        cmocka_unit_test(settings_are_read_alike_in_every_locale),
        WITH_PICKS(options_decide_before_sizes),
        WITH_PICKS(an_unknown_gpu_gets_the_nearest_ones_pick),
        WITH_PICKS(a_pick_that_cannot_serve_gives_way_to_the_next),
        WITH_PICKS(a_refused_call_goes_to_the_variant_that_was_improved_on),
        WITH_PICKS(a_knob_value_that_cannot_serve_gives_way_to_the_default),
        WITH_PICKS(a_variant_with_a_defect_in_the_data_never_serves),
        WITH_PICKS(a_defect_in_the_parameters_bars_only_the_calls_that_it_applies_to),
        WITH_PICKS(useless_picks_leave_the_earlier_in_force),
        WITH_PICKS(the_workspace_is_the_chosen_settings),
        WITH_PICKS(bad_arguments_are_named),
        WITH_PICKS(callers_built_against_other_versions_work),
        WITH_PICKS(values_are_derived_again_only_when_parameters_change),
        WITH_PICKS(ragged_arguments_are_prepared_by_the_caller),
        WITH_PICKS(prepared_is_not_taken_on_trust),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
