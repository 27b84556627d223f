// As checks.cl, for what CUDA adds. Each also has 256 bytes of dynamic shared memory.
#ifdef BUG
#define EITHER(right, wrong) wrong
#else
#define EITHER(right, wrong) right
#endif
#define KERNEL(name) __global__ void name(int *x, int *y)
#define T threadIdx.x
#define I (blockIdx.x * 64 + threadIdx.x)

KERNEL(leader) {
    __shared__ int offset;
    if (T == 0) offset = x[blockIdx.x];  // leader
    EITHER(__syncthreads(), );
    y[I] = offset;  // leader
}

KERNEL(volatile_warp) {
    __shared__ volatile int tile[64];
    tile[T] = x[I];  // volatile_warp
    EITHER(__syncwarp(), );
    y[I] = tile[T ^ 1];  // volatile_warp
}

KERNEL(other_warp) {
    __shared__ int tile[64];
    tile[T] = x[I];  // other_warp
    __syncwarp();
    y[I] = tile[T ^ EITHER(16, 32)];  // other_warp
}

KERNEL(outside_the_mask) {
    __shared__ int tile[64];
    tile[T] = x[I];  // outside_the_mask
    __syncwarp(T & 16 ? 0xffff0000 : 0xffff);
    y[I] = tile[T ^ EITHER(8, 16)];  // outside_the_mask
}

KERNEL(shuffle_publishes_nothing) {
    __shared__ int tile[64];
    tile[T] = x[I];  // shuffle_publishes_nothing
    EITHER(__syncwarp(), __shfl_sync(~0u, 1, 0));
    int sum = tile[T & 32];  // shuffle_publishes_nothing
    sum += __shfl_xor_sync(~0u, sum, 1);
    if (T % 32 == 0) tile[T] = sum;
}

__device__ unsigned retired;

KERNEL(last_block) {
    __shared__ bool last;
    y[I] = x[I];  // last_block
    EITHER(__threadfence(), __threadfence_block());
    __syncthreads();
    if (T == 0) last = atomicInc(&retired, 99) == 3;
    __syncthreads();
    if (!last) return;
    x[I] = y[T] + y[T + 64];  // last_block
    if (T == 0) retired = 0;
}

KERNEL(fence_too_late) {
    if (T) return;
    y[blockIdx.x] = 1;  // fence_too_late
    EITHER(__threadfence(), );
    bool last = atomicAdd(x, 1) == 3;
    __threadfence();
    if (last) x[1] = y[2];  // fence_too_late
}

KERNEL(look_back) {
    volatile int *ready = x, *sums = y;
    if (T) return;
    int before = 0;
    if (blockIdx.x) {
        while (ready[64 * blockIdx.x - 64] != -1) {}
        before = sums[blockIdx.x - 1];  // look_back
    }
    sums[blockIdx.x] = before + 1;  // look_back
    EITHER(__threadfence(), );
    ready[64 * blockIdx.x] = -1;
}

KERNEL(lock) {
    while (atomicCAS(x, 0, 1)) {}
    x[1] += T;  // lock
    EITHER(__threadfence(), );
    atomicExch(x, 0);
}

KERNEL(swap_loop) {
    int old = *x, assumed;
    do {
        assumed = old;
        old = EITHER(atomicCAS(x, assumed, assumed + 3), (*x = assumed + 3, assumed));  // swap_loop
    } while (old != assumed);
}

KERNEL(block_scope) {
    atomicAdd_block(x + EITHER(blockIdx.x, 0), 1);  // block_scope
}

KERNEL(past_dynamic) {
    extern __shared__ int dynamic[];
    dynamic[T + EITHER(0, 1)] = x[I];  // past_dynamic
}

KERNEL(past_static) {
    __shared__ int bins[36];
    for (int i = T; i < EITHER(36, 64); i += 64) bins[i] = 0;  // past_static
}

__constant__ int weights[3] = {1, 2, 1};

KERNEL(past_a_constant) {
    y[I] = weights[T % EITHER(3, 4)];  // past_a_constant
}

