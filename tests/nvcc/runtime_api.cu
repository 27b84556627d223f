// Checks the results and error codes of CUDA's runtime API, and with -DWITH_CUBLAS of cuBLAS.
// `runtime_api SCENE` plays one scene. With no argument, each is played in a process of its own.
// A check that fails is printed with what it got, and the scene goes on.
#include <cuda_runtime.h>
#include <cooperative_groups.h>
#ifdef WITH_CUBLAS
#include <cublasLt.h>
#include <cublas_v2.h>
#endif

#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>
#include <vector>

static int checks, failures;

static void compare(int line, const char *text, double got, double wanted, double bound = 0) {
    checks++;
    if (fabs(got - wanted) <= bound) return;
    failures++;
    printf("FAIL line %d: %s is %.9g, not %.9g\n", line, text, got, wanted);
}

#define EQ(value, wanted) compare(__LINE__, #value, (double)(value), (double)(wanted))
#define NEAR(value, wanted, bound) compare(__LINE__, #value, value, wanted, bound)
#define TRUE(...) compare(__LINE__, #__VA_ARGS__, bool(__VA_ARGS__), 1)
#define OK(...) compare(__LINE__, #__VA_ARGS__, (__VA_ARGS__), 0)
// A call that fails also leaves its code as the last error.
#define BAD(code, ...)                                                          \
    (compare(__LINE__, #__VA_ARGS__, (__VA_ARGS__), cudaError##code),           \
     compare(__LINE__, "the last error", cudaGetLastError(), cudaError##code))
#define LAUNCHED(code, ...) (__VA_ARGS__, compare(__LINE__, #__VA_ARGS__, cudaGetLastError(), code))

constexpr cudaMemcpyKind UP = cudaMemcpyHostToDevice, DOWN = cudaMemcpyDeviceToHost,
                         ACROSS = cudaMemcpyDeviceToDevice;

template <class T> std::vector<T> ramp(int count) {
    std::vector<T> values(count);
    for (int i = 0; i < count; i++) values[i] = T(i);
    return values;
}

template <class T> T *upload(const std::vector<T> &values) {
    T *buffer;
    OK(cudaMalloc(&buffer, values.size() * sizeof(T)));
    OK(cudaMemcpy(buffer, values.data(), values.size() * sizeof(T), UP));
    return buffer;
}

template <class T> T fetch(const T *pointer) {
    T value{};
    OK(cudaMemcpy(&value, pointer, sizeof value, DOWN));
    return value;
}

static int attribute(cudaDeviceAttr which) {
    int value = -1;
    OK(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

__global__ void nothing() {}
__global__ void add(int *values, int step) {
    values[blockIdx.x * blockDim.x + threadIdx.x] += step;
}

static void devices() {
    int count = 0, value = -1;
    OK(cudaGetDeviceCount(&count));
    TRUE(count >= 1);
    OK(cudaGetDevice(&value));
    EQ(value, 0);
    OK(cudaSetDevice(0));
    BAD(InvalidDevice, cudaSetDevice(count));
    BAD(InvalidDevice, cudaSetDevice(-1));
    BAD(InvalidValue, cudaGetDeviceCount(nullptr));
    BAD(InvalidValue, cudaGetDevice(nullptr));

    cudaDeviceProp p;
    BAD(InvalidDevice, cudaGetDeviceProperties(&p, count));
    BAD(InvalidValue, cudaGetDeviceProperties(nullptr, 0));
    OK(cudaGetDeviceProperties(&p, 0));
    TRUE(p.name[0]);
    EQ(p.major * 10 + p.minor, 90);
    EQ(p.warpSize, 32);
    EQ(p.maxThreadsPerBlock, 1024);
    EQ(p.maxThreadsDim[2], 64);
    EQ(p.maxGridSize[0], 2147483647);
    EQ(p.maxGridSize[1], 65535);
    EQ(p.sharedMemPerBlock, 48 << 10);
    EQ(p.sharedMemPerBlockOptin, 227 << 10);
    EQ(p.sharedMemPerMultiprocessor, 228 << 10);
    EQ(p.reservedSharedMemPerBlock, 1 << 10);
    EQ(p.totalConstMem, 64 << 10);
    EQ(p.regsPerBlock, 64 << 10);
    EQ(p.maxThreadsPerMultiProcessor, 2048);
    EQ(p.maxBlocksPerMultiProcessor, 32);
    EQ(p.textureAlignment, 512);
    EQ(p.texturePitchAlignment, 32);
    EQ(p.maxTexture1D, 131072);
    EQ(p.maxTexture2D[1], 65536);
    EQ(p.maxTexture3D[0], 16384);
    TRUE(p.unifiedAddressing && p.managedMemory && p.canMapHostMemory && p.cooperativeLaunch);
    EQ(attribute(cudaDevAttrMultiProcessorCount), p.multiProcessorCount);
    EQ(attribute(cudaDevAttrComputeCapabilityMajor), p.major);
    EQ(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin), p.sharedMemPerBlockOptin);
    TRUE(attribute(cudaDevAttrClockRate) > 0);
    BAD(InvalidDevice, cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, count));
    BAD(InvalidValue, cudaDeviceGetAttribute(&value, cudaDeviceAttr(0), 0));

    OK(cudaRuntimeGetVersion(&value));
    EQ(value / 1000, CUDART_VERSION / 1000);
    OK(cudaDriverGetVersion(&value));
    TRUE(value >= 12000);
    size_t left = 0, total = 0;
    OK(cudaMemGetInfo(&left, &total));
    TRUE(0 < left && left <= total);
    EQ(total, p.totalGlobalMem);
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    OK(cudaDeviceGetLimit(&total, cudaLimitMallocHeapSize));
    EQ(total, 16 << 20);
    OK(cudaDeviceCanAccessPeer(&value, 0, 0));
    EQ(value, 0);
    OK(cudaDeviceSynchronize());
    OK(cudaDeviceReset());
    EQ(fetch(upload(ramp<int>(4)) + 3), 3);
}

static void errors() {
    OK(cudaGetLastError());
    EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
    OK(cudaDeviceSynchronize());
    EQ(cudaPeekAtLastError(), cudaErrorInvalidDevice);
    std::thread([] { OK(cudaGetLastError()); }).join();
    EQ(cudaMalloc(nullptr, 4), cudaErrorInvalidValue);
    EQ(cudaGetLastError(), cudaErrorInvalidValue);
    OK(cudaGetLastError());
    OK(strcmp(cudaGetErrorName(cudaSuccess), "cudaSuccess"));
    OK(strcmp(cudaGetErrorName(cudaErrorIllegalAddress), "cudaErrorIllegalAddress"));
    OK(strcmp(cudaGetErrorString(cudaSuccess), "no error"));
    OK(strcmp(cudaGetErrorString(cudaErrorInvalidValue), "invalid argument"));
    OK(strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));
    OK(strcmp(cudaGetErrorName(cudaError_t(990)), "unrecognized error code"));
}

static cudaPointerAttributes about(const void *pointer) {
    cudaPointerAttributes found{};
    OK(cudaPointerGetAttributes(&found, pointer));
    return found;
}

static void memory() {
    int *plain, *pinned, *mapped, *managed, local = 0;
    void *p = &local;
    OK(cudaMalloc(&p, 0));
    TRUE(p == nullptr);
    OK(cudaFree(nullptr));
    OK(cudaFreeHost(nullptr));
    BAD(MemoryAllocation, cudaMalloc(&p, size_t(1) << 50));
    OK(cudaMalloc(&plain, 100));
    EQ(uintptr_t(plain) % 256, 0);
    EQ(about(plain + 3).type, cudaMemoryTypeDevice);
    TRUE(about(plain + 3).devicePointer == plain + 3 && !about(plain).hostPointer);
    EQ(about(&local).type, cudaMemoryTypeUnregistered);
    OK(cudaFree(plain));

    size_t pitch = 0;
    OK(cudaMallocPitch(&p, &pitch, 100, 3));
    EQ(pitch, 512);
    OK(cudaFree(p));
    cudaPitchedPtr box;
    OK(cudaMalloc3D(&box, make_cudaExtent(600, 3, 2)));
    EQ(box.pitch, 1024);
    TRUE(box.xsize == 600 && box.ysize == 3);
    OK(cudaFree(box.ptr));

    OK(cudaHostAlloc(&pinned, 16, cudaHostAllocMapped));
    EQ(about(pinned).type, cudaMemoryTypeHost);
    OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
    TRUE(mapped == pinned);
    *pinned = 5;
    add<<<1, 1>>>(mapped, 2);
    OK(cudaDeviceSynchronize());
    EQ(*pinned, 7);
    OK(cudaFreeHost(pinned));
    BAD(InvalidValue, cudaHostAlloc(&pinned, 16, 0x100));
    BAD(InvalidValue, cudaHostGetDevicePointer(&mapped, &local, 0));

    alignas(4096) static int page[1024] = {40};
    OK(cudaHostRegister(page, sizeof page, cudaHostRegisterMapped));
    BAD(HostMemoryAlreadyRegistered, cudaHostRegister(page, sizeof page, 0));
    EQ(about(page).type, cudaMemoryTypeHost);
    OK(cudaHostGetDevicePointer(&mapped, page, 0));
    add<<<1, 1>>>(mapped, 2);
    OK(cudaDeviceSynchronize());
    EQ(page[0], 42);
    OK(cudaHostUnregister(page));
    BAD(HostMemoryNotRegistered, cudaHostUnregister(page));

    BAD(InvalidValue, cudaMallocManaged(&managed, 16, 0));
    OK(cudaMallocManaged(&managed, 16));
    EQ(about(managed).type, cudaMemoryTypeManaged);
    *managed = 1;
    add<<<1, 1>>>(managed, 2);
    OK(cudaDeviceSynchronize());
    EQ(*managed, 3);
    OK(cudaFree(managed));

    OK(cudaMallocAsync(&plain, 16, 0));
    OK(cudaMemsetAsync(plain, 1, 16, 0));
    EQ(fetch(plain + 3), 0x01010101);
    OK(cudaFreeAsync(plain, 0));
}

static void copies() {
    auto host = ramp<int>(24), back = std::vector<int>(24);
    int *a = upload(host), *b = upload(back);
    OK(cudaMemcpy(b, a + 4, 8, ACROSS));
    EQ(fetch(b + 1), 5);
    EQ(fetch(b + 2), 0);
    OK(cudaMemcpy(back.data(), a + 7, 4, cudaMemcpyDefault));
    EQ(back[0], 7);
    OK(cudaMemcpy(back.data(), &host[9], 4, cudaMemcpyHostToHost));
    EQ(back[0], 9);
    OK(cudaMemcpy(nullptr, nullptr, 0, UP));
    BAD(InvalidMemcpyDirection, cudaMemcpy(a, host.data(), 4, cudaMemcpyKind(7)));
    OK(cudaMemset(b, 0x1fe, 5));
    EQ(unsigned(fetch(b)), 0xfefefefe);
    EQ(fetch(b + 1), 0xfe);
    OK(cudaMemset(nullptr, 0, 0));

    char *rows;
    size_t pitch;
    OK(cudaMallocPitch(&rows, &pitch, 16, 6));
    OK(cudaMemcpy2D(rows, pitch, host.data(), 16, 16, 6, UP));
    OK(cudaMemset2D(rows + pitch, pitch, 0, 8, 2));
    OK(cudaMemcpy2D(back.data(), 16, rows, pitch, 16, 6, DOWN));
    TRUE(back[3] == 3 && back[5] == 0 && back[6] == 6 && back[9] == 0 && back[13] == 13);
    BAD(InvalidPitchValue, cudaMemcpy2D(rows, pitch, host.data(), 8, 16, 2, UP));
    BAD(InvalidValue, cudaMemset2D(rows, 8, 0, 16, 2));

    cudaPitchedPtr box, flat = make_cudaPitchedPtr(host.data(), 16, 4, 3);
    OK(cudaMalloc3D(&box, make_cudaExtent(16, 3, 2)));
    OK(cudaMemset3D(box, 0xff, make_cudaExtent(16, 3, 2)));
    cudaMemcpy3DParms copy{};
    copy.srcPtr = flat, copy.srcPos = make_cudaPos(4, 1, 0);
    copy.dstPtr = box, copy.dstPos = make_cudaPos(8, 0, 0);
    copy.extent = make_cudaExtent(8, 2, 2), copy.kind = UP;
    OK(cudaMemcpy3D(&copy));
    const int *row = (int *)((char *)box.ptr + (3 + 1) * box.pitch);
    EQ(fetch(row + 3), 12 + 8 + 2);
    EQ(fetch(row + 1), -1);
    copy.extent.width = 20;
    BAD(InvalidPitchValue, cudaMemcpy3D(&copy));
    copy.extent.width = 8, copy.srcPtr.ptr = nullptr;
    BAD(InvalidValue, cudaMemcpy3D(&copy));
}

__constant__ int table[4] = {1, 2, 3, 4};
__device__ int total = 100;
__managed__ int visible = 7;
__global__ void sum_table() { visible += total += table[0] + table[3]; }

static void symbols() {
    int value = 40, *address;
    size_t size = 0;
    OK(cudaGetSymbolSize(&size, table));
    EQ(size, 16);
    OK(cudaMemcpyToSymbol(table, &value, 4, 12));
    EQ(visible, 7);
    visible = 1000;
    sum_table<<<1, 1>>>();
    OK(cudaMemcpyFromSymbol(&value, total, 4));
    EQ(value, 141);
    EQ(visible, 1141);
    OK(cudaGetSymbolAddress((void **)&address, total));
    add<<<1, 1>>>(address, 1);
    EQ(fetch(address), 142);
    BAD(InvalidSymbol, cudaMemcpyToSymbol(checks, &value, 4));
    BAD(InvalidSymbol, cudaGetSymbolSize(&size, (const void *)"table"));
    BAD(InvalidMemcpyDirection, cudaMemcpyToSymbol(table, &value, 4, 0, DOWN));
    OK(cudaDeviceReset());
    OK(cudaMemcpyFromSymbol(&value, total, 4));
    EQ(value, 100);
}

static void hints() {
    cudaDeviceProp p;
    OK(cudaGetDeviceProperties(&p, 0));
    TRUE(0 < p.persistingL2CacheMaxSize && p.persistingL2CacheMaxSize < p.l2CacheSize);
    EQ(p.accessPolicyMaxWindowSize, 128 << 20);
    EQ(attribute(cudaDevAttrMaxPersistingL2CacheSize), p.persistingL2CacheMaxSize);
    EQ(attribute(cudaDevAttrMaxAccessPolicyWindowSize), p.accessPolicyMaxWindowSize);
    EQ(attribute(cudaDevAttrMemSyncDomainCount), 4);
    size_t size = 0;
    OK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, p.persistingL2CacheMaxSize));
    OK(cudaDeviceGetLimit(&size, cudaLimitPersistingL2CacheSize));
    EQ(size, p.persistingL2CacheMaxSize);

    cudaStream_t first, second;
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreate(&second));
    int *values = upload(ramp<int>(1024));
    const auto WINDOW = cudaStreamAttributeAccessPolicyWindow;
    const auto WAITING = cudaStreamAttributeSynchronizationPolicy;
    const auto KEEP = cudaAccessPropertyPersisting, DROP = cudaAccessPropertyStreaming;
    cudaStreamAttrValue value{};
    const auto get = [](cudaStream_t stream, cudaStreamAttrID which) {
        cudaStreamAttrValue found{};
        OK(cudaStreamGetAttribute(stream, which, &found));
        return found;
    };
    const auto set_window = [&](size_t bytes, float ratio, cudaAccessProperty miss) {
        value.accessPolicyWindow = {values, bytes, ratio, KEEP, miss};
        return cudaStreamSetAttribute(first, WINDOW, &value);
    };
    EQ(get(first, WINDOW).accessPolicyWindow.num_bytes, 0);
    BAD(InvalidValue, set_window(size_t(p.accessPolicyMaxWindowSize) + 4096, 1, DROP));
    BAD(InvalidValue, set_window(4096, 1.5f, DROP));
    BAD(InvalidValue, set_window(4096, -1, DROP));
    BAD(InvalidValue, set_window(4096, 1, KEEP));
    OK(set_window(4096, 0.5f, DROP));
    BAD(InvalidValue, cudaStreamSetAttribute(first, cudaLaunchAttributeCooperative, &value));
    BAD(InvalidValue, cudaStreamGetAttribute(first, cudaLaunchAttributeCooperative, &value));
    value.syncPolicy = cudaSyncPolicyYield;
    OK(cudaStreamSetAttribute(first, WAITING, &value));
    value.priority = -1;
    OK(cudaStreamSetAttribute(first, cudaStreamAttributePriority, &value));
    OK(cudaStreamCopyAttributes(second, first));
    EQ(get(second, WAITING).syncPolicy, cudaSyncPolicyYield);
    EQ(get(second, cudaStreamAttributePriority).priority, -1);
    const cudaAccessPolicyWindow window = get(second, WINDOW).accessPolicyWindow;
    TRUE(window.base_ptr == values && window.hitProp == KEEP && window.missProp == DROP);
    EQ(window.num_bytes, 4096);
    EQ(window.hitRatio, 0.5);

    cudaLaunchAttribute own{cudaLaunchAttributeAccessPolicyWindow};
    own.val.accessPolicyWindow = window;
    const cudaLaunchConfig_t config{dim3(1), dim3(4), 0, second, &own, 1};
    OK(cudaLaunchKernelEx(&config, add, values, 10));
    own.val.accessPolicyWindow.hitRatio = 2;
    BAD(InvalidValue, cudaLaunchKernelEx(&config, add, values, 10));
    EQ(fetch(values + 3), 13);
    OK(set_window(0, 0.5f, DROP));
    OK(cudaCtxResetPersistingL2Cache());
}

