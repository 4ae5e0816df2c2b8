# shellcheck shell=bash
# The edits that scripts/cost-trial makes to our kernels, each a sed script. A slip keeps the kernel
# right and is a mistake that people make; a harmless edit is one that should raise no alarm.
#
#   kernel OP/VARIANT FILE 'options' 'the case and sizes to time' [sed that drops instantiations]
#   slip KIND NAME SED      harmless NAME SED

only_f16='s/kp_with_type<float, kp_f16, kp_bf16>/kp_with_type<kp_f16>/'
only_f32='s/kp_with_type<float, kp_f16, kp_bf16\(, double\)\?>/kp_with_type<float>/'
only_degree() { echo "$only_f32; s/kp_with_int<1, 2, 3, 4, 5, 6, 7, 8>/kp_with_int<$1>/"; }
only_3d='s/kp_with_int<2, 3, 4>/kp_with_int<3>/'
# Neighbouring lanes take places that lie a warp's count apart.
across_warps='(int64_t{blockIdx.x} * blockDim.x + threadIdx.x % 32 * (blockDim.x \/ 32) + threadIdx.x \/ 32)'

kernel cast/vector variants/utility/vector/cast.cu 'direction=narrow dtype=f16' 'stream n=2^25' "$only_f16"
slip coalescing lanes_apart "s/first = N \* kp_thread_index()/first = N * $across_warps/"
slip vectors one_a_thread 's/constexpr int N = 4;/constexpr int N = 1;/'
slip vectors scalar_loads 's/const kp_pack<In, N> in = kp_load<N>(x + first);/kp_pack<In, N> in; for (int i = 0; i < N; i++) in.at[i] = x[first + i];/'
harmless renamed 's/\bgrouped\b\([^;]\)/whole\1/g; s/grid\.whole/grid.grouped/; s/\bfirst\b/start/g; 1i /* Two more\n * lines. */'
harmless larger_block 's/"block", 256, 128, 512/"block", 512, 128, 256/'

kernel activation_forward/vector variants/activation/vector/forward.cu 'fn=sigmoid dtype=f16' 'stream n=2^25' \
    "$only_f16; s/kp_with_int_up_to<Last>/kp_with_int<KP_ACTIVATION_SIGMOID>/"
slip double double_literal 's/return kp_fast_reciprocal(1 + exponential<T, -Rate>(x));/return 1.0 \/ (1.0 + exponential<T, -Rate>(x));/'
slip double double_constant 's/exponent = __fmul_rn(x, HIGH);/exponent = x * (Rate * LOG2_E);/'
slip vectors four_bytes 's/constexpr int N = 16 \/ sizeof(T);/constexpr int N = 4 \/ sizeof(T);/'
slip spill indexed_array 's/out\[i\] = Function::value(kp_widen(in.at\[i\]));/out[(i + threadIdx.x) % N] = Function::value(kp_widen(in.at[(i + threadIdx.x) % N]));/'
harmless restricted 's/T \*y, const T \*x)/T *__restrict__ y, const T *__restrict__ x)/'
harmless early_return 's/if (single < n)/if (single >= n) return;/'

kernel softmax/rows variants/activation/rows.cu 'dtype=f16' 'wide n=2^15 width=1024' "$only_f16"
slip vectors never_aligned 's/if (args->width % N == 0 &&/if (args->width % N == 1 \&\&/; s/return launch_groups<T, N>(args/return launch_groups<T, 1>(args/'
slip double double_sum 's/^        float sum = 0;/        double sum = 0;/'
slip spill register_limit '0,/__launch_bounds__(BLOCK)/s//__launch_bounds__(BLOCK, 8)/'
slip coalescing runs_of_columns 's/(lanes - 1)) \* N;/(lanes - 1)) * N * Groups;/; s/g \* lanes \* N/g * N/g'
harmless smaller_block 's/BLOCK = 256/BLOCK = 128/'
harmless larger_block 's/BLOCK = 256/BLOCK = 512/'
harmless swapped_operands 's/{ return fmaxf(a, b); }/{ return fmaxf(b, a); }/; s/{ return a + b; }/{ return b + a; }/'

