/* One kernel, and each of the slips that the gate must catch. The test finds the lines by their
 * comments. */
#include "twice.h"

namespace
{

enum slip { NONE, STRIDED, SCALAR, CONFLICT, DOUBLE, ATOMIC, LOCAL };

template <slip Slip>
__device__ __forceinline__ void twice(const kp_twice_args &args)
{
    __shared__ float staged[2 * BLOCK];
    __shared__ float parts[32];
    const unsigned t = threadIdx.x;
    const unsigned own = Slip == STRIDED ? t % 32 * (blockDim.x / 32) + t / 32 : t;
    const int64_t first = 4 * (int64_t{blockIdx.x} * blockDim.x + own);
    kp_pack<float, 4> v;
    if constexpr (Slip == SCALAR)
        for (int i = 0; i < 4; i++)
            v.at[i] = args.x[first + i]; // scalar
    else
        v = kp_load<4, KP_STREAMED>(args.x + first); // load
    float sum = v.at[0] + v.at[1] + v.at[2] + v.at[3];
    if constexpr (Slip == LOCAL) {
        float turned[8] = {};
        for (int i = 0; i < 4; i++)
            turned[(t + i) % 8] = v.at[i];
        sum = 0;
        for (int i = 0; i < 4; i++)
            sum += turned[(args.n + t + i) % 8]; // local
    }
    if constexpr (Slip == DOUBLE)
        sum = sum * 1.0000000001; // double
    for (int i = 0; i < 4; i++)
        v.at[i] *= 2;
    kp_store(args.y + first, v);
    if constexpr (Slip == ATOMIC) {
        atomicAdd(args.total, sum); // atomic
        return;
    }
    const unsigned place = Slip == CONFLICT ? t % 32 * 32 + t / 32 : t;
    staged[place] = sum; // conflict
    __syncthreads();
    sum = kp_warp_sum(staged[t]);
    if (t % 32 == 0)
        parts[t / 32] = sum;
    __syncthreads();
    if (t < 32)
        sum = kp_warp_sum(t < blockDim.x / 32 ? parts[t] : 0);
    if (t == 0)
        atomicAdd(args.total, sum);
}

template <slip Slip>
__global__ void kernel(kp_twice_args args)
{
    twice<Slip>(args);
}

/* The branch is never taken, but its values must all be live at once. */
template <int Blocks>
__global__ void __launch_bounds__(BLOCK, Blocks) crowded(kp_twice_args args) // spill
{
    twice<NONE>(args);
    if (args.n >= 0)
        return;
    float held[40];
#pragma unroll
    for (int i = 0; i < 40; i++)
        held[i] = const_cast<volatile float *>(args.y)[i];
#pragma unroll
    for (int i = 0; i < 40; i++)
        const_cast<volatile float *>(args.y)[i] = held[39 - i];
}

/* Each lane stores 16 bytes, in four stores that ptxas joins, at every Stride-th place. */
template <int Stride>
__global__ void wide(kp_twice_args args)
{
    twice<NONE>(args);
#ifdef __CUDACC__
    __shared__ float4 places[32 * Stride];
    if (threadIdx.x < 32)
        asm volatile("st.shared.b32 [%0], 1; st.shared.b32 [%0+4], 2;"
                     "st.shared.b32 [%0+8], 3; st.shared.b32 [%0+12], 4;" ::"l"(
                         __cvta_generic_to_shared(places + threadIdx.x * Stride)));
#endif
}

} // namespace

KP_VARIANT(twice, .name = "good", .launch = launch<kernel<NONE>>);
KP_VARIANT(twice, .name = "small_blocks", .launch = launch<kernel<NONE>, 512>);
KP_VARIANT(twice, .name = "strided", .launch = launch<kernel<STRIDED>>);
KP_VARIANT(twice, .name = "scalar", .launch = launch<kernel<SCALAR>>);
KP_VARIANT(twice, .name = "conflict", .launch = launch<kernel<CONFLICT>>);
KP_VARIANT(twice, .name = "double", .launch = launch<kernel<DOUBLE>>);
KP_VARIANT(twice, .name = "atomic", .launch = launch<kernel<ATOMIC>>);
KP_VARIANT(twice, .name = "local", .launch = launch<kernel<LOCAL>>);
KP_VARIANT(twice, .name = "wide", .launch = launch<wide<1>>);
KP_VARIANT(twice, .name = "wide_apart", .launch = launch<wide<2>>);
KP_VARIANT(twice, .name = "roomy", .launch = launch<crowded<1>>);
KP_VARIANT(twice, .name = "spill", .launch = launch<crowded<2>>);
