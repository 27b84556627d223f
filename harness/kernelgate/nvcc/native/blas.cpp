// cuBLAS's handles, copies and matrix products.
#include <algorithm>

#include "products.hpp"

using namespace kg;

struct cublasContext {
    cudaStream_t stream = nullptr;
    cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
    cublasMath_t math = CUBLAS_DEFAULT_MATH;
    bool destroyed = false;
};

namespace {

constexpr cublasStatus_t SUCCESS = CUBLAS_STATUS_SUCCESS, INVALID = CUBLAS_STATUS_INVALID_VALUE,
                         NO_HANDLE = CUBLAS_STATUS_NOT_INITIALIZED;

bool exists(cublasHandle_t handle) {
    const Lock lock;
    if (handle && handle->destroyed) report("use after free", "the cuBLAS handle was destroyed");
    return handle;
}

template <class T>
cublasStatus_t set(cublasHandle_t h, T cublasContext::*key, T value, bool valid) {
    if (!exists(h)) return NO_HANDLE;
    if (!valid) return INVALID;
    h->*key = value;
    return SUCCESS;
}

template <class T> cublasStatus_t get(cublasHandle_t h, T cublasContext::*key, T *value) {
    if (!exists(h)) return NO_HANDLE;
    if (!value) return INVALID;
    *value = h->*key;
    return SUCCESS;
}

cublasStatus_t copy_matrix(long rows, long columns, long size, const void *from, long from_ld,
                           void *to, long to_ld, cudaMemcpyKind kind) {
    if (rows < 0 || columns < 0 || size <= 0 || from_ld <= 0 || to_ld <= 0) return INVALID;
    const cudaError_t error =
        cudaMemcpy2D(to, to_ld * size, from, from_ld * size, rows * size, columns, kind);
    return error ? CUBLAS_STATUS_MAPPING_ERROR : SUCCESS;
}

// A matrix as a call gives it, in column-major order.
struct Given {
    const void *data;
    cudaDataType type;
    long ld, stride = 0;
    bool listed = false;

    // The matrix, if `op` of it has this shape.
    bool as(Matrix &out, cublasOperation_t op, long rows, long columns) const {
        if (op != CUBLAS_OP_N) std::swap(rows, columns);
        out = {data, type, rows, columns, 1, ld, stride, listed};
        if (op != CUBLAS_OP_N) out = out.transposed();
        return unsigned(op) <= CUBLAS_OP_C && rows >= 0 && columns >= 0 && ld >= std::max(rows, 1L);
    }
};

Given listed(const void *list, cudaDataType type, long ld) { return {list, type, ld, 0, true}; }

cublasStatus_t run(cublasHandle_t h, Product p) {
    p.d = p.c;
    p.scale_type = scale_type(p.compute);
    p.scales_on_device = h->pointer_mode == CUBLAS_POINTER_MODE_DEVICE;
    return multiply(p, h->stream);
}

cublasStatus_t gemm(cublasHandle_t h, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n,
                    int k, const void *alpha, Given a, Given b, const void *beta, Given c,
                    int batches, cublasComputeType_t compute) {
    if (!exists(h)) return NO_HANDLE;
    Product p = {{}, {}, {}, {}, compute, alpha, beta};
    p.batches = batches;
    const bool valid =
        a.as(p.a, op_a, m, k) && b.as(p.b, op_b, k, n) && c.as(p.c, CUBLAS_OP_N, m, n);
    return valid && batches >= 0 ? run(h, p) : INVALID;
}

// With a negative step, a vector starts at its far end.
template <class T> Matrix column(const T *data, cudaDataType type, long count, long step) {
    return {step < 0 ? data - (count - 1) * step : data, type, count, 1, step, 0};
}

template <class T>
cublasStatus_t gemv(cublasHandle_t h, cublasOperation_t op, int m, int n, const T *alpha, Given a,
                    const T *x, int x_step, const T *beta, T *y, int y_step,
                    cublasComputeType_t compute) {
    if (!exists(h)) return NO_HANDLE;
    if (op != CUBLAS_OP_N) std::swap(m, n);
    Product p = {{}, column(x, a.type, n, x_step), column(y, a.type, m, y_step), {}, compute, alpha,
                 beta};
    if (!a.as(p.a, op, m, n) || !y_step) return INVALID;
    return n ? run(h, p) : SUCCESS;
}

cublasComputeType_t compute_type(cublasComputeType_t type) { return type; }
cublasComputeType_t compute_type(cudaDataType type) {
    return type == CUDA_R_16F   ? CUBLAS_COMPUTE_16F
           : type == CUDA_R_64F ? CUBLAS_COMPUTE_64F
           : type == CUDA_R_32I ? CUBLAS_COMPUTE_32I
                                : CUBLAS_COMPUTE_32F;
}

}  // namespace

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    if (!handle) return INVALID;
    *handle = new cublasContext;
    return SUCCESS;
}

