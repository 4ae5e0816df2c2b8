/* The references, by means that share none of their code: closed forms, finite differences and the
 * adjoint identity. */
#include "kernels/splat/scenes.h"
#include "kernels/splat/work.h"
#include "reference/splat/splat.h"
#include "tests/support/test.h"

enum { MOST_GAUSSIANS = 6, MOST_CHANNELS = 2, MOST_VALUES = 33 * 33 * MOST_CHANNELS };

typedef struct {
    kp_splat_args args;
    float sigmas[MOST_GAUSSIANS * 3], coords[MOST_GAUSSIANS * 2];
    float colors[MOST_GAUSSIANS * MOST_CHANNELS];
    float pixels[MOST_VALUES]; /* the image to add to, or its gradient */
    kp_truth image[MOST_VALUES];
} scene;

static scene the;

static void generate(int64_t n, int64_t width, int64_t height, int channels, uint64_t seed)
{
    the.args = (kp_splat_args){.n = n,
                               .width = width,
                               .height = height,
                               .channels = channels,
                               .dmax = 100,
                               .sigma_min = 1,
                               .sigma_max = 4,
                               .rho_max = 0.9,
                               .sigmas = the.sigmas,
                               .coords = the.coords,
                               .colors = the.colors,
                               .image = the.pixels,
                               .grad_image = the.pixels};
    float *const tensors[] = {the.sigmas, the.coords, the.colors, the.pixels};
    const int64_t counts[] = {3 * n, 2 * n, channels * n, width * height * channels};
    for (int tensor = 0; tensor < 4; tensor++)
        for (int64_t i = 0; i < counts[tensor]; i++)
            tensors[tensor][i] = (float)kp_splat_generate(&the.args, tensor, i, 4 * seed + tensor);
}

/* One Gaussian of colour 1 in the middle of an image. */
static void place_one(int64_t width, int64_t height, float sx, float sy, float rho)
{
    generate(1, width, height, 1, 1);
    the.sigmas[0] = sx;
    the.sigmas[1] = sy;
    the.sigmas[2] = rho;
    the.coords[0] = the.coords[1] = 0;
    the.colors[0] = 1;
}

static int64_t render(void)
{
    const int64_t count = the.args.width * the.args.height * the.args.channels;
    int64_t indices[MOST_VALUES];
    for (int64_t i = 0; i < count; i++)
        indices[i] = i;
    assert_true(kp_splat_true_image(&the.args, KP_SPLAT_IMAGE, indices, count, the.image));
    return count;
}

/* The loss whose gradient in the image is `pixels`. */
static double loss(void)
{
    double sum = 0;
    for (int64_t i = render(); i-- > 0;)
        sum += the.image[i].value * the.pixels[i];
    return sum;
}

static kp_truth gradient(int tensor, int64_t index)
{
    kp_truth truth = {0};
    assert_true(kp_splat_true_gradients(&the.args, tensor, &index, 1, &truth));
    return truth;
}

static kp_truth at(int64_t column, int64_t row)
{
    return the.image[row * the.args.width + column];
}

TEST(weights_have_their_closed_form)
{
    place_one(17, 33, 0.25F, 0.125F, 0.5F); /* two pixels each */
    render();
    assert_near(at(8, 16).value, 1, 1e-15);
    assert_near(at(10, 16).value, exp(-2.0 / 3), 1e-15);
    assert_near(at(10, 18).value, exp(-2.0 / 3), 1e-15);
    assert_near(at(10, 14).value, exp(-2), 1e-15);
}

TEST(the_image_has_the_mass_and_covariance_of_the_density)
{
    place_one(33, 33, 0.125F, 0.09375F, -0.5F); /* 2 and 1.5 pixels */
    render();
    double mass = 0, xy = 0;
    for (int row = 0; row < 33; row++)
        for (int column = 0; column < 33; column++) {
            mass += at(column, row).value;
            xy += at(column, row).value * (column - 16) * (row - 16);
        }
    assert_near(mass, 2 * M_PI * 2 * 1.5 * sqrt(0.75), 1e-9);
    assert_near(xy / mass, -0.5 * 2 * 1.5, 1e-9);
}

TEST(an_axis_one_pixel_long_lies_at_zero)
{
    place_one(1, 3, 0.5F, 1, 0);
    the.coords[0] = 0.5F;
    render();
    assert_near(at(0, 1).value, exp(-0.5), 1e-15);
    assert_near(at(0, 2).value, exp(-1), 1e-15);
}

TEST(the_window_includes_its_edge_and_is_open_only_within_rounding)
{
    place_one(17, 17, 1, 1, 0);
    the.args.dmax = 0.25F;
    render();
    assert_near(at(10, 8).value, exp(-1.0 / 32), 1e-15);
    assert_true(at(10, 8).slack == 0);
    assert_true(at(11, 8).value == 0 && at(11, 8).slack == 0);

    the.args.dmax = nextafterf(0.25F, 0);
    render();
    assert_true(at(10, 8).value == 0);
    assert_near(at(10, 8).slack, exp(-1.0 / 32), 1e-4);
}

TEST(only_faint_pairs_may_be_dropped)
{
    place_one(33, 1, 0.1F, 1, 0);
    render();
    assert_true(at(16 + 9, 0).slack == 0);                    /* 5.625 sigma */
    assert_true(at(16 + 10, 0).slack > at(16 + 10, 0).value); /* 6.25 sigma */
    assert_true(at(16 + 10, 0).slack < 1.01 * at(16 + 10, 0).value);
}

