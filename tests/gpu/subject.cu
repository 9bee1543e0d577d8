// A CUDA program of known behaviour. Its argument is the microseconds of its long kernel.
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

#define CHECK(call)                                                     \
    if (cudaError_t result = (call)) {                                  \
        fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(result)); \
        exit(1);                                                        \
    }

enum { STEPS = 20, BYTES = 1 << 20, SHORT_US = 1000 };

static __device__ void spin(unsigned microseconds)
{
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < 1000ULL * microseconds);
}

__global__ void warm_up() {}
__global__ void long_kernel(unsigned microseconds) { spin(microseconds); }
__global__ void short_kernel(unsigned microseconds) { spin(microseconds); }
__global__ void in_graph() { spin(SHORT_US); }

static void launch_graph(cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    in_graph<<<1, 32, 0, stream>>>();
    in_graph<<<1, 32, 0, stream>>>();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&runnable, graph, 0));
    CHECK(cudaGraphLaunch(runnable, stream));
    CHECK(cudaStreamSynchronize(stream));
}

int main(int count, char **words)
{
    unsigned long_us = count > 1 ? atoi(words[1]) : 0;
    int blocks;
    void *host, *device;
    cudaStream_t stream;
    cudaEvent_t before, after;
    CHECK(cudaDeviceGetAttribute(&blocks, cudaDevAttrMultiProcessorCount, 0));
    CHECK(cudaMallocHost(&host, BYTES));
    CHECK(cudaMalloc(&device, BYTES));
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaEventCreate(&before));
    CHECK(cudaEventCreate(&after));
    warm_up<<<1, 1, 0, stream>>>();
    launch_graph(stream);
    nvtxRangePushA("rest");
    usleep(200000);
    nvtxRangePop();

    double total_ms = 0;
    CHECK(cudaProfilerStart());
    nvtxRangePushA("loop");
    for (int step = 0; step < STEPS; step++) {
        nvtxRangePushA("step");
        CHECK(cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, stream));
        CHECK(cudaMemsetAsync(device, 0, BYTES, stream));
        short_kernel<<<1, 32, 0, stream>>>(SHORT_US);
        CHECK(cudaEventRecord(before, stream));
        long_kernel<<<blocks, 32, 0, stream>>>(long_us);
        CHECK(cudaEventRecord(after, stream));
        CHECK(cudaStreamSynchronize(stream));
        nvtxRangePop();
        float ms;
        CHECK(cudaEventElapsedTime(&ms, before, after));
        total_ms += ms;
    }
    nvtxRangePop();
    CHECK(cudaProfilerStop());
    CHECK(cudaFree(device));
    printf("%.0f\n", total_ms * 1e6);
}
