/* For gpu_library.sh. Capture fails if a call allocates, synchronises or uses another stream. */
#include "kernproof/library.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 100003, THREADS = 4 };

#define CHECK(status) check((int)(status), __LINE__)

static void check(int status, int line)
{
    if (status == 0)
        return;
    fprintf(stderr, "line %d: status %d; %s\n", line, status, kp_last_error());
    exit(1);
}

static void *on_gpu(size_t bytes)
{
    void *data = NULL;
    CHECK(cudaMalloc(&data, bytes));
    return data;
}

static void *round_trips(void *captured)
{
    float *host = calloc(COUNT, sizeof *host);
    float *values = on_gpu(COUNT * sizeof *host);
    uint8_t *tokens = on_gpu(2 * COUNT);
    const kp_tokens_encode_args encode = {.n = COUNT, .values = values, .tokens = tokens};
    const kp_tokens_decode_args decode = {.n = COUNT, .tokens = tokens, .values = values};
    kp_call call = {0};
    CHECK(cudaStreamCreateWithFlags(&call.stream, cudaStreamNonBlocking));

    cudaGraphExec_t replay = NULL;
    if (captured) {
        cudaGraph_t graph = NULL;
        size_t nodes = 0;
        CHECK(cudaStreamBeginCapture(call.stream, cudaStreamCaptureModeGlobal));
        CHECK(kp_tokens_encode(&encode, &call));
        CHECK(kp_tokens_decode(&decode, &call));
        CHECK(cudaStreamEndCapture(call.stream, &graph));
        CHECK(cudaGraphGetNodes(graph, NULL, &nodes));
        CHECK(nodes != 2);
        CHECK(cudaGraphInstantiateWithFlags(&replay, graph, 0));
    }
    for (int round = 0; round < 20; round++) {
        /* bf16 has no room for the quarter. */
        for (int i = 0; i < COUNT; i++)
            host[i] = 128.25F + (float)((i + round) % 100);
        CHECK(cudaMemcpyAsync(values, host, COUNT * sizeof *host, cudaMemcpyDefault, call.stream));
        if (replay) {
            CHECK(cudaGraphLaunch(replay, call.stream));
        } else {
            CHECK(kp_tokens_encode(&encode, &call));
            CHECK(kp_tokens_decode(&decode, &call));
        }
        CHECK(cudaMemcpyAsync(host, values, COUNT * sizeof *host, cudaMemcpyDefault, call.stream));
        CHECK(cudaStreamSynchronize(call.stream));
        for (int i = 0; i < COUNT; i++)
            CHECK(host[i] != 128 + (float)((i + round) % 100));
    }
    free(host);
    return NULL;
}

#ifdef KERNELS_PERMUTO_H
/* `stars` is a chain of kernels that overlap, and a graph must keep their order. */
static void replay_chain(void)
{
    enum { POINTS = 40000, LEVELS = 6, LOG2_SIZE = 14, VALUES = 2 * LEVELS << LOG2_SIZE };
    static float positions[3 * POINTS];
    static uint16_t table[VALUES];
    static uint16_t encoded[2][2 * LEVELS * POINTS];
    const kp_pick stars = {.op = "permuto_forward", .variant = "stars"};
    CHECK(kp_use_picks(&stars, 1));

    void *gpu_positions = on_gpu(sizeof positions);
    void *gpu_table = on_gpu(sizeof table);
    kp_permuto_forward_args args = kp_permuto_forward_defaults();
    args.n = POINTS;
    args.levels = LEVELS;
    args.log2_size = LOG2_SIZE;
    args.dtype = KP_F16;
    args.positions = gpu_positions;
    args.table = gpu_table;
    args.encoded = on_gpu(sizeof *encoded);
    kp_call call = {0};
    kp_choice choice;
    CHECK(kp_permuto_forward_choice(&args, &call, &choice));
    CHECK(strcmp(choice.variant, stars.variant) != 0);
    call.workspace = on_gpu(call.workspace_bytes = choice.workspace_bytes);

    cudaGraph_t graph = NULL;
    cudaGraphExec_t replay = NULL;
    CHECK(cudaStreamCreate(&call.stream));
    CHECK(cudaStreamBeginCapture(call.stream, cudaStreamCaptureModeGlobal));
    CHECK(kp_permuto_forward(&args, &call));
    CHECK(cudaStreamEndCapture(call.stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&replay, graph, 0));

    for (int i = 0; i < 3 * POINTS; i++)
        positions[i] = (float)(i * 7919 % 10007) / 10007;
    CHECK(cudaMemcpy(gpu_positions, positions, sizeof positions, cudaMemcpyDefault));
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < VALUES; i++)
            table[i] = (uint16_t)(0x3C00 + (i * 31 + round * 97) % 1021); /* from 1 to 2 */
        CHECK(cudaMemcpy(gpu_table, table, sizeof table, cudaMemcpyDefault));
        for (int direct = 0; direct < 2; direct++) {
            CHECK(direct ? kp_permuto_forward(&args, &call)
                         : (int)cudaGraphLaunch(replay, call.stream));
            CHECK(cudaMemcpy(encoded[direct], args.encoded, sizeof *encoded, cudaMemcpyDefault));
        }
        CHECK(encoded[0][0] < 0x3BFF || memcmp(encoded[0], encoded[1], sizeof *encoded) != 0);
    }
    CHECK(kp_use_picks(NULL, 0));
}
#endif

int main(void)
{
    pthread_t threads[THREADS];
    round_trips(threads); /* the library's very first call is made under capture */
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, round_trips, NULL));
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL));
#ifdef KERNELS_PERMUTO_H
    replay_chain();
#endif

    const kp_tokens_encode_args args = kp_tokens_encode_defaults();
    kp_choice choice;
    CHECK(kp_tokens_encode_choice(&args, NULL, &choice));
    printf("tokens_encode: %s, measured on %s\n", choice.variant,
           choice.pick ? choice.pick->gpu : "no GPU");
    return 0;
}