kernel sh_forward/staged variants/sh/staged.cu 'degree=4 dtype=f32 layout=aos jacobian=0 phase=cs' 'unit n=2^21' "$(only_degree 4)"
slip conflicts no_padding 's/int RUN = .*/int RUN = ELEMENTS;/'
slip conflicts scalar_row 's/sh_store_run<K, SH_PACK<T, K>>(row, harmonics);/for (int i = 0; i < K; i++) const_cast<volatile T *>(row)[i] = harmonics[i];/'
slip coalescing unstaged 's/fill_row<SH_VALUE, Degree>(values.own_row(), start);/fill_row<SH_VALUE, Degree>(values.own_row(), start); for (int k = 0; k < K; k++) static_cast<T *>(args.values)[rows.own * K + k] = values.own_row()[k];/; /values.write(/d'
slip vectors slow_path '0,/if (rows == SH_LANES && kp_is_aligned(global))/s//if (rows > SH_LANES)/'
harmless renamed 's/\bharmonics\b/row_values/g; s/\bfill_row\b/evaluate/g; s/\bsh_tile\b/warp_tile/g'
harmless larger_block 's/"block", 128, MAX_BLOCK/"block", MAX_BLOCK, 128/'

kernel sh_backward/recompute variants/sh/recompute.cu 'degree=8 dtype=f32 layout=aos' 'unit n=2^20' "$(only_degree 8)"
slip conflicts no_padding 's/int RUN = .*/int RUN = ELEMENTS;/'
slip spill register_limit 's/__launch_bounds__(MAX_BLOCK, 2)/__launch_bounds__(MAX_BLOCK, 8)/'
slip coalescing unstaged '/tile.read(grad/d; s/sh_load_run<K, SH_PACK<T, K>>(tile.*, weights)/sh_load_run<K, 1>(grad + rows.own * K, weights)/'
slip double double_sums 's/R re = 0, im = 0,/double re = 0, im = 0,/; /void add_order/,/^}/s/= fma(\([^,]*\(, -\?m)\]\)\?\), \([^,]*\), \(.*\));/= \1 * \3 + \4;/'
harmless smaller_block 's/"block", 128, 64/"block", 64, 128/'
harmless cached_loads 's/kp_load<CHUNK, KP_STREAMED>/kp_load<CHUNK>/'

kernel morton_decode/vector variants/utility/vector/morton_decode.cu 'bits=30' 'stream n=2^23'
slip conflicts padded_to_32 's/12 \* (threadIdx.x - lane)/32 * (threadIdx.x - lane)/; s/of_warp + 12 \* lane/of_warp + 32 * lane/; s/of_warp + 4 \* (32 \* run + lane)/of_warp + (32 * run + lane) \/ 3 * 32 + (32 * run + lane) % 3 * 4/; s/12 \* block \*/32 * block */'
slip coalescing unstaged 's/kp_store(of_warp + 12 \* lane/kp_store(points + 3 * first + 12 * lane/; s/__syncwarp();/return;/'
slip vectors slow_path 's/if (!aligned || first + 4 \* 32 > n)/if (aligned || !aligned)/'
harmless lane_by_mask 's/threadIdx.x % 32/threadIdx.x \& 31/; s/uint32_t run = 0/int run = 0/'

kernel rowsum/warp_shuffle examples/rowsum/rowsum.cu '' 'large rows=2^17 cols=256' \
    '/^KP_VARIANT(rowsum, .name = "naive"/,+1d; s/.deterministic = true, //'
slip atomics atomic_a_lane 's/sum = kp_warp_sum(sum);/if (threadIdx.x % 32 == 0) args.sums[row] = 0; __syncwarp(); atomicAdd(args.sums + row, sum); return;/'
slip atomics shared_atomic_a_lane 's/sum = kp_warp_sum(sum);/__shared__ float all[8]; float \&total = all[threadIdx.x \/ 32]; if (threadIdx.x % 32 == 0) total = 0; __syncwarp(); atomicAdd(\&total, sum); __syncwarp(); sum = total;/'
slip coalescing runs_of_columns 's/for (int64_t col = threadIdx.x % 32; .*/for (int64_t run = (args.cols + 31) \/ 32, col = threadIdx.x % 32 * run, end = min(col + run, args.cols); col < end; col++)/'
slip double double_sum 's/float sum = 0;/double sum = 0;/'
harmless row_pointer 's/sum += args.matrix\[row \* args.cols + col\]/sum += __ldg(args.matrix + row * args.cols + col)/'
harmless int_columns 's/for (int64_t col = threadIdx.x % 32; col < args.cols/for (int col = threadIdx.x % 32; col < int(args.cols)/'

kernel hashgrid_backward/plain variants/hashgrid/plain/backward.cu 'dims=3 dtype=f32' 'nerf n=2^16' "$only_3d"
slip atomics two_halves 's/atomicAdd(sums + vector_id, terms.at\[0\]);/for (int half = 0; half < 2; half++) atomicAdd(sums + vector_id, terms.at[0] \/ 2);/'
harmless smaller_block 's/BLOCK = 256;/BLOCK = 128;/'
harmless features_unrolled 's/^    for (int feature = 0; feature < args.features/#pragma unroll 2\n&/'