static void streams() {
    cudaStream_t first, second;
    cudaEvent_t start, stop, untimed;
    unsigned flags = 9;
    float ms = -1;
    int least, greatest, priority, *result, *value = upload(ramp<int>(1));
    OK(cudaMallocHost(&result, 4));
    OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    TRUE(greatest < least);
    OK(cudaStreamCreateWithPriority(&first, cudaStreamDefault, greatest - 100));
    OK(cudaStreamGetPriority(first, &priority));
    EQ(priority, greatest);
    BAD(InvalidValue, cudaStreamCreateWithFlags(&second, 0x80));
    OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    OK(cudaStreamGetFlags(second, &flags));
    EQ(flags, cudaStreamNonBlocking);
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&stop));
    BAD(InvalidValue, cudaEventCreateWithFlags(&untimed, 0x80));
    OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    OK(cudaEventQuery(start));
    BAD(InvalidResourceHandle, cudaEventElapsedTime(&ms, start, stop));

    OK(cudaEventRecord(start, first));
    add<<<1, 1, 0, first>>>(value, 3);
    OK(cudaEventRecord(untimed, first));
    OK(cudaStreamWaitEvent(second, untimed));
    add<<<1, 1, 0, second>>>(value, 4);
    OK(cudaMemcpyAsync(result, value, 4, DOWN, second));
    OK(cudaLaunchHostFunc(second, [](void *p) { *(int *)p *= 2; }, result));
    auto callback = [](cudaStream_t, cudaError_t error, void *p) { *(int *)p += 1 + error; };
    OK(cudaStreamAddCallback(second, callback, result, 0));
    OK(cudaEventRecord(stop, second));
    OK(cudaEventSynchronize(stop));
    EQ(*result, 15);
    OK(cudaStreamSynchronize(second));
    OK(cudaStreamQuery(second));
    OK(cudaEventElapsedTime(&ms, start, stop));
    TRUE(ms > 0);
    BAD(InvalidResourceHandle, cudaEventElapsedTime(&ms, start, untimed));
    BAD(InvalidResourceHandle, cudaEventRecord(nullptr));
    BAD(InvalidResourceHandle, cudaStreamDestroy(nullptr));
    OK(cudaStreamSynchronize(cudaStreamPerThread));
    OK(cudaEventDestroy(start));
    OK(cudaStreamDestroy(first));
}