// The handle's memory is kept, so that a stale one is known.
cublasStatus_t cublasDestroy_v2(cublasHandle_t h) {
    return set(h, &cublasContext::destroyed, true, true);
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t h, cudaStream_t stream) {
    return set(h, &cublasContext::stream, stream, true);
}

cublasStatus_t cublasGetStream_v2(cublasHandle_t h, cudaStream_t *stream) {
    return get(h, &cublasContext::stream, stream);
}

cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t h, cublasPointerMode_t mode) {
    return set(h, &cublasContext::pointer_mode, mode, unsigned(mode) <= CUBLAS_POINTER_MODE_DEVICE);
}

cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t h, cublasPointerMode_t *mode) {
    return get(h, &cublasContext::pointer_mode, mode);
}

cublasStatus_t cublasSetMathMode(cublasHandle_t h, cublasMath_t mode) {
    return set(h, &cublasContext::math, mode, true);
}

cublasStatus_t cublasGetMathMode(cublasHandle_t h, cublasMath_t *mode) {
    return get(h, &cublasContext::math, mode);
}

// The products need no workspace.
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t h, void *workspace, size_t) {
    return !exists(h) ? NO_HANDLE : size_t(workspace) % 256 ? INVALID : SUCCESS;
}

const char *cublasGetStatusName(cublasStatus_t status) {
#define NAME(name) \
    if (status == CUBLAS_STATUS_##name) return "CUBLAS_STATUS_" #name;
    NAME(SUCCESS) NAME(NOT_INITIALIZED) NAME(ALLOC_FAILED) NAME(INVALID_VALUE) NAME(ARCH_MISMATCH)
    NAME(MAPPING_ERROR) NAME(EXECUTION_FAILED) NAME(INTERNAL_ERROR) NAME(NOT_SUPPORTED)
    NAME(LICENSE_ERROR)
    return "<unknown>";
}

const char *cublasGetStatusString(cublasStatus_t status) { return cublasGetStatusName(status); }

cublasStatus_t cublasSetVector(int n, int size, const void *x, int incx, void *y, int incy) {
    return copy_matrix(1, n, size, x, incx, y, incy, cudaMemcpyHostToDevice);
}

cublasStatus_t cublasGetVector(int n, int size, const void *x, int incx, void *y, int incy) {
    return copy_matrix(1, n, size, x, incx, y, incy, cudaMemcpyDeviceToHost);
}

cublasStatus_t cublasSetMatrix(int m, int n, int size, const void *a, int lda, void *b, int ldb) {
    return copy_matrix(m, n, size, a, lda, b, ldb, cudaMemcpyHostToDevice);
}

cublasStatus_t cublasGetMatrix(int m, int n, int size, const void *a, int lda, void *b, int ldb) {
    return copy_matrix(m, n, size, a, lda, b, ldb, cudaMemcpyDeviceToHost);
}

#define GEMV(name, T, type)                                                                       \
    cublasStatus_t name(cublasHandle_t h, cublasOperation_t op, int m, int n, const T *alpha,     \
                        const T *a, int lda, const T *x, int incx, const T *beta, T *y,           \
                        int incy) {                                                               \
        return gemv(h, op, m, n, alpha, {a, type, lda}, x, incx, beta, y, incy,                   \
                    compute_type(type));                                                          \
    }
GEMV(cublasSgemv_v2, float, CUDA_R_32F)
GEMV(cublasDgemv_v2, double, CUDA_R_64F)

// Every form of gemm starts with these.
#define SHAPE cublasHandle_t h, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k
#define GEMM(...) gemm(h, op_a, op_b, m, n, k, alpha, __VA_ARGS__)

#define TYPED(name, P, T, type)                                                                   \
    cublasStatus_t name(SHAPE, const T *alpha, const T *a, int lda, const T *b, int ldb,          \
                        const T *beta, T *c, int ldc) {                                           \
        return GEMM({a, type, lda}, {b, type, ldb}, beta, {c, type, ldc}, 1, compute_type(type)); \
    }                                                                                             \
    cublasStatus_t cublas##P##gemmBatched(SHAPE, const T *alpha, const T *const a[], int lda,     \
                                          const T *const b[], int ldb, const T *beta,             \
                                          T *const c[], int ldc, int batches) {                   \
        return GEMM(listed(a, type, lda), listed(b, type, ldb), beta, listed(c, type, ldc),       \
                    batches, compute_type(type));                                                 \
    }                                                                                             \
    cublasStatus_t cublas##P##gemmStridedBatched(                                                 \
        SHAPE, const T *alpha, const T *a, int lda, long long stride_a, const T *b, int ldb,      \
        long long stride_b, const T *beta, T *c, int ldc, long long stride_c, int batches) {      \
        return GEMM({a, type, lda, stride_a}, {b, type, ldb, stride_b}, beta,                     \
                    {c, type, ldc, stride_c}, batches, compute_type(type));                       \
    }
