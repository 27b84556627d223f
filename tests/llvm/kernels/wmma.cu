#include <mma.h>

using namespace nvcuda::wmma;

// Rows are padded, so that ldm matters. `held` gets each lane's elements of a, of b and of the sum.
template <int M, int N, int K, class Factor, class Stored, class Sum, class OfA, class OfB>
__device__ void product(Sum *d, double *held, Stored *a, Stored *b, Sum *c, layout_t of_sums) {
    fragment<matrix_a, M, N, K, Factor, OfA> left;
    fragment<matrix_b, M, N, K, Factor, OfB> right;
    fragment<accumulator, M, N, K, Sum> sums;
    load_matrix_sync(left, a, 64);
    load_matrix_sync(right, b, 64);
    load_matrix_sync(sums, c, 64, of_sums);
    mma_sync(sums, left, right, sums);
    store_matrix_sync(d, sums, 64, of_sums);
    held += threadIdx.x * 3 * 16;
    for (int i = 0; i < left.num_elements; ++i) held[i] = float(left.x[i]);
    for (int i = 0; i < right.num_elements; ++i) held[16 + i] = float(right.x[i]);
    for (int i = 0; i < sums.num_elements; ++i) held[32 + i] = float(sums.x[i]);
}

#define PRODUCT(name, m, n, k, Factor, Stored, Sum, a_by, b_by, c_by)                       \
    extern "C" __global__ void name(void *d, double *held, void *a, void *b, void *c) {     \
        product<m, n, k, Factor, Stored, Sum, a_by##_major, b_by##_major>(                  \
            (Sum *)d, held, (Stored *)a, (Stored *)b, (Sum *)c, mem_##c_by##_major);        \
    }
PRODUCT(half_16, 16, 16, 16, half, half, float, row, col, row)
PRODUCT(half_sums, 16, 16, 16, half, half, half, col, row, col)
PRODUCT(half_32, 32, 8, 16, half, half, float, row, row, col)
PRODUCT(half_8, 8, 32, 16, half, half, float, col, col, row)
PRODUCT(bf16_16, 16, 16, 16, __nv_bfloat16, __nv_bfloat16, float, row, row, row)
PRODUCT(bf16_8, 8, 32, 16, __nv_bfloat16, __nv_bfloat16, float, row, col, col)
PRODUCT(tf32_16, 16, 16, 8, precision::tf32, float, float, row, col, row)
PRODUCT(int8_16, 16, 16, 16, signed char, signed char, int, row, col, row)
PRODUCT(int8_32, 32, 8, 16, signed char, signed char, int, row, col, row)
PRODUCT(int8_8, 8, 32, 16, signed char, signed char, int, row, col, row)
PRODUCT(double_8, 8, 8, 4, double, double, double, row, col, row)

extern "C" __global__ void misuse(float *out, int offset, int ldm, int lanes, int waits) {
    __shared__ __align__(32) float tile[16 * 20];
    for (int i = threadIdx.x; i < 16 * 20; i += 32) tile[i] = i;
    if (waits) __syncwarp();
    if (threadIdx.x >= lanes) return;
    fragment<accumulator, 16, 16, 16, float> sums;
    load_matrix_sync(sums, tile + offset, ldm, mem_row_major);
    store_matrix_sync(out, sums, 16, mem_row_major);
}
