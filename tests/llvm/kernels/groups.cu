// Cooperative groups, from the toolkit's own headers. Each thread has a row of `out`.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;
#define KERNEL extern "C" __global__ void

template <class... T> __device__ void put(int *out, T... values) {
    out += cg::this_grid().thread_rank() * sizeof...(T);
    ((*out++ = values), ...);
}

template <class Group> __device__ void collectives(Group group, int *out, const int *in) {
    const int x = in[cg::this_grid().thread_rank()];
    const int sum = cg::reduce(group, x, cg::plus<int>());
    const int least = cg::reduce(group, float(x), cg::less<float>());
    const int bits = cg::reduce(group, x, [](int a, int b) { return a ^ b; });
    const int through = cg::inclusive_scan(group, x), before = cg::exclusive_scan(group, x);
    const int last = group.shfl(double(x), group.size() - 1);
    const bool any = group.any(x > 90), all = group.all(x > 10);
    put(out, group.thread_rank(), group.size(), sum, least, bits, through, before, last, any, all);
}

template <int size> __global__ void tile(int *out, const int *in) {
    __shared__ cg::block_tile_memory<128> scratch;
    collectives(cg::tiled_partition<size>(cg::this_thread_block(scratch)), out, in);
}
template __global__ void tile<4>(int *, const int *);
template __global__ void tile<32>(int *, const int *);
template __global__ void tile<64>(int *, const int *);

KERNEL labelled(int *out, const int *in) {
    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    collectives(cg::labeled_partition(warp, threadIdx.x % 3), out, in);
}

// Which lanes are coalesced is the device's choice, but each gets a place of its own.
KERNEL coalesced(int *out, int *count) {
    if (threadIdx.x % 3) return;
    const auto active = cg::coalesced_threads();
    const int first = active.thread_rank() ? 0 : atomicAdd(count, active.size());
    out[active.shfl(first, 0) + active.thread_rank()] = cg::this_grid().thread_rank();
}

__device__ int from_neighbour(cg::thread_group group, int *shared, int x) {
    shared[threadIdx.x] = x;
    group.sync();
    x = shared[threadIdx.x ^ (group.size() - 1)];
    group.sync();
    return x;
}

KERNEL exchanges(int *out, const int *in) {
    __shared__ int shared[128];
    const auto block = cg::this_thread_block();
    const auto eight = cg::tiled_partition<8>(block);
    const int x = in[cg::this_grid().thread_rank()];
    const int in_block = from_neighbour(block, shared, x);
    const int in_tile = from_neighbour(cg::tiled_partition(block, 16), shared, x);
    const int up = eight.shfl_up(x, 1), down = eight.shfl_down(x, 1), across = eight.shfl_xor(x, 5);
    const int odd = eight.ballot(x & 1), alike = eight.match_any(x & 1);
    const int peers = cg::binary_partition(eight, x & 1).size();
    put(out, in_block, in_tile, up, down, across, odd, alike, peers, eight.meta_group_rank());
}

template <bool waits> __global__ void copies(int *out, const int *in) {
    __shared__ alignas(16) int shared[128];
    const auto block = cg::this_thread_block();
    cg::memcpy_async(block, shared, in + 128 * blockIdx.x, sizeof shared);
    waits ? cg::wait(block) : block.sync();
    put(out, shared[127 - threadIdx.x]);  // Reads too early.
}
template __global__ void copies<true>(int *, const int *);
template __global__ void copies<false>(int *, const int *);

KERNEL tile_for_block(int *out, const int *) {
    __shared__ int shared[128];
    shared[threadIdx.x] = 1;
    cg::tiled_partition<32>(cg::this_thread_block()).sync();
    put(out, shared[threadIdx.x ^ 32]);  // Reads another tile's.
}

KERNEL absent_from_reduce(int *out, const int *) {
    const auto block = cg::this_thread_block();
    const auto warp = cg::tiled_partition<32>(block);
    if (threadIdx.x % 2) put(out, cg::reduce(warp, 1.f, cg::plus<float>()));  // Half a warp.
    block.sync();
}