__global__ void __launch_bounds__(64) bounded(int *out) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    if (threadIdx.x == 0) *out = tile[blockDim.x - 1];
}

__global__ void dynamic(int *out, int last) {
    extern __shared__ int room[];
    if (threadIdx.x == 1) room[last] = last;
    __syncthreads();
    if (threadIdx.x == 0) *out = room[last];
}

__global__ void across_blocks(int *values) {
    if (threadIdx.x == 0) values[blockIdx.x] = 10 + blockIdx.x;
    cooperative_groups::this_grid().sync();
    if (threadIdx.x == 0) values[2 + blockIdx.x] = values[1 - blockIdx.x];
}

static void launches() {
    int *out = upload(ramp<int>(4)), step = 5, blocks = 0, threads = 0;
    // CUDA 13 says "invalid value" of a shape that earlier releases called an invalid
    // configuration.
    const cudaError_t shape = cudaErrorInvalidValue;
    LAUNCHED(cudaSuccess, nothing<<<1, 1024>>>());
    LAUNCHED(shape, nothing<<<1, 1025>>>());
    LAUNCHED(shape, nothing<<<0, 1>>>());
    LAUNCHED(shape, nothing<<<1, 0>>>());
    LAUNCHED(shape, nothing<<<1, dim3(1, 1, 65)>>>());
    LAUNCHED(shape, nothing<<<1, dim3(32, 32, 2)>>>());
    LAUNCHED(shape, nothing<<<dim3(1, 65536), 1>>>());
    LAUNCHED(cudaErrorInvalidValue, bounded<<<1, 65>>>(out));
    LAUNCHED(cudaErrorInvalidValue, dynamic<<<1, 2, (48 << 10) + 4>>>(out, 0));
    OK(cudaDeviceSynchronize());
    EQ(fetch(out), 0);
    LAUNCHED(cudaSuccess, bounded<<<1, 64>>>(out));
    EQ(fetch(out), 63);
    void *arguments[] = {&out, &step};
    OK(cudaLaunchKernel((void *)add, 1, 1, arguments));
    EQ(fetch(out), 68);
    BAD(InvalidDeviceFunction, cudaLaunchKernel((void *)nullptr, 1, 1, arguments));
    cudaLaunchConfig_t config{dim3(1), dim3(1)};
    OK(cudaLaunchKernelEx(&config, add, out, 2));
    EQ(fetch(out), 70);

    cudaFuncAttributes found;
    OK(cudaFuncGetAttributes(&found, bounded));
    EQ(found.maxThreadsPerBlock, 64);
    EQ(found.sharedSizeBytes, 256);
    EQ(found.maxDynamicSharedSizeBytes, (48 << 10) - 256);
    EQ(found.binaryVersion, 90);
    const auto most = cudaFuncAttributeMaxDynamicSharedMemorySize;
    BAD(InvalidValue, cudaFuncSetAttribute(dynamic, most, (227 << 10) + 1));
    BAD(InvalidValue, cudaFuncSetAttribute(bounded, most, 227 << 10));
    OK(cudaFuncSetAttribute(dynamic, most, 100 << 10));
    LAUNCHED(cudaSuccess, dynamic<<<1, 2, 100 << 10>>>(out, 25599));
    EQ(fetch(out), 25599);
    OK(cudaFuncSetCacheConfig(dynamic, cudaFuncCachePreferShared));
    BAD(InvalidValue,
        cudaFuncSetAttribute(dynamic, cudaFuncAttributePreferredSharedMemoryCarveout, 101));

    auto resident = [&](auto kernel, int size, size_t shared) {
        OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, size, shared));
        return blocks;
    };
    EQ(resident(nothing, 32, 0), 32);
    EQ(resident(nothing, 256, 0), 8);
    EQ(resident(nothing, 97, 0), 16);
    EQ(resident(nothing, 2048, 0), 0);
    EQ(resident(dynamic, 32, 57 << 10), 3);
    OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, nothing));
    EQ(threads, 1024);
    EQ(blocks, 2 * attribute(cudaDevAttrMultiProcessorCount));

    OK(cudaLaunchCooperativeKernel((void *)across_blocks, 2, 32, arguments));
    EQ(fetch(out + 2), 11);
    EQ(fetch(out + 3), 10);
    const int too_many = 32 * attribute(cudaDevAttrMultiProcessorCount) + 1;
    BAD(CooperativeLaunchTooLarge, cudaLaunchCooperativeKernel((void *)nothing, too_many, 32, 0));
}

