// Built-in functions that work on memory, or that tell where and when a thread runs.
#define KERNEL extern "C" __global__ void
#define EVICT_NORMAL 0x10f0000000000000

KERNEL cache_hints(int *out, const int *in) {
    const int i = threadIdx.x;
    __stwb(out + 8 * i, __ldca((const int *)__nv_associate_access_property(in, EVICT_NORMAL) + i));
    __stcg(out + 8 * i + 1, __ldcg(in + i) + 1.0);
    __stcs((int2 *)out + 4 * i + 1, make_int2(__ldcs(in + i) + 2, __ldlu(in + i) + 3));
    const int x = __ldcv((const int *)__builtin_assume_aligned(in, 16) + i);
    __stwt((int4 *)out + 2 * i + 1, make_int4(x + 4, x + 5, x + 6, x + 7));
}

KERNEL store_past_the_end(int *out) { __stcs(out + threadIdx.x + 1, 0); }

KERNEL wait_for_the_clock(int *out) {
    const long long start = clock64();
    while (clock64() - start < 100000) {}
    const clock_t first = clock();
    __prof_trigger(0);
    out[0] = clock64() - start >= 100000;
    out[1] = unsigned(clock() - first) > 0;
}

KERNEL vector_sums(float *out) {
    const float i = threadIdx.x;
    atomicAdd((float4 *)out, make_float4(1, 2, 3, i));
    atomicAdd_system((float2 *)(out + 4), make_float2(4, -i));
    atomicAdd_block((float2 *)(out + 6) + blockIdx.x, make_float2(5, 6));
}

struct alignas(16) Counts {
    unsigned long long threads, sum;
};

KERNEL wide_swaps(Counts *out) {
    for (Counts guess = {0, 0};;) {
        const Counts old = atomicCAS(out, guess, {guess.threads + 1, guess.sum + threadIdx.x});
        if (old.threads == guess.threads && old.sum == guess.sum) break;
        guess = old;
    }
    if (threadIdx.x == 0 && blockIdx.x == 0) {
        atomicExch(out + 1, {7, 8});
        out[2] = atomicExch(out + 1, {9, 10});
    }
}

#define RELAXED __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE

KERNEL ordered_arithmetic(int *out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    __nv_atomic_add(out, i, RELAXED);
    __nv_atomic_sub(out + 1, i, RELAXED);
    __nv_atomic_min(out + 2, -i, RELAXED);
    __nv_atomic_max(out + 3, i, RELAXED);
    __nv_atomic_or(out + 4, i, RELAXED);
    __nv_atomic_xor(out + 5, i + 1, RELAXED);
    if (i) return;
    int *own = out + 6, *old = out + 7, value = 6, expected = 0;
    __nv_atomic_store_n(own, 29, RELAXED);
    __nv_atomic_and(own, 15, RELAXED);
    *old++ = __nv_atomic_fetch_and(own, 7, RELAXED);
    *old++ = __nv_atomic_fetch_add(own, 4, RELAXED);
    *old++ = __nv_atomic_fetch_sub(own, 1, RELAXED);
    *old++ = __nv_atomic_fetch_or(own, 3, RELAXED);
    *old++ = __nv_atomic_fetch_xor(own, 1, RELAXED);
    *old++ = __nv_atomic_fetch_min(own, 2, RELAXED);
    *old++ = __nv_atomic_fetch_max(own, 4, RELAXED);
    *old++ = __nv_atomic_exchange_n(own, 3, RELAXED);
    __nv_atomic_exchange(own, &value, old++, RELAXED);
    *old++ = __nv_atomic_compare_exchange_n(own, &expected, 1, false, __NV_ATOMIC_RELAXED, RELAXED);
    value = 20;
    *old++ = __nv_atomic_compare_exchange(own, &expected, &value, false, __NV_ATOMIC_RELAXED, RELAXED);
    __nv_atomic_load(own, old++, RELAXED);
    __nv_atomic_store(own, &expected, RELAXED);
}

// Block 0 hands a value to block 1.
#define HANDOVER(name, fence, release, acquire, scope)                                      \
    KERNEL name(int *out) {                                                                 \
        if (blockIdx.x == 0) {                                                              \
            out[0] = 42;                                                                    \
            fence;                                                                          \
            __nv_atomic_store_n(out + 1, 1, __NV_ATOMIC_##release, __NV_THREAD_SCOPE_##scope); \
        } else {                                                                            \
            while (!__nv_atomic_load_n(out + 1, __NV_ATOMIC_##acquire, __NV_THREAD_SCOPE_##scope)) {} \
            fence;                                                                          \
            out[2] = out[0];                                                                \
        }                                                                                   \
    }
HANDOVER(released, , RELEASE, ACQUIRE, DEVICE)
HANDOVER(fenced, __nv_atomic_thread_fence(__NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_DEVICE), RELAXED, RELAXED, DEVICE)
HANDOVER(relaxed, , RELAXED, RELAXED, DEVICE)
HANDOVER(released_to_the_block, , RELEASE, ACQUIRE, BLOCK)

// Warps 0 and 1 meet at one barrier, and warps 2 and 3 at another.
KERNEL named_barriers(int *out) {
    __shared__ int tile[128];
    const int i = threadIdx.x;
    tile[i] = i;
    __barrier_sync_count(1 + i / 64, 64);
    out[2 * i] = tile[i ^ 32];
    __barrier_sync(0);
    out[2 * i + 1] = tile[i ^ 64];
}

KERNEL lone_cluster(int *out) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x;
    __threadfence_cluster();
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
    const int *mapped = (const int *)__cluster_map_shared_rank(tile, 0);
    const unsigned found[] = {
        unsigned(mapped[63 - threadIdx.x]), __clusterIdx().x, __clusterGridDimInClusters().x,
        __clusterDim().x, __clusterSizeInBlocks(), __clusterDimIsSpecified(),
        __clusterRelativeBlockIdx().x, __clusterRelativeBlockRank(), __cluster_query_shared_rank(tile),
    };
    for (int k = 0; k < 9; ++k) out[9 * (blockIdx.x * 64 + threadIdx.x) + k] = found[k];
    __cluster_barrier_arrive_relaxed();
    __cluster_barrier_wait();
}

KERNEL breakpoint(int *) { __brkpt(); }
