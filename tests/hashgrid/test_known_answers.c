/* The levels and the reference against answers that tiny-cuda-nn printed. */
#include "reference/hashgrid/cell.h"
#include "tests/hashgrid/support.h"

static cJSON *answers;

/* In the order of kp_hashgrid_hash. */
static const char *const hashes[] = {"CoherentPrime", "Prime", "ReversedPrime", "BaseConvert",
                                     "Rng"};

static int32_t read_vertex(const cJSON *answer, uint32_t *vertex)
{
    const cJSON *coordinates = member(answer, "pos");
    for (int d = 0; d < cJSON_GetArraySize(coordinates); d++)
        vertex[d] = (uint32_t)number_at(coordinates, d);
    return cJSON_GetArraySize(coordinates);
}

TEST(levels_have_the_same_scales_sizes_and_offsets)
{
    kp_hashgrid_args args = {.dims = 3,
                             .levels = 16,
                             .features = 2,
                             .log2_size = 19,
                             .base_resolution = 16,
                             .growth = 1.3819};
    assert_null(operation("hashgrid_forward")->about.prepare(&args));
    const cJSON *known = member(answers, "levels");
    for (int l = 0; l < args.levels; l++) {
        assert_near(args.level[l].scale, (float)number_at(member(known, "scale"), l), 0);
        assert_int_equal(args.level[l].resolution, number_at(member(known, "resolution"), l));
        assert_int_equal(args.level[l].size, number_at(member(known, "size"), l));
        assert_int_equal(args.level[l].offset, number_at(member(known, "offset"), l));
    }
    assert_int_equal(args.entries * args.features, member(known, "n_params")->valuedouble);
}

TEST(every_hash_agrees)
{
    const cJSON *answer;
    cJSON_ArrayForEach (answer, member(answers, "hash")) {
        uint32_t vertex[KP_HASHGRID_MAX_DIMS];
        const int32_t dims = read_vertex(answer, vertex);
        for (size_t h = 0; h < KP_COUNT(hashes); h++) {
            uint32_t corners[KP_MOST_CORNERS];
            kp_true_hashes((kp_hashgrid_hash)h, dims, vertex, corners);
            assert_int_equal(corners[0], member(answer, hashes[h])->valuedouble);
        }
    }
}

/* Where tiny-cuda-nn has changed, a hash level follows the newer code and a tiled one the older. */
TEST(every_entry_agrees)
{
    const cJSON *answer;
    cJSON_ArrayForEach (answer, member(answers, "grid_index")) {
        const char *type = member(answer, "type")->valuestring;
        uint32_t vertex[KP_HASHGRID_MAX_DIMS];
        kp_hashgrid_args args = {.dims = read_vertex(answer, vertex),
                                 .grid = strcmp(type, "Hash") == 0    ? KP_GRID_HASH
                                         : strcmp(type, "Dense") == 0 ? KP_GRID_DENSE
                                                                      : KP_GRID_TILED};
        const kp_hashgrid_level level = {.resolution =
                                             (uint32_t)member(answer, "resolution")->valuedouble,
                                         .size = (uint32_t)member(answer, "size")->valuedouble};
        const cJSON *newer = kp_json_get(answer, "index_after_upstream_pr501");
        const cJSON *entries = newer && args.grid == KP_GRID_HASH ? newer : member(answer, "index");
        for (args.hash = 0; args.hash < KP_COUNT(hashes); args.hash++) {
            uint32_t corners[KP_MOST_CORNERS];
            kp_true_entries(&args, &level, vertex, corners);
            assert_int_equal(corners[0], member(entries, hashes[args.hash])->valuedouble);
        }
    }
}

/* The known values are fp32 results, so they must pass the very check that a kernel does. A sparse
 * list holds pairs of an index and a value. Frees the truths. */
static void expect(truths all, const cJSON *known, bool sparse)
{
    assert_true(cJSON_IsArray(known));
    for (int i = 0; i < all.count; i++) {
        double value = sparse ? 0 : number_at(known, i);
        for (const cJSON *pair = sparse ? known->child : NULL; pair; pair = pair->next)
            value = number_at(pair, 0) == i ? number_at(pair, 1) : value;
        assert_true(kp_excess(&all.tolerance, &all.of[i], value) <= 1);
        assert_near(all.of[i].value, value, 1e-5 * fmax(1, fabs(value)));
    }
    free(all.of);
}

static void expect_jacobian(kp_hashgrid_args args, const cJSON *known)
{
    for (int row = 0; row < 4; row++) {
        float unit[4] = {0};
        unit[row] = 1;
        args.grad_encoded = unit;
        const truths slope = ask("hashgrid_backward_input", &args, "grad_positions", 3);
        for (int d = 0; d < 3; d++)
            assert_near(slope.of[d].value, number_at(known, 3 * row + d), 1e-5);
        free(slope.of);
    }
}

TEST(a_small_grid_agrees_in_every_pass)
{
    enum { VALUES = 192 };
    const cJSON *small = member(answers, "grid_small");
    float table[VALUES], x[3], g[4], v[3];
    for (int i = 0; i < VALUES; i++)
        table[i] = (float)(37 * i % 101 - 50) / 64;
    read_floats(member(small, "x"), x);
    read_floats(member(small, "g"), g);
    read_floats(member(small, "v"), v);

    const char *const interpolations[] = {"Linear", "Smoothstep", "Nearest"};
    for (size_t i = 0; i < KP_COUNT(interpolations); i++) {
        kp_hashgrid_args args = {.n = 1,
                                 .dims = 3,
                                 .levels = 2,
                                 .features = 2,
                                 .log2_size = 6,
                                 .base_resolution = 3,
                                 .growth = 2,
                                 .interpolation = i,
                                 .positions = x,
                                 .table = table,
                                 .grad_encoded = g};
        assert_null(operation("hashgrid_forward")->about.prepare(&args));
        assert_int_equal(args.level[1].offset, number_at(member(small, "offset"), 1));
        assert_int_equal(args.entries, number_at(member(small, "offset"), 2));

        const cJSON *known = member(small, interpolations[i]);
        expect(ask("hashgrid_forward", &args, "encoded", 4), member(known, "y"), false);
        expect(ask("hashgrid_backward", &args, "grad_table", VALUES), member(known, "dL_dtable"),
               true);
        expect(ask("hashgrid_backward_input", &args, "grad_positions", 3), member(known, "dL_dx"),
               false);
        expect_jacobian(args, member(known, "dy_dx"));

        args.grad_grad_positions = v;
        const char *second = "hashgrid_double_backward";
        expect(ask(second, &args, "grad_grad_encoded", 4), member(known, "second_to_g"), false);
        expect(ask(second, &args, "grad_table", VALUES), kp_json_get(known, "second_to_table"),
               true);
        expect(ask(second, &args, "grad_positions", 3), member(known, "second_to_x"), false);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_have_the_same_scales_sizes_and_offsets),
        cmocka_unit_test(every_hash_agrees),
        cmocka_unit_test(every_entry_agrees),
        cmocka_unit_test(a_small_grid_agrees_in_every_pass),
    };
    answers = read_known_answers();
    const int failures = answers ? cmocka_run_group_tests(tests, NULL, NULL) : 77;
    cJSON_Delete(answers);
    return failures;
}
