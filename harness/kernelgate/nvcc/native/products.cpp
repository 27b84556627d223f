// Sums are taken in double precision and rounded once, which is at least as exact as any of
// cuBLAS's compute types.
#include "products.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

using namespace kg;

namespace {

long size_of(cudaDataType type) {
    switch (type) {
        case CUDA_R_8I: return 1;
        case CUDA_R_16F:
        case CUDA_R_16BF: return 2;
        case CUDA_R_64F: return 8;
        default: return 4;
    }
}

double get(const Matrix &m, long i, long j) {
    const long at = i * m.down + j * m.across;
    switch (m.type) {
        case CUDA_R_8I: return ((const int8_t *)m.data)[at];
        case CUDA_R_32I: return ((const int32_t *)m.data)[at];
        case CUDA_R_16F: return __half2float(((const __half *)m.data)[at]);
        case CUDA_R_16BF: return __bfloat162float(((const __nv_bfloat16 *)m.data)[at]);
        case CUDA_R_64F: return ((const double *)m.data)[at];
        default: return ((const float *)m.data)[at];
    }
}

void set(const Matrix &m, long i, long j, double value) {
    const long at = i * m.down + j * m.across;
    switch (m.type) {
        case CUDA_R_32I: ((int32_t *)m.data)[at] = int64_t(value); break;
        case CUDA_R_16F: ((__half *)m.data)[at] = __double2half(value); break;
        case CUDA_R_16BF: ((__nv_bfloat16 *)m.data)[at] = __double2bfloat16(value); break;
        case CUDA_R_64F: ((double *)m.data)[at] = value; break;
        default: ((float *)m.data)[at] = value;
    }
}

// Checks one matrix of a batch as a kernel's accesses are checked, and gives it where the host
// can touch it. A GPU would give no status for a bad one, so that is a finding at once.
Matrix open(Matrix m, long batch, Use use, const char *name) {
    if (!m.rows || !m.columns) return m;
    const long size = size_of(m.type);
    const char *first = (const char *)m.data + batch * m.stride * size;
    if (m.listed) {
        const Matrix list = {m.data, CUDA_R_64F, 1, 1, 1, 1, 1};
        memcpy(&first, open(list, batch, Use::read, "the list of matrices").data, sizeof first);
    }
    // A vector may run backwards.
    const long down = (m.rows - 1) * m.down, across = (m.columns - 1) * m.across;
    const long before = -(std::min(down, 0L) + std::min(across, 0L)) * size;
    const long bytes = (std::abs(down) + std::abs(across) + 1) * size;
    char *reached;
    if (reach(first - before, bytes, Side::device, use, &reached))
        report(use == Use::read ? "out-of-bounds read" : "out-of-bounds write",
               "%s spans %ld bytes, which do not lie in one allocation of device memory", name,
               bytes);
    if (size_t(first) % size) report("misaligned address", "%s is not aligned to its type", name);

    const Matrix by = m.down == 1 ? m : m.transposed();
    const long run = by.down == 1 ? by.rows : 1;
    for (long j = 0; j < by.columns; j++) {
        for (long i = 0; i < by.rows; i += run) {
            const char *start = first + (i * by.down + j * by.across) * size;
            if (use == Use::read) require_written(start, run * size, name);
            if (use == Use::write) mark_written(start, run * size);
        }
    }
    m.data = reached + before;
    return m;
}

// A tile of sums stays in registers, and a block of A's rows in the cache.
constexpr long TILE_ROWS = 8, TILE_COLUMNS = 4, BLOCK_ROWS = 256;
using Tile = double[TILE_COLUMNS][TILE_ROWS];

// Lays out `count` rows column by column, with zeros past the matrix's end.
void pack(const Matrix &m, long first, long count, double *out) {
    for (long j = 0; j < m.columns; j++)
        for (long i = first; i < first + count; i++) *out++ = i < m.rows ? get(m, i, j) : 0;
}

#ifdef __x86_64__
[[gnu::target_clones("avx", "default")]]
#endif
[[gnu::optimize("O3")]] void sum_tile(const double *a, const double *b, long depth, Tile out) {
    typedef double Four __attribute__((vector_size(32), aligned(8), may_alias));
    Four sums[TILE_COLUMNS][2] = {};
    for (; depth--; a += TILE_ROWS, b += TILE_COLUMNS) {
        for (int j = 0; j < TILE_COLUMNS; j++) {
            sums[j][0] += *(const Four *)a * b[j];
            sums[j][1] += *(const Four *)(a + 4) * b[j];
        }
    }
    memcpy(out, sums, sizeof sums);
}

// Calls `finish(i, j, sum)` for each element of A B.
template <class Finish> void each_sum(const Matrix &a, const Matrix &b, Finish finish) {
    const long depth = a.columns;
    std::vector<double> rows(std::min(a.rows + TILE_ROWS, BLOCK_ROWS) * depth);
    std::vector<double> columns(TILE_COLUMNS * depth);
    for (long top = 0; top < a.rows; top += BLOCK_ROWS) {
        const long bottom = std::min(top + BLOCK_ROWS, a.rows);
        for (long i = top; i < bottom; i += TILE_ROWS)
            pack(a, i, TILE_ROWS, rows.data() + (i - top) * depth);
        for (long j = 0; j < b.columns; j += TILE_COLUMNS) {
            pack(b.transposed(), j, TILE_COLUMNS, columns.data());
            for (long i = top; i < bottom; i += TILE_ROWS) {
                Tile sums;
                sum_tile(rows.data() + (i - top) * depth, columns.data(), depth, sums);
                for (long x = 0; x < std::min(TILE_COLUMNS, b.columns - j); x++)
                    for (long y = 0; y < std::min(TILE_ROWS, bottom - i); y++)
                        finish(i + y, j + x, sums[x][y]);
            }
        }
    }
}

// cuBLASLt's GELU is the approximation by tanh.
constexpr double ROOT = 0.7978845608028654, CUBIC = 0.044715;
double gelu_tanh(double x) { return std::tanh(ROOT * (x + CUBIC * x * x * x)); }
double gelu(double x) { return x / 2 * (1 + gelu_tanh(x)); }
double gelu_slope(double x) {
    const double t = gelu_tanh(x);
    return (1 + t) / 2 + x / 2 * (1 - t * t) * ROOT * (1 + 3 * CUBIC * x * x);
}

void sum_rows(const Matrix &m, const Matrix &sums) {
    for (long i = 0; i < m.rows; i++) {
        double sum = 0;
        for (long j = 0; j < m.columns; j++) sum += get(m, i, j);
        set(sums, i, 0, sum);
    }
}

void multiply_one(Product p, long batch, double alpha, double beta) {
    const int e = p.epilogue;
    const bool of_a = e == CUBLASLT_EPILOGUE_BGRADA, of_b = e == CUBLASLT_EPILOGUE_BGRADB;
    // As in BLAS, what is scaled by 0 is not read.
    if (alpha == 0 && !of_a && !of_b) p.a.columns = p.b.rows = 0;
    p.a = open(p.a, batch, Use::read, "matrix A");
    p.b = open(p.b, batch, Use::read, "matrix B");
    if (beta != 0) p.c = open(p.c, batch, Use::read, "matrix C");
    if (e & BIAS || e & GRADIENT_OF_D || of_a || of_b)
        p.bias = open(p.bias, batch, e & BIAS ? Use::read : Use::write, "the bias");
    if (e & AUX) p.aux = open(p.aux, batch, e & DGELU ? Use::read : Use::write, "GELU's input");
    p.d = open(p.d, batch, Use::write, "the result");
    each_sum(p.a, p.b, [&](long i, long j, double sum) {
        double x = alpha * sum;
        if (beta != 0) x += beta * get(p.c, i, j);
        if (e & BIAS) x += get(p.bias, i, 0);
        if (e & RELU) x = std::max(x, 0.0);
        if (e & GELU && e & AUX) set(p.aux, i, j, x);
        if (e & GELU) x = gelu(x);
        if (e & DGELU) x *= gelu_slope(get(p.aux, i, j));
        set(p.d, i, j, x);
    });
    if (e & GRADIENT_OF_D) sum_rows(p.d, p.bias);
    if (of_a || of_b) sum_rows(of_a ? p.a : p.b.transposed(), p.bias);
}

}  // namespace

