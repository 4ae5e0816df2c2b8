/* Operations by name, on DLPack tensors. */
#include "kernproof/dlpack.h"
#include "tests/library/toys.h"
#include "tests/support/test.h"

static _Alignas(256) char workspace[1 << 16];
static const kp_call emulated = {
    .workspace = workspace, .workspace_bytes = sizeof workspace, .emulate = true};
static float out[16];
static int64_t shape[] = {3, 4};

static kp_dl_tensor good(void)
{
    return (kp_dl_tensor){out, {KP_DL_CPU, 0}, 2, {KP_DL_FLOAT, 32, 1}, shape, NULL, 0};
}

static kp_status launch(const char *settings, kp_dl_tensor tensor)
{
    kp_dl_plan *plan = NULL;
    kp_status status = kp_dl_plan_create("toy", settings, NULL, &plan);
    if (status == KP_OK)
        status =
            kp_dl_launch(plan, (const kp_dl_tensor *[]){&tensor}, 1, &emulated, sizeof emulated);
    kp_dl_plan_free(plan);
    return status;
}

static void assert_refused(kp_dl_tensor tensor, const char *message)
{
    launched.args.out = NULL;
    assert_int_equal(launch("n=3 width=4", tensor), KP_BAD_ARGUMENTS);
    assert_contains(kp_last_error(), message);
    assert_null(launched.args.out);
}

TEST(settings_and_tensors_reach_the_variant)
{
    kp_dl_tensor tensor = good();
    tensor.byte_offset = 2 * sizeof *out;
    tensor.strides = (int64_t[]){4, 1};
    assert_int_equal(launch(" n=3  width=4 dtype=float16 layout=columns", tensor), KP_OK);
    assert_ptr_equal(launched.args.out, out + 2);
    assert_int_equal(launched.args.cells, 12);
    assert_int_equal(launched.args.dtype, KP_F16);
    assert_int_equal(launched.args.layout, COLUMNS);
    assert_int_equal(launched.args.degree, 4);
}

TEST(a_plan_tells_its_tensors_and_workspace)
{
    kp_dl_plan *plan = NULL;
    kp_choice choice;
    assert_int_equal(kp_dl_plan_create("toy", "n=3", NULL, &plan), KP_OK);
    const kp_dl_slot *slot = kp_dl_plan_slot(plan, 0);
    assert_string_equal(slot->name, "out");
    assert_true(slot->output && slot->dtype == KP_F32 && slot->ndim == 2);
    assert_true(slot->shape[0] == 3 && slot->shape[1] == 8);
    assert_null(kp_dl_plan_slot(plan, 1));
    assert_int_equal(kp_dl_choose(plan, &emulated, sizeof emulated, &choice, sizeof choice), KP_OK);
    assert_int_equal(choice.workspace_bytes, 3 * 8 * 128);
    assert_int_equal(kp_dl_launch(plan, NULL, 0, NULL, 0), KP_BAD_ARGUMENTS);
    assert_contains(kp_last_error(), "takes 1 tensors, not 0");
    kp_dl_plan_free(plan);
}

TEST(a_wrong_tensor_is_refused_by_name)
{
    kp_dl_tensor tensors[] = {good(), good(), good(), good(), good(), good(), good()};
    tensors[0].dtype = (kp_dl_dtype){KP_DL_BFLOAT, 16, 1};
    assert_refused(tensors[0], "toy: out has the dtype bf16, and must have f32");
    tensors[1].shape = (int64_t[]){4, 3};
    assert_refused(tensors[1], "toy: out has the shape [4,3], and must have [3,4]");
    tensors[2].ndim = 1;
    assert_refused(tensors[2], "the shape [3],");
    tensors[3].strides = (int64_t[]){1, 3};
    assert_refused(tensors[3], "toy: out has the strides [1,3]");
    tensors[4].device = (kp_dl_device){KP_DL_CUDA, 1};
    assert_refused(tensors[4], "toy: out has the device cuda:1, and must have cpu");
    tensors[5].byte_offset = 2;
    assert_refused(tensors[5], "out is not aligned");
    tensors[6].data = NULL;
    assert_refused(tensors[6], "out is null");
}

TEST(each_dtype_has_a_code_of_its_own)
{
    for (kp_dtype a = 0; kp_traits(a); a++)
        for (kp_dtype b = 0; b < a; b++) {
            const kp_dl_dtype codes[] = {kp_dl_dtype_of(a), kp_dl_dtype_of(b)};
            assert_memory_not_equal(&codes[0], &codes[1], sizeof *codes);
        }
}

TEST(strides_that_mean_nothing_are_ignored)
{
    kp_dl_tensor tensor = good();
    tensor.shape = (int64_t[]){1, 4};
    tensor.strides = (int64_t[]){99, 1};
    assert_int_equal(launch("n=1 width=4", tensor), KP_OK);
    tensor.shape = (int64_t[]){0, 4};
    tensor.strides = (int64_t[]){1, 7};
    assert_int_equal(launch("n=0 width=4", tensor), KP_OK);
}

TEST(a_bad_setting_is_refused_by_name)
{
    static const char *const faults[][2] = {
        {"m=3", "m=3 sets no parameter"},     {"n", "n sets no parameter"},
        {"n= 3", "n= is no integer"},         {"n=3x", "n=3x is no integer"},
        {"n=1.5", "n=1.5 is no integer"},     {"n=nan", "n=nan is no integer"},
        {"degree=4294967300", "from 1 to 8"}, {"dtype=f64", "is none of: bf16 f16 f32"},
        {"width=13", "13 is unlucky"},
    };
    for (size_t i = 0; i < KP_COUNT(faults); i++) {
        assert_int_equal(launch(faults[i][0], good()), KP_BAD_ARGUMENTS);
        assert_contains(kp_last_error(), faults[i][1]);
    }
    kp_dl_plan *plan = NULL;
    assert_int_equal(kp_dl_plan_create("tyo", NULL, NULL, &plan), KP_UNSUPPORTED);
}

TEST(a_ragged_plan_reads_its_structure)
{
    int64_t offsets[] = {0, 4, 9};
    const kp_dl_tensor tensor = {offsets, {KP_DL_CPU, 0}, 1, {KP_DL_INT, 64, 1}, shape, NULL, 0};
    const kp_dl_tensor *tensors[] = {&tensor};
    kp_dl_plan *plan = NULL;
    assert_int_equal(kp_dl_plan_create("ragged", "n=2", NULL, &plan), KP_BAD_ARGUMENTS);
    assert_int_equal(kp_dl_plan_create("ragged", "n=5", tensors, &plan), KP_BAD_ARGUMENTS);
    assert_int_equal(kp_dl_plan_create("ragged", "n=2", tensors, &plan), KP_OK);
    assert_int_equal(kp_dl_launch(plan, tensors, 1, &emulated, sizeof emulated), KP_OK);
    assert_int_equal(launched.total, 9);
    kp_dl_plan_free(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_and_tensors_reach_the_variant),
        cmocka_unit_test(a_plan_tells_its_tensors_and_workspace),
        cmocka_unit_test(a_wrong_tensor_is_refused_by_name),
        cmocka_unit_test(each_dtype_has_a_code_of_its_own),
        cmocka_unit_test(strides_that_mean_nothing_are_ignored),
        cmocka_unit_test(a_bad_setting_is_refused_by_name),
        cmocka_unit_test(a_ragged_plan_reads_its_structure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