static void graphs() {
    int *value = upload(ramp<int>(2));
    cudaStream_t stream, side;
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamCaptureStatus status;
    const auto mode = cudaStreamCaptureModeGlobal;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamCreate(&side));
    OK(cudaEventCreate(&event));
    BAD(StreamCaptureUnsupported, cudaStreamBeginCapture(cudaStreamLegacy, mode));
    BAD(IllegalState, cudaStreamEndCapture(stream, &graph));
    OK(cudaStreamBeginCapture(stream, mode));
    BAD(IllegalState, cudaStreamBeginCapture(stream, mode));
    for (int step = 1; step <= 2; step++) add<<<1, 1, 0, stream>>>(value, step);
    OK(cudaEventRecord(event, stream));
    OK(cudaStreamWaitEvent(side, event));
    OK(cudaStreamIsCapturing(side, &status));
    EQ(status, cudaStreamCaptureStatusActive);
    OK(cudaMemcpyAsync(value + 1, value, 4, ACROSS, side));
    OK(cudaEventRecord(event, side));
    OK(cudaStreamWaitEvent(stream, event));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&ready, graph));
    OK(cudaGraphDestroy(graph));
    EQ(fetch(value), 0);
    OK(cudaGraphLaunch(ready, stream));
    OK(cudaGraphLaunch(ready, stream));
    EQ(fetch(value + 1), 6);
    OK(cudaGraphExecDestroy(ready));

    OK(cudaStreamBeginCapture(stream, mode));
    BAD(StreamCaptureUnsupported, cudaStreamSynchronize(stream));
    BAD(StreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
}