TYPED(cublasHgemm, H, __half, CUDA_R_16F)
TYPED(cublasSgemm_v2, S, float, CUDA_R_32F)
TYPED(cublasDgemm_v2, D, double, CUDA_R_64F)

cublasStatus_t cublasSgemmEx(SHAPE, const float *alpha, const void *a, cudaDataType ta, int lda,
                             const void *b, cudaDataType tb, int ldb, const float *beta, void *c,
                             cudaDataType tc, int ldc) {
    return GEMM({a, ta, lda}, {b, tb, ldb}, beta, {c, tc, ldc}, 1, CUBLAS_COMPUTE_32F);
}

#define EXTENDED(Compute)                                                                         \
    cublasStatus_t cublasGemmEx(SHAPE, const void *alpha, const void *a, cudaDataType ta,         \
                                int lda, const void *b, cudaDataType tb, int ldb,                 \
                                const void *beta, void *c, cudaDataType tc, int ldc,              \
                                Compute compute, cublasGemmAlgo_t) {                              \
        return GEMM({a, ta, lda}, {b, tb, ldb}, beta, {c, tc, ldc}, 1, compute_type(compute));    \
    }                                                                                             \
    cublasStatus_t cublasGemmBatchedEx(                                                           \
        SHAPE, const void *alpha, const void *const a[], cudaDataType ta, int lda,                \
        const void *const b[], cudaDataType tb, int ldb, const void *beta, void *const c[],       \
        cudaDataType tc, int ldc, int batches, Compute compute, cublasGemmAlgo_t) {               \
        return GEMM(listed(a, ta, lda), listed(b, tb, ldb), beta, listed(c, tc, ldc), batches,    \
                    compute_type(compute));                                                       \
    }                                                                                             \
    cublasStatus_t cublasGemmStridedBatchedEx(                                                    \
        SHAPE, const void *alpha, const void *a, cudaDataType ta, int lda, long long stride_a,    \
        const void *b, cudaDataType tb, int ldb, long long stride_b, const void *beta, void *c,   \
        cudaDataType tc, int ldc, long long stride_c, int batches, Compute compute,               \
        cublasGemmAlgo_t) {                                                                       \
        return GEMM({a, ta, lda, stride_a}, {b, tb, ldb, stride_b}, beta, {c, tc, ldc, stride_c}, \
                    batches, compute_type(compute));                                              \
    }
EXTENDED(cublasComputeType_t)
EXTENDED(cudaDataType)