cudaDataType kg::scale_type(cublasComputeType_t compute) {
    switch (compute) {
        case CUBLAS_COMPUTE_16F:
        case CUBLAS_COMPUTE_16F_PEDANTIC: return CUDA_R_16F;
        case CUBLAS_COMPUTE_64F:
        case CUBLAS_COMPUTE_64F_PEDANTIC: return CUDA_R_64F;
        case CUBLAS_COMPUTE_32I:
        case CUBLAS_COMPUTE_32I_PEDANTIC: return CUDA_R_32I;
        default: return CUDA_R_32F;
    }
}

bool kg::supported(const Product &p) {
    const cudaDataType in = p.a.type, out = p.d.type, scale = scale_type(p.compute);
    // ReLU's masks of bits are missing.
    if (p.epilogue & AUX && !(p.epilogue & (GELU | DGELU))) return false;
    if (p.b.type != in || p.c.type != out || p.scale_type != scale) return false;
    if (scale == CUDA_R_32I) return in == CUDA_R_8I && out == CUDA_R_32I;
    if (in == scale && out == scale) return true;
    if (p.compute != CUBLAS_COMPUTE_32F && p.compute != CUBLAS_COMPUTE_32F_PEDANTIC) return false;
    if (in == CUDA_R_8I) return out == CUDA_R_32F;
    return (in == CUDA_R_16F || in == CUDA_R_16BF) && (out == in || out == CUDA_R_32F);
}

cublasStatus_t kg::multiply(const Product &p, cudaStream_t stream) {
    if (!supported(p)) return CUBLAS_STATUS_NOT_SUPPORTED;
    if (!p.d.rows || !p.d.columns || !p.batches) return CUBLAS_STATUS_SUCCESS;
    if (!p.alpha || !p.beta) return CUBLAS_STATUS_INVALID_VALUE;
    const auto scale = [p](const void *pointer, const char *name) {
        const Matrix one = {pointer, p.scale_type, 1, 1, 1, 1};
        return get(p.scales_on_device ? open(one, 0, Use::read, name) : one, 0, 0);
    };
    // Scales on the host are read by the call, and those on the device by the work.
    const bool later = p.scales_on_device;
    const double alpha = later ? 0 : scale(p.alpha, "alpha"),
                 beta = later ? 0 : scale(p.beta, "beta");
    const Work work = [=] {
        for (long batch = 0; batch < p.batches; batch++)
            multiply_one(p, batch, later ? scale(p.alpha, "alpha") : alpha,
                         later ? scale(p.beta, "beta") : beta);
        return cudaSuccess;
    };
    const Lock lock;
    const bool failed = sticky_error() || submit(stream, cudaGraphNodeTypeKernel, work);
    return failed ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}
