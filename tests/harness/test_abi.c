/* Built plugins must keep working: public structs grow only at their ends, and descriptors of
 * another size are read by their own. */
#include "harness/catalog/catalog.h"
#include "kernproof/emulator.h"
#include "tests/support/test.h"

#define LIES_AT(Type, member, offset) assert_int_equal(offsetof(Type, member), offset)

/* The last member of each struct in ABI 1: anything put before it would move it. */
TEST(released_members_stay_where_they_are)
{
    LIES_AT(kp_plugin_entry, end, 16);
    LIES_AT(kp_device, shared_bytes, 24);
    LIES_AT(kp_context, emulator, 48);
    LIES_AT(kp_param, feeds, 72);
    LIES_AT(kp_tensor, image, 42);
    LIES_AT(kp_case, misaligned, 32);
    LIES_AT(kp_work, atomics, 48);
    LIES_AT(kp_loader, message, 48);
    LIES_AT(kp_operation, one_argument, 104);
    LIES_AT(kp_reference, cost, 40);
    LIES_AT(kp_defect, applies, 24);
    LIES_AT(kp_defect, by_parameters, 32);
    LIES_AT(kp_knob, values, 16);
    LIES_AT(kp_variant, launch, 112);
    LIES_AT(kp_emulator, fault, 96);
    assert_int_equal(sizeof(kp_shape), 56);
    assert_int_equal(sizeof(kp_truth), 40);
}

typedef struct {
    int64_t n;
    float *out;
} args;

static kp_shape shape(const void *unused, int tensor)
{
    (void)unused;
    return KP_SHAPE(tensor);
}

static kp_truth truth(const void *unused, int tensor, int64_t index)
{
    (void)unused;
    return kp_exact((double)(tensor + index));
}

static const kp_tensor tensors[] = {KP_OUTPUT(args, out, KP_F32, ""), KP_END};
static const kp_case cases[] = {KP_CASE("small", KP_SMOKE, ""), KP_END};
static const kp_reference reference = {
    sizeof reference, KP_KIND_REFERENCE, "op", 1, truth, NULL, NULL, false};

static bool add(kp_catalog *catalog, const kp_operation *op, size_t descriptors, kp_error *error)
{
    const void *const list[] = {op, &reference};
    const kp_plugin_entry entry = {sizeof entry, KP_ABI, list, list + descriptors, NULL};
    return kp_catalog_add(catalog, &entry, "test.so", error);
}

TEST(descriptors_are_read_by_their_own_size)
{
    /* Parameters from a later version, in an operation from an earlier one. */
    struct {
        kp_param known;
        double more[3];
    } params[3] = {{KP_SIZE(args, n, 5, 0, 9, "first"), {1, 2, 3}},
                   {KP_SIZE(args, n, 6, 0, 9, "second"), {4, 5, 6}}};
    params[0].known.struct_size = params[1].known.struct_size = sizeof params[0];
    const kp_operation op = {.struct_size = offsetof(kp_operation, one_argument),
                             .kind = KP_KIND_OPERATION,
                             .name = "op",
                             .params = &params[0].known,
                             .tensors = tensors,
                             .cases = cases,
                             .shape = shape,
                             .one_argument = true};
    kp_catalog catalog = {0};
    kp_error error;
    assert_true(add(&catalog, &op, 2, &error));
    assert_false(catalog.ops[0].about.one_argument);
    assert_int_equal(catalog.ops[0].param_count, 2);
    assert_string_equal(catalog.ops[0].params[1].help, "second");
    kp_catalog_free(&catalog);
}

static void assert_refused(const kp_operation *op, size_t descriptors, const char *cause)
{
    kp_catalog catalog = {0};
    kp_error error;
    assert_false(add(&catalog, op, descriptors, &error));
    assert_contains(error.message, cause);
    kp_catalog_free(&catalog);
}

TEST(an_unusable_operation_is_refused_with_the_cause)
{
    const kp_param params[] = {KP_SIZE(args, n, 50, 0, 9, ""), KP_END};
    kp_operation op = {.struct_size = sizeof op,
                       .kind = KP_KIND_OPERATION,
                       .name = "op",
                       .tensors = tensors,
                       .cases = cases};
    assert_refused(&op, 2, "test.so: op lacks its .shape");
    op.shape = shape;
    assert_refused(&op, 1, "has no reference");
    op.params = params;
    assert_refused(&op, 2, "default outside its range");
}

TEST(a_shape_has_up_to_six_extents)
{
    const kp_shape shapes[] = {
        KP_SHAPE(2),          KP_SHAPE(2, 3),          KP_SHAPE(2, 3, 4),
        KP_SHAPE(2, 3, 4, 5), KP_SHAPE(2, 3, 4, 5, 6), KP_SHAPE(2, 3, 4, 5, 6, 7)};
    for (int i = 0; i < 6; i++) {
        assert_int_equal(shapes[i].rank, i + 1);
        for (int axis = 0; axis <= i; axis++)
            assert_int_equal(shapes[i].dims[axis], axis + 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(released_members_stay_where_they_are),
        cmocka_unit_test(descriptors_are_read_by_their_own_size),
        cmocka_unit_test(an_unusable_operation_is_refused_with_the_cause),
        cmocka_unit_test(a_shape_has_up_to_six_extents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