static const cudaChannelFormatDesc FLOATS{32, 0, 0, 0, cudaChannelFormatKindFloat};

// An array whose elements count from 0.
static cudaArray_t counting(size_t width, size_t height, size_t depth, unsigned flags = 0) {
    cudaArray_t array = nullptr;
    OK(cudaMalloc3DArray(&array, &FLOATS, make_cudaExtent(width, height, depth), flags));
    cudaMemcpy3DParms copy{};
    copy.extent = make_cudaExtent(width, height ? height : 1, depth ? depth : 1);
    auto values = ramp<float>(width * copy.extent.height * copy.extent.depth);
    copy.srcPtr = make_cudaPitchedPtr(values.data(), width * 4, width, copy.extent.height);
    copy.dstArray = array, copy.kind = UP;
    OK(cudaMemcpy3D(&copy));
    return array;
}

static void arrays() {
    cudaChannelFormatDesc format = cudaCreateChannelDesc<uchar2>();
    TRUE(format.x == 8 && format.y == 8 && !format.z && format.f == cudaChannelFormatKindUnsigned);
    cudaArray_t array = counting(4, 3, 0), other;
    cudaExtent extent;
    unsigned flags = 9;
    OK(cudaArrayGetInfo(&format, &extent, &flags, array));
    TRUE(format.x == 32 && extent.width == 4 && extent.height == 3 && !extent.depth && !flags);
    OK(cudaGetChannelDesc(&format, array));
    EQ(format.f, cudaChannelFormatKindFloat);

    float back[12] = {}, two[2] = {50, 60};
    OK(cudaMemcpy2DToArray(array, 4, 1, two, 4, 4, 2, UP));
    OK(cudaMallocArray(&other, &FLOATS, 4, 3));
    OK(cudaMemcpy2DArrayToArray(other, 0, 0, array, 0, 0, 16, 3));
    OK(cudaMemcpy2DFromArray(back, 16, other, 0, 0, 16, 3, DOWN));
    TRUE(back[4] == 4 && back[5] == 50 && back[9] == 60 && back[11] == 11);
    OK(cudaMemcpyToArray(array, 12, 0, two, 8, UP));
    OK(cudaMemcpyFromArray(back, array, 8, 0, 16, DOWN));
    TRUE(back[0] == 2 && back[1] == 50 && back[2] == 60 && back[3] == 50);
    BAD(InvalidPitchValue, cudaMemcpy2DToArray(array, 0, 0, back, 8, 16, 2, UP));
    BAD(InvalidMemcpyDirection, cudaMemcpy2DToArray(array, 0, 0, back, 16, 16, 1, DOWN));
    OK(cudaFreeArray(other));
    OK(cudaFreeArray(nullptr));

    cudaMemcpy3DParms copy{};
    copy.srcArray = counting(4, 3, 2), copy.srcPos = make_cudaPos(1, 2, 1);
    copy.dstPtr = make_cudaPitchedPtr(back, 16, 4, 3);
    copy.extent = make_cudaExtent(2, 1, 1), copy.kind = DOWN;
    OK(cudaMemcpy3D(&copy));
    TRUE(back[0] == 21 && back[1] == 22 && back[2] == 60);
    copy.srcPtr = copy.dstPtr;
    BAD(InvalidValue, cudaMemcpy3D(&copy));

    auto make = [&](cudaChannelFormatDesc f, size_t w, size_t h, size_t d, unsigned flags = 0) {
        return cudaMalloc3DArray(&other, &f, make_cudaExtent(w, h, d), flags);
    };
    BAD(InvalidChannelDescriptor, make({32, 32, 32, 0, cudaChannelFormatKindFloat}, 4, 4, 0));
    BAD(InvalidChannelDescriptor, make({8, 16, 0, 0, cudaChannelFormatKindSigned}, 4, 4, 0));
    BAD(InvalidChannelDescriptor, make({8, 0, 0, 0, cudaChannelFormatKindFloat}, 4, 4, 0));
    BAD(InvalidChannelDescriptor, make({64, 0, 0, 0, cudaChannelFormatKindFloat}, 4, 4, 0));
    BAD(InvalidValue, make(FLOATS, 0, 4, 0));
    BAD(InvalidValue, make(FLOATS, 4, 0, 4));
    BAD(InvalidValue, make(FLOATS, 131073, 0, 0));
    BAD(InvalidValue, make(FLOATS, 4, 65537, 0));
    BAD(InvalidValue, make(FLOATS, 4, 4, 32769));
    BAD(InvalidValue, make(FLOATS, 4, 4, 0, cudaArrayLayered));
    BAD(InvalidValue, make(FLOATS, 4, 4, 2049, cudaArrayLayered));
    BAD(InvalidValue, make(FLOATS, 4, 4, 5, cudaArrayCubemap));
    BAD(InvalidValue, make(FLOATS, 4, 2, 6, cudaArrayCubemap));
    BAD(InvalidValue, make(FLOATS, 4, 4, 0, 0x1000));
}

enum Fetch { INDEX, ONE, TWO, THREE, LAYER, CUBE };

__global__ void sample(float *out, cudaTextureObject_t t, Fetch how, float x, float y, float z) {
    if (how == INDEX) *out = tex1Dfetch<float>(t, int(x));
    if (how == ONE) *out = tex1D<float>(t, x);
    if (how == TWO) *out = tex2D<float>(t, x, y);
    if (how == THREE) *out = tex3D<float>(t, x, y, z);
    if (how == LAYER) *out = tex2DLayered<float>(t, x, y, int(z));
    if (how == CUBE) *out = texCubemap<float>(t, x, y, z);
}

__global__ void negate(cudaSurfaceObject_t s) {
    surf2Dwrite(-surf2Dread<float>(s, threadIdx.x * 4, 1), s, threadIdx.x * 4, 1);
}

static cudaResourceDesc resource(cudaArray_t array) {
    cudaResourceDesc made{};
    made.resType = cudaResourceTypeArray, made.res.array.array = array;
    return made;
}

