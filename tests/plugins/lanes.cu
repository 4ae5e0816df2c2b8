/* Warp and block operations against their definitions. `right` runs on both back ends, which shows
 * that the emulator means what a GPU means; most others are errors that only the emulator reports.
 */
#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

struct kp_lanes_args {
    int32_t what;
    uint32_t *out;
};

namespace
{

/* Two and a half warps, in two dimensions. */
constexpr int THREADS = 80;
constexpr int BLOCKS = 3;
enum { PICK, UP, DOWN, FLIP, BALLOT, MATCH, HALVES, COUNT, MIRROR, TICKET };

const kp_param params[] = {KP_CHOICE(kp_lanes_args, what,
                                     "pick up down flip ballot match halves count mirror ticket",
                                     "the operation"),
                           KP_END};
const kp_tensor tensors[] = {KP_OUTPUT(kp_lanes_args, out, KP_U32, "[3,80]"), KP_END};
const kp_case cases[] = {KP_CASE("all", KP_SMOKE, "what=*"), KP_END};

kp_shape shape(const kp_lanes_args * /* args */, int /* tensor */)
{
    return KP_SHAPE(BLOCKS, THREADS);
}

kp_truth truth(const kp_lanes_args *args, int /* tensor */, int64_t index)
{
    const auto t = static_cast<uint32_t>(index % THREADS);
    const uint32_t present = t < 64 ? 0xFFFFFFFF : 0xFFFF;
    const uint32_t answers[] = {
        t / 8 * 8 + 3,
        t % 16 >= 2 ? t - 2 : t,
        t % 16 < 11 ? t + 5 : t,
        t ^ 6U,
        0x11111111U & present,
        0x55555555U << t % 2 & present,
        t / 32 * 32 + t % 2 * 7,
        27,
        THREADS - 1 - t + static_cast<uint32_t>(index / THREADS),
        THREADS * (THREADS - 1) / 2,
    };
    return kp_integer(answers[args->what]);
}

__device__ uint32_t through_shared(int what, uint32_t t)
{
    KP_SHARED_DYNAMIC(cells, uint32_t);
    KP_SHARED(total, uint32_t);
    cells[t] = t + blockIdx.y;
    if (t == 0)
        total = 0;
    __syncthreads();
    atomicAdd(&total, t);
    __syncthreads();
    return what == MIRROR ? cells[THREADS - 1 - t] : total;
}

__global__ void right(kp_lanes_args args)
{
    const uint32_t t = threadIdx.y * blockDim.x + threadIdx.x;
    const unsigned mask = t < 64 ? KP_ALL_LANES : 0xFFFFU;
    uint32_t &out = args.out[blockIdx.y * THREADS + t];
    if (args.what == PICK)
        out = __shfl_sync(mask, t, 11, 8);
    else if (args.what == UP)
        out = __shfl_up_sync(mask, t, 2, 16);
    else if (args.what == DOWN)
        out = static_cast<uint32_t>(__shfl_down_sync(mask, static_cast<double>(t), 5, 16));
    else if (args.what == FLIP)
        out = __shfl_xor_sync(mask, t, 6);
    else if (args.what == BALLOT)
        out = __ballot_sync(mask, t % 4 == 0);
    else if (args.what == MATCH)
        out = __match_any_sync(mask, t % 2);
    else if (args.what == HALVES)
        out = t % 2 ? __shfl_sync(mask & 0xAAAAAAAAU, t, 7) : __shfl_sync(mask & 0x55555555U, t, 0);
    else if (args.what == COUNT)
        out = __syncthreads_count(t % 3 == 0);
    else
        out = through_shared(args.what, t);
}

kp_status launch_right(const kp_lanes_args *args, const kp_context *context)
{
    return kp_launch(right, {1, BLOCKS}, {16, 5}, THREADS * sizeof(uint32_t), context, *args);
}

#ifdef KP_EMU
/* For what=mirror. The threads that have left do not count at the barrier. */
__global__ void early_exit(uint32_t *out)
{
    KP_SHARED(cells, uint32_t[THREADS]);
    cells[threadIdx.x] = threadIdx.x + blockIdx.x;
    if (threadIdx.x >= THREADS / 2)
        return;
    __syncthreads();
    for (unsigned t = threadIdx.x; t < THREADS; t += THREADS / 2)
        out[blockIdx.x * THREADS + t] = cells[THREADS - 1 - t];
}

kp_status launch_early_exit(const kp_lanes_args *args, const kp_context *context)
{
    return kp_launch(early_exit, BLOCKS, THREADS, 0, context, args->out);
}

enum mistake { TWO_BARRIERS, ABSENT_LANE, MISALIGNED, UNSET_SHARED };

__global__ void wrong(uint32_t *out, mistake made)
{
    KP_SHARED(cells, uint32_t[THREADS]);
    if (made == ABSENT_LANE && threadIdx.x < 8)
        __syncwarp();
    if (made == TWO_BARRIERS && threadIdx.x < 32) {
        __syncthreads();
        return;
    }
    __syncthreads();
    if (made == MISALIGNED)
        kp_store(out + 1, kp_pack<uint32_t, 4>{});
    out[kp_thread_index()] = cells[threadIdx.x];
}

/* It drops the status, as many launchers do. */
template <mistake Made>
kp_status launch_wrong(const kp_lanes_args *args, const kp_context *context)
{
    kp_launch(wrong, BLOCKS, THREADS, 0, context, args->out, Made);
    return KP_OK;
}
#endif

} // namespace

KP_OPERATION(lanes, .params = params, .tensors = tensors, .cases = cases, .shape = shape);
KP_REFERENCE(lanes, .element = truth);
KP_VARIANT(lanes, .name = "right", .deterministic = true, .launch = launch_right);
#ifdef KP_EMU
KP_VARIANT(lanes, .name = "early_exit", .launch = launch_early_exit);
KP_VARIANT(lanes, .name = "two_barriers", .launch = launch_wrong<TWO_BARRIERS>);
KP_VARIANT(lanes, .name = "absent_lane", .launch = launch_wrong<ABSENT_LANE>);
KP_VARIANT(lanes, .name = "misaligned", .launch = launch_wrong<MISALIGNED>);
KP_VARIANT(lanes, .name = "a_shared_unset", .launch = launch_wrong<UNSET_SHARED>);
#endif
