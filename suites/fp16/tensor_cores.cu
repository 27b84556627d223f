// out = a @ b on tensor cores, for ELEMENT (__half or __nv_bfloat16) with float sums.
// A block is one warp, and makes one tile of the result.

#include <mma.h>

using namespace nvcuda;

constexpr int TILE = 16;

// Beyond the matrix's edges the tile is zero.
__device__ void stage(ELEMENT *tile, const unsigned short *bits, int top, int left, int rows,
                      int columns)
{
    const ELEMENT *matrix = reinterpret_cast<const ELEMENT *>(bits);
    for (int i = threadIdx.x; i < TILE * TILE; i += warpSize) {
        int row = top + i / TILE;
        int column = left + i % TILE;
        tile[i] = row < rows && column < columns ? matrix[row * columns + column] : ELEMENT(0.0f);
    }
}

extern "C" __global__ void matmul(const unsigned short *a, const unsigned short *b, float *out,
                                  int rows, int depth, int columns)
{
    __shared__ __align__(32) ELEMENT a_tile[TILE * TILE];
    __shared__ __align__(32) ELEMENT b_tile[TILE * TILE];
    __shared__ __align__(32) float out_tile[TILE * TILE];
    wmma::fragment<wmma::matrix_a, TILE, TILE, TILE, ELEMENT, wmma::row_major> a_part;
    wmma::fragment<wmma::matrix_b, TILE, TILE, TILE, ELEMENT, wmma::row_major> b_part;
    wmma::fragment<wmma::accumulator, TILE, TILE, TILE, float> sums;
    int top = blockIdx.y * TILE;
    int left = blockIdx.x * TILE;

    wmma::fill_fragment(sums, 0.0f);
    for (int start = 0; start < depth; start += TILE) {
        stage(a_tile, a, top, start, rows, depth);
        stage(b_tile, b, start, left, depth, columns);
        __syncthreads();
        wmma::load_matrix_sync(a_part, a_tile, TILE);
        wmma::load_matrix_sync(b_part, b_tile, TILE);
        wmma::mma_sync(sums, a_part, b_part, sums);
        __syncthreads();
    }
    wmma::store_matrix_sync(out_tile, sums, TILE, wmma::mem_row_major);
    __syncthreads();

    for (int i = threadIdx.x; i < TILE * TILE; i += warpSize) {
        int row = top + i / TILE;
        int column = left + i % TILE;
        if (row < rows && column < columns)
            out[row * columns + column] = out_tile[i];
    }
}