static void textures() {
    float *out = upload(ramp<float>(1));
    cudaTextureObject_t texture = 0;
    cudaTextureDesc how{};
    auto create = [&](cudaResourceDesc r) {
        return cudaCreateTextureObject(&texture, &r, &how, 0);
    };
    auto read = [&](cudaResourceDesc r, Fetch kind, float x, float y = 0, float z = 0) {
        if (create(r)) return -1000.f - cudaGetLastError();
        sample<<<1, 1>>>(out, texture, kind, x, y, z);
        const float value = fetch(out);
        OK(cudaDestroyTextureObject(texture));
        return value;
    };
    const auto plane = resource(counting(4, 3, 0, cudaArraySurfaceLoadStore));
    EQ(read(resource(counting(4, 0, 0)), ONE, 2.5), 2);
    EQ(read(plane, TWO, 1.5, 2.5), 9);
    EQ(read(plane, TWO, 5.5, 0.5), 3);  // Without normalized coordinates, wrapping is clamping.
    EQ(read(resource(counting(4, 3, 2)), THREE, 1.5, 2.5, 1.5), 21);
    EQ(read(resource(counting(4, 3, 2, cudaArrayLayered)), LAYER, 1.5, 0.5, 1), 13);
    EQ(read(resource(counting(2, 2, 6, cudaArrayCubemap)), CUBE, 0.5, 0.5, -1), 20);
    how.normalizedCoords = 1;
    EQ(read(plane, TWO, 1.375, 0.5), 5);
    how.addressMode[0] = cudaAddressModeMirror;
    EQ(read(plane, TWO, 1.375, 0.5), 6);
    how.addressMode[0] = cudaAddressModeBorder, how.borderColor[0] = 77;
    EQ(read(plane, TWO, 1.375, 0.5), 77);
    how = {}, how.filterMode = cudaFilterModeLinear;
    EQ(read(plane, TWO, 1, 1), 2.5);

    cudaResourceDesc line{}, rows{}, got{};
    line.resType = cudaResourceTypeLinear;
    line.res.linear = {upload(ramp<float>(32)), FLOATS, 64};
    rows.resType = cudaResourceTypePitch2D;
    rows.res.pitch2D = {line.res.linear.devPtr, FLOATS, 4, 3, 32};
    EQ(read(rows, TWO, 1, 1), 4.5);
    how = {};
    EQ(read(line, INDEX, 15), 15);
    OK(create(rows));
    OK(cudaGetTextureObjectResourceDesc(&got, texture));
    EQ(got.res.pitch2D.pitchInBytes, 32);
    rows.res.pitch2D.pitchInBytes = 20;
    BAD(InvalidValue, create(rows));
    how.readMode = cudaReadModeNormalizedFloat;
    BAD(InvalidNormSetting, create(plane));
    line.res.linear = {upload(ramp<unsigned char>(256)), cudaCreateChannelDesc<uchar1>(), 256};
    NEAR(read(line, INDEX, 51), 0.2, 1e-7);
    cudaArray_t integers;
    OK(cudaMallocArray(&integers, &line.res.linear.desc, 4, 4));
    how = {}, how.filterMode = cudaFilterModeLinear;
    BAD(InvalidFilterSetting, create(resource(integers)));
    how = {};
    line.res.linear.devPtr = (char *)line.res.linear.devPtr + 4, line.res.linear.sizeInBytes = 16;
    BAD(InvalidValue, create(line));
    BAD(InvalidResourceHandle, create(resource(nullptr)));
    OK(cudaDestroyTextureObject(0));

    cudaSurfaceObject_t surface;
    BAD(InvalidValue, cudaCreateSurfaceObject(&surface, &line));
    OK(cudaCreateSurfaceObject(&surface, &plane));
    negate<<<1, 4>>>(surface);
    EQ(read(plane, TWO, 2.5, 1.5), -6);
    OK(cudaDestroySurfaceObject(surface));
}

#ifdef WITH_CUBLAS
// Small integers, so that every product below is exact in every type and order.
template <class T> std::vector<T> small(int count, int seed) {
    std::vector<T> values(count);
    for (int i = 0; i < count; i++) values[i] = T(float((i * i + seed * i + seed) % 5 - 2));
    return values;
}

constexpr int M = 8, N = 12, K = 16, LD = 24, STRIDE = LD * LD;
constexpr cublasOperation_t AS_IS = CUBLAS_OP_N, TURNED = CUBLAS_OP_T;

// Counts the elements in which `multiply` differs from `finish(2 op(A) op(B) - C, row)`.
template <class In, class Out, class Multiply, class Finish>
int wrong(int batches, Multiply multiply, Finish finish, double bound) {
    const auto a = small<In>(2 * STRIDE, 1), b = small<In>(2 * STRIDE, 2);
    const auto c = small<Out>(2 * STRIDE, 3);
    int count = 0;
    for (auto ta : {AS_IS, TURNED}) {
        for (auto tb : {AS_IS, TURNED}) {
            auto got = c;
            Out *result = upload(c);
            if (int status = multiply(ta, tb, upload(a), upload(b), result)) return -status;
            OK(cudaMemcpy(got.data(), result, got.size() * sizeof(Out), DOWN));
            for (int at = 0; at < 2 * STRIDE; at++) {
                const int i = at % LD, j = at % STRIDE / LD, base = at / STRIDE * STRIDE;
                double wanted = float(c[at]), sum = 0;
                if (i < M && j < N && at < batches * STRIDE) {
                    for (int l = 0; l < K; l++)
                        sum += float(a[base + (ta ? l + i * LD : i + l * LD)]) *
                               float(b[base + (tb ? j + l * LD : l + j * LD)]);
                    wanted = finish(2 * sum - wanted, i);
                }
                count += !(fabs(float(got[at]) - wanted) <= bound * fmax(1, fabs(wanted)));
            }
        }
    }
    return count;
}

#define PRODUCT(In, Out, batches, ...)                                                           \
    compare(__LINE__, "the count of wrong elements",                                             \
            wrong<In, Out>(                                                                      \
                batches, [&](auto ta, auto tb, In *a, In *b, Out *c) { return __VA_ARGS__; },    \
                [](double x, int) { return x; }, 0),                                             \
            0)

template <class T> T **both(T *first) { return upload(std::vector<T *>{first, first + STRIDE}); }