KERNEL(row_of_float4) {
    float4 v = *(const float4 *)(x + blockIdx.x * EITHER(8, 6));  // row_of_float4
    y[I] = v.x + v.y + v.z + v.w;
}

KERNEL(atomic_on_nothing) {
    EITHER(y[I] = 0, );
    atomicAdd(y + I, 1);  // atomic_on_nothing
}

KERNEL(written_by_libm) {
    __shared__ float sines[64], cosines[64];
    sincosf(T, sines + T, cosines + EITHER(T, T / 2));
    __syncthreads();
    y[I] = sines[T] + cosines[T];
}

KERNEL(lockstep_loop) {
    __shared__ volatile int tile[64];
    tile[T] = x[I];
    __syncthreads();
    if (T >= 32) return;
    for (int step = 32; step; step /= 2) {
        int other = tile[T + step];  // lockstep_loop
        EITHER(__syncwarp(), );
        tile[T] += other;  // lockstep_loop
        EITHER(__syncwarp(), );
    }
}

// The sum and its flag share a word, so they need no fence.
KERNEL(warp_looks_back) {
    volatile int *sums = x;
    if (T >= 32) return;
    int earlier = blockIdx.x - 1 - T, sum;
    do {
        sum = earlier < 0 ? -1 : sums[earlier];  // warp_looks_back
    } while (EITHER(__any_sync(~0u, sum >= 0), false));
    if (T == 0) sums[blockIdx.x] = sum - 1;  // warp_looks_back
}

KERNEL(thread_looks_back) {
    volatile int *sums = x;
    if (T) return;
    int total = -1;
    for (int earlier = blockIdx.x - 1; earlier >= 0;) {
        int sum = sums[earlier];  // thread_looks_back
        EITHER(if (sum >= 0) continue, );
        total += sum;
        EITHER(if (sum & 1) break, );
        --earlier;
    }
    sums[blockIdx.x] = total;  // thread_looks_back
}

struct Pair {
    int first, second;
    __device__ Pair() {}
};

KERNEL(with_a_constructor) {
    __shared__ Pair pairs[64];
    pairs[T].first = 1;
    __syncthreads();
    y[I] = pairs[T].EITHER(first, second);  // with_a_constructor
}

__device__ const unsigned &least(const unsigned &a, const unsigned &b) { return a < b ? a : b; }

KERNEL(index_by_reference) {
    y[EITHER(I, 256)] = least(threadIdx.x, gridDim.x);  // index_by_reference
}

KERNEL(read_before_its_guard) {
    int next = x[I + EITHER(0, 1)];  // read_before_its_guard
    if (I < 255) y[I] = next;
}

__device__ int partly_set[64] = {1, 2};

KERNEL(past_a_partly_set_array) {
    y[I] = partly_set[T + EITHER(0, 2)];  // past_a_partly_set_array
}

KERNEL(padded_row) {
    __shared__ float tile[64][EITHER(8, 5)];
    *reinterpret_cast<float4 *>(&tile[T][0]) = make_float4(1, 2, 3, x[I]);  // padded_row
}

KERNEL(doubles_after_an_int) {
    extern __shared__ char bytes[];
    if (T < 8) ((double *)(bytes + EITHER(8, 4)))[T] = 1;  // doubles_after_an_int
}

KERNEL(cast_to_a_reference) {
    int own[8] = {};
    (int4 &)own[x[1]] = reinterpret_cast<const int4 &>(x[EITHER(4, 2) * T]);  // cast_to_a_reference
    y[I] = own[T % 8];
}

KERNEL(member_of_a_wide_struct) {
    struct __align__(32) Wide { int first; };
    extern __shared__ char bytes[];
    if (T == 0) ((Wide *)(bytes + EITHER(16, 18)))->first = 1;  // member_of_a_wide_struct
}

__device__ __noinline__ void wait() { __syncthreads(); }

KERNEL(two_routes) {
    if (EITHER(blockIdx.x, T) < 2)
        wait();  // two_routes
    else
        wait();  // two_routes
}