TEST(invalid_gaussians_give_exact_zeros)
{
    const float shapes[][3] = {{0, 1, 0}, {1, -1, 0}, {INFINITY, 1, 0}, {1, NAN, 0},
                               {1, 1, 1}, {1, 1, -1}, {1, 1, NAN}};
    for (size_t i = 0; i < KP_COUNT(shapes); i++) {
        place_one(5, 5, shapes[i][0], shapes[i][1], shapes[i][2]);
        render();
        const kp_truth truths[] = {at(2, 2), gradient(KP_SPLAT_GRAD_SIGMAS, 2),
                                   gradient(KP_SPLAT_GRAD_COORDS, 0),
                                   gradient(KP_SPLAT_GRAD_COLORS, 0)};
        for (size_t t = 0; t < KP_COUNT(truths); t++)
            assert_true(truths[t].value == 0 && truths[t].scale == 0 && truths[t].slack == 0);
    }
}

TEST(accumulate_adds_to_the_image)
{
    place_one(5, 5, 1, 1, 0);
    the.args.accumulate = 1;
    render();
    assert_near(at(2, 2).value, 1 + (double)the.pixels[12], 1e-15);
}

static void compare_with_differences(int tensor, float *inputs, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const float middle = inputs[i];
        const float high = inputs[i] = middle + 0x1p-18F;
        const double above = loss();
        const float low = inputs[i] = middle - 0x1p-18F;
        const double below = loss();
        inputs[i] = middle;
        const double difference = (above - below) / ((double)high - (double)low);
        assert_near(gradient(tensor, i).value, difference, 1e-6 * (1 + fabs(difference)));
    }
}

/* No pixel of these scenes lies within a step of the window's edge. */
TEST(gradients_are_finite_differences_of_the_image)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        generate(4, seed == 3 ? 1 : 19, 14, 2, seed);
        the.args.dmax = seed % 2 ? 100 : 0.4F;
        compare_with_differences(KP_SPLAT_GRAD_SIGMAS, the.sigmas, 4 * 3);
        compare_with_differences(KP_SPLAT_GRAD_COORDS, the.coords, 4 * 2);
        compare_with_differences(KP_SPLAT_GRAD_COLORS, the.colors, 4 * 2);
    }
}

TEST(the_colour_gradient_is_the_adjoint_of_the_image)
{
    generate(MOST_GAUSSIANS, 33, 21, MOST_CHANNELS, 9);
    double product = 0;
    for (int i = 0; i < MOST_GAUSSIANS * MOST_CHANNELS; i++)
        product += gradient(KP_SPLAT_GRAD_COLORS, i).value * the.colors[i];
    assert_near(product, loss(), 1e-12);
}

TEST(a_sample_of_the_image_is_the_same_as_the_whole)
{
    generate(MOST_GAUSSIANS, 9, 100, MOST_CHANNELS, 5);
    render();
    const int64_t indices[] = {1, 2, 3, 575, 576, 1201, 1799};
    kp_truth sample[KP_COUNT(indices)];
    assert_true(kp_splat_true_image(&the.args, KP_SPLAT_IMAGE, indices, KP_COUNT(indices), sample));
    assert_true(sample[3].value + sample[5].value > 0);
    for (size_t i = 0; i < KP_COUNT(indices); i++)
        assert_true(sample[i].value == the.image[indices[i]].value);
}

TEST(the_least_work_counts_the_pairs_that_are_not_faint)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        generate(1, 33, 29, 1, seed);
        the.colors[0] = 1;
        the.args.dmax = seed % 2 ? 100 : 0.5F;
        double pairs = 0;
        for (int64_t i = render(); i-- > 0;)
            pairs += the.image[i].value >= KP_SPLAT_FAINT;
        assert_true(pairs > 0);
        assert_near(kp_splat_pairs(&the.args), pairs, 0);
    }
}

static void a_broad_gaussian_counts_on_a_coarser_grid(void **state)
{
    (void)state;
    /* Sigmas in pixels, rho, and pixels a node. The least sigma of the last is 5.4. */
    static const float rows[][4] = {
        {3.9F, 50, 0, 1}, {4.1F, 50, 0, 4}, {17, 17, 0, 64}, {17, 17, 0.9F, 4}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        generate(1, 33, 33, 1, 0);
        the.args.dmax = 100;
        the.sigmas[0] = rows[i][0] / 16;
        the.sigmas[1] = rows[i][1] / 16;
        the.sigmas[2] = rows[i][2];
        assert_true(kp_splat_pairs(&the.args) > 0);
        assert_near(kp_splat_samples(&the.args) * (double)rows[i][3], kp_splat_pairs(&the.args), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_have_their_closed_form),
        cmocka_unit_test(the_image_has_the_mass_and_covariance_of_the_density),
        cmocka_unit_test(an_axis_one_pixel_long_lies_at_zero),
        cmocka_unit_test(the_window_includes_its_edge_and_is_open_only_within_rounding),
        cmocka_unit_test(only_faint_pairs_may_be_dropped),
        cmocka_unit_test(invalid_gaussians_give_exact_zeros),
        cmocka_unit_test(accumulate_adds_to_the_image),
        cmocka_unit_test(gradients_are_finite_differences_of_the_image),
        cmocka_unit_test(the_colour_gradient_is_the_adjoint_of_the_image),
        cmocka_unit_test(a_sample_of_the_image_is_the_same_as_the_whole),
        cmocka_unit_test(the_least_work_counts_the_pairs_that_are_not_faint),
        cmocka_unit_test(a_broad_gaussian_counts_on_a_coarser_grid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