static void blas() {
    cublasHandle_t h;
    OK(cublasCreate(&h));
    const float two = 2, minus = -1, zero = 0;
    const double two_d = 2, minus_d = -1;
    const __half two_h = 2.f, minus_h = -1.f;
    const auto F32 = CUDA_R_32F, F16 = CUDA_R_16F, B16 = CUDA_R_16BF;
    const auto ANY = CUBLAS_GEMM_DEFAULT;
    PRODUCT(float, float, 1, cublasSgemm(h, ta, tb, M, N, K, &two, a, LD, b, LD, &minus, c, LD));
    PRODUCT(double, double, 1,
            cublasDgemm(h, ta, tb, M, N, K, &two_d, a, LD, b, LD, &minus_d, c, LD));
    PRODUCT(__half, __half, 1,
            cublasHgemm(h, ta, tb, M, N, K, &two_h, a, LD, b, LD, &minus_h, c, LD));
    PRODUCT(__half, float, 1,
            cublasGemmEx(h, ta, tb, M, N, K, &two, a, F16, LD, b, F16, LD, &minus, c, F32, LD,
                         CUBLAS_COMPUTE_32F, ANY));
    PRODUCT(__nv_bfloat16, __nv_bfloat16, 1,
            cublasGemmEx(h, ta, tb, M, N, K, &two, a, B16, LD, b, B16, LD, &minus, c, B16, LD, F32,
                         ANY));
    PRODUCT(float, float, 2,
            cublasSgemmStridedBatched(h, ta, tb, M, N, K, &two, a, LD, STRIDE, b, LD, STRIDE,
                                      &minus, c, LD, STRIDE, 2));
    PRODUCT(float, float, 2,
            cublasSgemmBatched(h, ta, tb, M, N, K, &two, both(a), LD, both(b), LD, &minus, both(c),
                               LD, 2));
    PRODUCT(float, float, 2,
            cublasGemmStridedBatchedEx(h, ta, tb, M, N, K, &two, a, F32, LD, STRIDE, b, F32, LD,
                                       STRIDE, &minus, c, F32, LD, STRIDE, 2,
                                       CUBLAS_COMPUTE_32F_FAST_TF32, ANY));
    const float *scales = upload(std::vector<float>{2, -1});
    OK(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE));
    PRODUCT(float, float, 1,
            cublasSgemm(h, ta, tb, M, N, K, scales, a, LD, b, LD, scales + 1, c, LD));
    OK(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST));

    // With a beta of 0, C is not read.
    float *a = upload(ramp<float>(16)), *c = upload(std::vector<float>(16, NAN)), back[4] = {};
    OK(cublasSgemm(h, AS_IS, AS_IS, 2, 2, 2, &two, a, 2, a, 2, &zero, c, 2));
    EQ(fetch(c + 3), 22);
    OK(cublasSgemm(h, AS_IS, AS_IS, 2, 2, 0, &two, a, 2, a, 2, &minus, c, 2));
    EQ(fetch(c + 3), -22);
    OK(cublasSgemv(h, AS_IS, 2, 3, &two, a, 2, a, 2, &zero, c, 1));
    EQ(fetch(c + 1), 2 * (3 * 2 + 5 * 4));
    OK(cublasSgemv(h, TURNED, 2, 3, &two, a, 2, a, -1, &zero, c, -1));
    EQ(fetch(c), 2 * 4);
    OK(cublasGetVector(2, 4, a + 1, 3, back, 2));
    TRUE(back[0] == 1 && back[1] == 0 && back[2] == 4);
    OK(cublasSetMatrix(2, 2, 4, back, 2, c, 4));
    EQ(fetch(c + 4), 4);

    const auto INVALID = CUBLAS_STATUS_INVALID_VALUE;
    auto gemm = [&](cublasHandle_t handle, int op, int m, int lda, int ldc) {
        return cublasSgemm(handle, cublasOperation_t(op), AS_IS, m, 2, 3, &two, a, lda, a, 3, &zero,
                           c, ldc);
    };
    OK(gemm(h, AS_IS, 0, 2, 2));
    EQ(gemm(nullptr, AS_IS, 2, 2, 2), CUBLAS_STATUS_NOT_INITIALIZED);
    EQ(gemm(h, 7, 2, 3, 2), INVALID);
    EQ(gemm(h, AS_IS, -1, 2, 2), INVALID);
    EQ(gemm(h, AS_IS, 2, 1, 2), INVALID);
    EQ(gemm(h, TURNED, 2, 2, 2), INVALID);
    EQ(gemm(h, AS_IS, 2, 2, 1), INVALID);
    OK(cublasSgemv(h, AS_IS, 2, 2, &two, a, 2, a, 0, &zero, c, 1));  // Its manual refuses this.
    EQ(cublasSetVector(2, 4, back, 0, c, 1), INVALID);
    EQ(cublasGemmEx(h, AS_IS, AS_IS, 2, 2, 2, &two, a, F32, 2, a, F16, 2, &zero, c, F32, 2,
                    CUBLAS_COMPUTE_32F, ANY),
       CUBLAS_STATUS_NOT_SUPPORTED);
    cublasMath_t math;
    OK(cublasSetMathMode(h, CUBLAS_TF32_TENSOR_OP_MATH));
    OK(cublasGetMathMode(h, &math));
    EQ(math, CUBLAS_TF32_TENSOR_OP_MATH);
    OK(strcmp(cublasGetStatusName(INVALID), "CUBLAS_STATUS_INVALID_VALUE"));
    OK(cublasDestroy(h));
}

