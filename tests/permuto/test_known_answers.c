/* The scales, the shifts and the reference's simplex against what tiny-cuda-nn's functions gave. */
#include "reference/permuto/simplex.h"
#include "tests/hashgrid/support.h"

static cJSON *answers;

/* The key of remainder k, from the first one and the ranks, must hash to the same entry. */
static void expect_vertex(const cJSON *known, int k, int dims, const kp_true_simplex *simplex)
{
    const cJSON *key = cJSON_GetArrayItem(member(known, "keys"), k);
    uint32_t hash = 0;
    for (int d = 0; d < dims; d++)
        hash = (hash + (uint32_t)(int32_t)number_at(key, d)) * KP_HASH_BASE;
    const kp_true_vertex *vertex = &simplex->vertices[k];
    assert_int_equal(vertex->entry, hash % (1U << 19));
    assert_int_equal(vertex->entry, number_at(member(known, "index"), k));
    assert_int_equal(number_at(member(known, "rank"), vertex->lowest), dims - k);
    assert_near(vertex->weight, number_at(member(known, "weights"), k), simplex->doubt);
}

TEST(every_simplex_agrees)
{
    const cJSON *known;
    cJSON_ArrayForEach (known, member(member(answers, "permuto"), "cases")) {
        float x[KP_PERMUTO_MAX_DIMS];
        kp_permuto_args args = {.n = 1,
                                .dims = read_floats(member(known, "x"), x),
                                .levels = 16,
                                .features = 2,
                                .log2_size = 19,
                                .base_scale = 16,
                                .growth = 2,
                                .shift_seed = 1337,
                                .positions = x};
        assert_null(operation("permuto_forward")->about.prepare(&args));
        const int level = member(known, "level")->valueint;
        for (int d = 0; d < args.dims; d++) {
            const int axis = level * args.dims + d;
            assert_near(args.scales[axis], (float)number_at(member(known, "scales"), d), 0);
            assert_near(args.shifts[axis], (float)number_at(member(known, "shifts"), d), 0);
        }

        kp_true_simplex simplex;
        kp_true_simplex_of(&simplex, &args, level, 0);
        assert_int_equal(simplex.count, args.dims + 1);
        assert_true(simplex.doubt < 1e-4);
        for (int k = 0; k <= args.dims; k++) {
            assert_near(simplex.elevated[k], number_at(member(known, "elevated"), k), 1e-4);
            expect_vertex(known, k, args.dims, &simplex);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_simplex_agrees)};
    answers = read_known_answers();
    const int failures = answers ? cmocka_run_group_tests(tests, NULL, NULL) : 77;
    cJSON_Delete(answers);
    return failures;
}
