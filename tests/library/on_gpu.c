/* For gpu_library.sh. Capture fails if a call allocates, synchronises or uses another stream. */
#include "kernproof/library.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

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

int main(void)
{
    pthread_t threads[THREADS];
    round_trips(threads); /* the library's very first call is made under capture */
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, round_trips, NULL));
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL));

    const kp_tokens_encode_args args = kp_tokens_encode_defaults();
    kp_choice choice;
    CHECK(kp_tokens_encode_choice(&args, NULL, &choice));
    printf("tokens_encode: %s, measured on %s\n", choice.variant,
           choice.pick ? choice.pick->gpu : "no GPU");
    return 0;
}