static double gelu(double x) {
    return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

static void blas_lt() {
    cublasLtHandle_t h;
    OK(cublasLtCreate(&h));
    float *bias = upload(ramp<float>(N)), *aux = upload(std::vector<float>(STRIDE, 0.5));
    auto with = [&](cublasLtEpilogue_t epilogue, bool with_bias = false) {
        return [=](cublasOperation_t ta, cublasOperation_t tb, float *a, float *b, float *c) {
            const float two = 2, minus = -1;
            const int64_t ld = LD;
            cublasLtMatmulDesc_t product;
            cublasLtMatrixLayout_t la, lb, lc;
            OK(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
            auto set = [&](cublasLtMatmulDescAttributes_t which, auto value) {
                OK(cublasLtMatmulDescSetAttribute(product, which, &value, sizeof value));
            };
            set(CUBLASLT_MATMUL_DESC_TRANSA, ta);
            set(CUBLASLT_MATMUL_DESC_TRANSB, tb);
            set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
            if (epilogue & CUBLASLT_EPILOGUE_BIAS || with_bias)
                set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
            if (epilogue == CUBLASLT_EPILOGUE_GELU_AUX_BIAS || epilogue == CUBLASLT_EPILOGUE_DGELU) {
                set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, aux);
                set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, ld);
            }
            EQ(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &ld, 8),
               CUBLAS_STATUS_INVALID_VALUE);
            OK(cublasLtMatrixLayoutCreate(&la, CUDA_R_32F, ta ? K : M, ta ? M : K, LD));
            OK(cublasLtMatrixLayoutCreate(&lb, CUDA_R_32F, tb ? N : K, tb ? K : N, LD));
            OK(cublasLtMatrixLayoutCreate(&lc, CUDA_R_32F, M, N, LD));
            return cublasLtMatmul(h, product, &two, a, la, b, lb, &minus, c, lc, c, lc, nullptr,
                                  nullptr, 0, 0);
        };
    };
    auto count = [&](cublasLtEpilogue_t epilogue, double (*finish)(double, int), double bound) {
        return wrong<float, float>(1, with(epilogue), finish, bound);
    };
    // The GPU's approximate tanh has a relative error of 2^-11.
    const double TANH = 0x1p-10;
    OK(count(CUBLASLT_EPILOGUE_DEFAULT, [](double x, int) { return x; }, 0));
    OK(count(CUBLASLT_EPILOGUE_BIAS, [](double x, int i) { return x + i; }, 0));
    OK(count(CUBLASLT_EPILOGUE_RELU_BIAS, [](double x, int i) { return fmax(x + i, 0); }, 0));
    auto slope = [](double x, int) { return x * (gelu(0.5001) - gelu(0.4999)) / 0.0002; };
    OK(count(CUBLASLT_EPILOGUE_DGELU, slope, TANH));
    OK(count(CUBLASLT_EPILOGUE_GELU_AUX_BIAS, [](double x, int i) { return gelu(x + i); }, TANH));
    const std::vector<float> ones(STRIDE, 1);
    float *a = upload(ones), *b = upload(ramp<float>(STRIDE)), *c = upload(ones);
    OK(with(CUBLASLT_EPILOGUE_GELU_AUX_BIAS)(AS_IS, AS_IS, a, a, c));
    EQ(fetch(aux + LD + 3), 2 * K - 1 + 3);
    OK(with(CUBLASLT_EPILOGUE_BGRADB, true)(AS_IS, TURNED, a, b, c));
    EQ(fetch(bias + N - 1), K * (N - 1) + LD * K * (K - 1) / 2);
    EQ(with(CUBLASLT_EPILOGUE_DEFAULT, true)(AS_IS, AS_IS, a, a, c), CUBLAS_STATUS_INVALID_VALUE);
    OK(cublasLtDestroy(h));
}
#endif

// After a kernel's fault, every call gives the same error.
static void stays(cudaError_t error) {
    void *p;
    EQ(cudaDeviceSynchronize(), error);
    EQ(cudaGetLastError(), error);
    EQ(cudaMalloc(&p, 4), error);
    EQ(cudaStreamSynchronize(0), error);
    LAUNCHED(error, nothing<<<1, 1>>>());
}

__global__ void trapping() { __trap(); }
__global__ void asserting(int value) { assert(value == 1); }

static void trap() { trapping<<<1, 1>>>(), stays(cudaErrorLaunchFailure); }
static void assertion() { asserting<<<1, 1>>>(0), stays(cudaErrorAssert); }
static void null_pointer() { add<<<1, 1>>>(nullptr, 1), stays(cudaErrorIllegalAddress); }

static void double_free() {
    int *buffer = upload(ramp<int>(4));
    OK(cudaFree(buffer));
    BAD(InvalidValue, cudaFree(buffer));
}

static void long_copy() {
    auto host = ramp<int>(8);
    BAD(InvalidValue, cudaMemcpy(upload(ramp<int>(4)), host.data(), 32, UP));
}

static void long_array_copy() {
    auto host = ramp<float>(16);
    BAD(InvalidValue, cudaMemcpy2DToArray(counting(4, 3, 0), 0, 0, host.data(), 16, 16, 4, UP));
}

#ifdef WITH_FINDINGS
// A GPU lets these faults pass, or nobody asks it about them.
static void square(const float *a, float beta, float *c) {
    cublasHandle_t h;
    const float one = 1;
    OK(cublasCreate(&h));
    OK(cublasSgemm(h, AS_IS, AS_IS, 2, 2, 2, &one, a, 2, a, 2, &beta, c, 2));
}

static float *unwritten() {
    float *buffer;
    OK(cudaMalloc(&buffer, 16));
    return buffer;
}

static void short_matrix() { square(upload(ramp<float>(3)), 0, unwritten()); }
static void unwritten_matrix() { square(upload(ramp<float>(4)), 1, unwritten()); }

static void unchecked_array_copy() {
    cudaMemcpy2DToArray(counting(4, 3, 0), 4, 0, ramp<float>(4).data(), 16, 16, 1, UP);
    puts("done");
}

static void freed_array() {
    const cudaResourceDesc plane = resource(counting(4, 3, 0));
    const cudaTextureDesc how{};
    cudaTextureObject_t texture;
    OK(cudaCreateTextureObject(&texture, &plane, &how, nullptr));
    OK(cudaFreeArray(plane.res.array.array));
    sample<<<1, 1>>>(unwritten(), texture, TWO, 0, 0, 0);
}
#endif

#define SCENE(name) {#name, name}
static const struct {
    const char *name;
    void (*play)();
} SCENES[] = {
    SCENE(devices), SCENE(errors), SCENE(memory), SCENE(copies), SCENE(symbols), SCENE(streams),
    SCENE(launches), SCENE(graphs), SCENE(arrays), SCENE(textures), SCENE(trap), SCENE(assertion),
    SCENE(null_pointer), SCENE(double_free), SCENE(long_copy), SCENE(long_array_copy), SCENE(hints),
#ifdef WITH_CUBLAS
    SCENE(blas), SCENE(blas_lt),
#endif
#ifdef WITH_FINDINGS
    SCENE(short_matrix), SCENE(unwritten_matrix), SCENE(unchecked_array_copy), SCENE(freed_array),
#endif
};

int main(int argc, char **argv) {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    int failed = argc > 1;
    for (const auto &scene : SCENES) {
        if (argc > 1 && strcmp(argv[1], scene.name)) continue;
        if (argc > 1 || fork() == 0) {
            scene.play();
            printf("%s: %d checks, %d failed\n", scene.name, checks, failures);
            return failures != 0;
        }
        int status;
        wait(&status);
        if (WIFSIGNALED(status)) printf("%s: ended by signal %d\n", scene.name, WTERMSIG(status));
        failed |= status != 0;
    }
    return failed;
}
