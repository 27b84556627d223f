// The standard library, libcu++ and CUB in device code. It follows groups.cu in one build.
#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <type_traits>

#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/std/array>
#include <cuda/std/bit>
#include <cuda/std/cmath>
#include <cuda/std/complex>
#include <cuda/std/tuple>

// nvcc gives host code these.
double on_host(float x) { return rsqrtf(x) + erfinv(x) + sinpif(x) + normcdf(0.5) + max(1, 2); }

KERNEL standard(int *out, const int *in) {
    const int x = in[threadIdx.x];
    const std::array<int, 3> three = {x, 2 * x, 3 * x};
    int sum = 0;
    for (int each : {x, 1, 2}) sum += each;
    put(out, std::sqrt(float(x * x)), std::lround(std::pow(x, 2)), std::abs(-x), std::floor(x / 2.f),
        std::lround(std::exp(std::log(x + 1.f))), std::fmax(x, 50.f), std::min(x, 50),
        std::max({x, 20, 30}), std::clamp(x, 20, 30), three[x % 3], sum,
        std::isinf(std::numeric_limits<float>::infinity() + x), std::is_signed_v<decltype(x)>);
}

KERNEL libcudacxx(int *out, const int *in) {
    namespace lib = cuda::std;
    const int x = in[threadIdx.x];
    const lib::array<int, 3> three = {x, 2 * x, 3 * x};
    const auto [first, second] = lib::make_tuple(x, x + 0.5f);
    const auto square = lib::complex<float>(x, 1) * lib::complex<float>(x, 1);
    put(out, lib::sqrt(float(x * x)), three[x % 3], first + 2 * second, square.real(), square.imag(),
        lib::popcount(unsigned(x)), lib::isnan(lib::numeric_limits<double>::quiet_NaN() + x));
}

KERNEL atomics(int *out, const int *in) {
    __shared__ int most;
    if (threadIdx.x == 0) most = 0;
    __syncthreads();
    cuda::atomic_ref<int, cuda::thread_scope_block>(most).fetch_max(in[threadIdx.x]);
    cuda::atomic_ref<int, cuda::thread_scope_device>(out[0]).fetch_add(in[threadIdx.x]);
    __syncthreads();
    if (threadIdx.x == 0) out[1 + blockIdx.x] = most;
}

// The first thread of each block adds to `out[1]`, under the lock in `out[0]`.
template <bool ordered> __global__ void locked(int *out, const int *) {
    if (threadIdx.x) return;
    cuda::atomic_ref<int, cuda::thread_scope_device> lock(out[0]);
    while (lock.exchange(1, ordered ? cuda::memory_order_acquire : cuda::memory_order_relaxed)) {}
    out[1] += 1;  // Under the lock.
    lock.store(0, ordered ? cuda::memory_order_release : cuda::memory_order_relaxed);
}
template __global__ void locked<true>(int *, const int *);
template __global__ void locked<false>(int *, const int *);

template <bool waits> __global__ void barriers(int *out, const int *in) {
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int written[128], copied[128];
    const int i = threadIdx.x;
    if (i == 0) init(&barrier, blockDim.x);
    __syncthreads();
    written[i] = in[i];
    cuda::memcpy_async(copied + i, in + i, sizeof(int), barrier);
    auto token = barrier.arrive();
    if (waits) barrier.wait(cuda::std::move(token));
    put(out, written[127 - i], copied[127 - i]);  // After the barrier.
}
template __global__ void barriers<true>(int *, const int *);
template __global__ void barriers<false>(int *, const int *);

template <bool waits> __global__ void pipelined(int *out, const int *in) {
    __shared__ int stages[2][128];
    const int i = threadIdx.x;
    auto pipeline = cuda::make_pipeline();
    for (int stage = 0; stage < 2; ++stage) {
        pipeline.producer_acquire();
        cuda::memcpy_async(&stages[stage][i], in + 128 * stage + i, sizeof(int), pipeline);
        pipeline.producer_commit();
    }
    for (int stage = 0; stage < 2; ++stage) {
        if (waits || stage == 0) pipeline.consumer_wait();
        out[128 * stage + i] = stages[stage][i];  // From the stage.
        pipeline.consumer_release();
    }
}
template __global__ void pipelined<true>(int *, const int *);
template __global__ void pipelined<false>(int *, const int *);

// The whole block copies, so any thread may read any part.
KERNEL pipelined_by_the_block(int *out, const int *in) {
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 1> state;
    __shared__ int stage[128];
    const auto block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int first = 0; first < 256; first += 128) {
        pipeline.producer_acquire();
        cuda::memcpy_async(block, stage, in + first, sizeof stage, pipeline);
        pipeline.producer_commit();
        pipeline.consumer_wait();
        out[first + threadIdx.x] = stage[127 - threadIdx.x];
        pipeline.consumer_release();
    }
}

// Only the first thread of a warp, or of the block, has a reduction's result.
template <bool synchronised> __global__ void primitives(int *out, const int *in) {
    using Reduce = cub::BlockReduce<float, 128>;
    using Scan = cub::BlockScan<int, 128>;
    __shared__ cub::WarpReduce<int>::TempStorage warp_reduce[4];
    __shared__ cub::WarpScan<int>::TempStorage warp_scan[4];
    __shared__ Reduce::TempStorage reduce;
    __shared__ Scan::TempStorage scan;
    const int i = threadIdx.x, x = in[i];
    int through, before;
    const int warp_sum = cub::WarpReduce<int>(warp_reduce[i / 32]).Sum(x);
    cub::WarpScan<int>(warp_scan[i / 32]).InclusiveSum(x, through);
    Scan(scan).ExclusiveSum(x, before);
    const float sum = Reduce(reduce).Sum(x);
    if (synchronised) __syncthreads();
    const float most = Reduce(reduce).Reduce(x, [](float a, float b) { return max(a, b); });  // Reuses.
    put(out, i % 32 ? 0 : warp_sum, through, before, i ? 0 : sum, i ? 0 : most);
}
template __global__ void primitives<true>(int *, const int *);
template __global__ void primitives<false>(int *, const int *);

KERNEL sorts(int *out, const int *in) {
    using Load = cub::BlockLoad<int, 128, 2, cub::BLOCK_LOAD_TRANSPOSE>;
    using Sort = cub::BlockRadixSort<int, 128, 2>;
    using Store = cub::BlockStore<int, 128, 2, cub::BLOCK_STORE_WARP_TRANSPOSE>;
    __shared__ union {
        Load::TempStorage load;
        Sort::TempStorage sort;
        Store::TempStorage store;
    } storage;
    int keys[2];
    Load(storage.load).Load(in, keys);
    __syncthreads();
    Sort(storage.sort).Sort(keys);
    __syncthreads();
    Store(storage.store).Store(out, keys);
}

KERNEL merges(int *out, const int *in) {
    using Sort = cub::BlockMergeSort<int, 128, 2>;
    __shared__ Sort::TempStorage storage;
    int keys[] = {in[threadIdx.x], in[128 + threadIdx.x]};
    Sort(storage).Sort(keys, [](int a, int b) { return a < b; });
    put(out, keys[0], keys[1]);
}
