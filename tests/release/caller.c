/* A program for the release's headers. It prints what a caller of today's library would see. */
#define KP_NO_TYPED_FUNCTIONS
#include "kernels/grid/grid.h"
#include "kernels/tokens/tokens.h"
#include "kernproof/library.h"
#include "library/picks.h"

#include <stdio.h>

KP_DEFINE_FUNCTIONS(tokens_encode)
KP_DEFINE_FUNCTIONS(cab_to_cxyz)

static void encode(void)
{
    const float values[] = {1, -3};
    uint8_t tokens[4] = {0};
    const kp_tokens_encode_args args = {.n = 2, .values = values, .tokens = tokens};
    const kp_status status = kp_tokens_encode(&args, &(kp_call){.emulate = true});
    printf("tokens: %d %02x%02x %02x%02x\n", status, tokens[0], tokens[1], tokens[2], tokens[3]);
}

/* Two s shells at one place: the polynomial is the pair's coefficient. */
static void transform(void)
{
    static _Alignas(256) char workspace[1 << 16];
    const kp_call call = {NULL, workspace, sizeof workspace, .prepared = true, .emulate = true};
    kp_grid_task task = {.zeta = 1, .zetb = 1, .rscale = 1, .radius = 1};
    const int64_t offsets[] = {0, 1};
    double cab = 3;
    double cxyz = 0;
    kp_grid_args args = kp_cab_to_cxyz_defaults();
    args.n = 1;
    args.tasks = &task;
    args.offsets = args.cxyz_offsets = offsets;
    args.pab = args.cab = &cab;
    args.cxyz = &cxyz;
    printf("never prepared: %d\n", kp_cab_to_cxyz(&args, &call));
    kp_cab_to_cxyz_prepare(&args);
    kp_grid_args copy = args;
    const kp_status status = kp_cab_to_cxyz(&copy, &call);
    printf("prepared: %d %g\n", status, cxyz);
    copy.func = KP_GRID_TAU;
    printf("changed: %d\n", kp_cab_to_cxyz(&copy, &call));
    task.zeta = -1;
    kp_cab_to_cxyz_prepare(&args);
    printf("refused: %d\n", kp_cab_to_cxyz(&args, &call));
}

int main(int argc, char **argv)
{
    printf("header: %d\n", kp_use_picks(kp_picks, KP_PICK_COUNT));
    printf("file: %d\n", argc == 2 ? kp_load_picks(argv[1], NULL, 0) : KP_BAD_PICKS);
    encode();
    transform();
    return 0;
}
