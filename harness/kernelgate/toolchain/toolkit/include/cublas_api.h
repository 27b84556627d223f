// The commonly used part of cuBLAS's documented interface, with its values and symbol names.
#pragma once
// Programs test for this to learn that cuBLAS's types are declared.
#define CUBLAS_API_H_

// Programs rely on getting these with cuBLAS.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <driver_types.h>
#include <library_types.h>
#include <stdint.h>

typedef struct cublasContext *cublasHandle_t;
typedef cudaDataType cublasDataType_t;

typedef enum {
    CUBLAS_STATUS_SUCCESS = 0,
    CUBLAS_STATUS_NOT_INITIALIZED = 1,
    CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_INVALID_VALUE = 7,
    CUBLAS_STATUS_ARCH_MISMATCH = 8,
    CUBLAS_STATUS_MAPPING_ERROR = 11,
    CUBLAS_STATUS_EXECUTION_FAILED = 13,
    CUBLAS_STATUS_INTERNAL_ERROR = 14,
    CUBLAS_STATUS_NOT_SUPPORTED = 15,
    CUBLAS_STATUS_LICENSE_ERROR = 16,
} cublasStatus_t;

typedef enum { CUBLAS_OP_N = 0, CUBLAS_OP_T = 1, CUBLAS_OP_C = 2 } cublasOperation_t;
typedef enum { CUBLAS_SIDE_LEFT = 0, CUBLAS_SIDE_RIGHT = 1 } cublasSideMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT = 0, CUBLAS_DIAG_UNIT = 1 } cublasDiagType_t;
typedef enum { CUBLAS_POINTER_MODE_HOST = 0, CUBLAS_POINTER_MODE_DEVICE = 1 } cublasPointerMode_t;

typedef enum {
    CUBLAS_FILL_MODE_LOWER = 0,
    CUBLAS_FILL_MODE_UPPER = 1,
    CUBLAS_FILL_MODE_FULL = 2,
} cublasFillMode_t;

typedef enum {
    CUBLAS_DEFAULT_MATH = 0,
    CUBLAS_TENSOR_OP_MATH = 1,
    CUBLAS_PEDANTIC_MATH = 2,
    CUBLAS_TF32_TENSOR_OP_MATH = 3,
    CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16,
} cublasMath_t;

typedef enum {
    CUBLAS_COMPUTE_16F = 64,
    CUBLAS_COMPUTE_16F_PEDANTIC = 65,
    CUBLAS_COMPUTE_32F = 68,
    CUBLAS_COMPUTE_32F_PEDANTIC = 69,
    CUBLAS_COMPUTE_64F = 70,
    CUBLAS_COMPUTE_64F_PEDANTIC = 71,
    CUBLAS_COMPUTE_32I = 72,
    CUBLAS_COMPUTE_32I_PEDANTIC = 73,
    CUBLAS_COMPUTE_32F_FAST_16F = 74,
    CUBLAS_COMPUTE_32F_FAST_16BF = 75,
    CUBLAS_COMPUTE_32F_FAST_TF32 = 77,
} cublasComputeType_t;

typedef enum {
    CUBLAS_GEMM_DFALT = -1,
    CUBLAS_GEMM_DEFAULT = -1,
    CUBLAS_GEMM_ALGO0 = 0,
    CUBLAS_GEMM_DFALT_TENSOR_OP = 99,
    CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
    CUBLAS_GEMM_ALGO0_TENSOR_OP = 100,
} cublasGemmAlgo_t;

extern "C" {

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle);
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle);
cublasStatus_t cublasGetVersion_v2(cublasHandle_t handle, int *version);
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t *stream);
cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode);
cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t *mode);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t *mode);
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t bytes);
const char *cublasGetStatusName(cublasStatus_t status);
const char *cublasGetStatusString(cublasStatus_t status);

cublasStatus_t cublasSetVector(int n, int size, const void *x, int incx, void *y, int incy);
cublasStatus_t cublasGetVector(int n, int size, const void *x, int incx, void *y, int incy);
cublasStatus_t cublasSetMatrix(int rows, int cols, int size, const void *a, int lda, void *b,
                               int ldb);
cublasStatus_t cublasGetMatrix(int rows, int cols, int size, const void *a, int lda, void *b,
                               int ldb);

#define KG_BLAS(P, p, T)                                                                          \
    cublasStatus_t cublas##P##axpy_v2(cublasHandle_t, int n, const T *alpha, const T *x,          \
                                      int incx, T *y, int incy);                                  \
    cublasStatus_t cublas##P##copy_v2(cublasHandle_t, int n, const T *x, int incx, T *y,          \
                                      int incy);                                                  \
    cublasStatus_t cublas##P##swap_v2(cublasHandle_t, int n, T *x, int incx, T *y, int incy);     \
    cublasStatus_t cublas##P##scal_v2(cublasHandle_t, int n, const T *alpha, T *x, int incx);     \
    cublasStatus_t cublas##P##dot_v2(cublasHandle_t, int n, const T *x, int incx, const T *y,     \
                                     int incy, T *result);                                        \
    cublasStatus_t cublas##P##nrm2_v2(cublasHandle_t, int n, const T *x, int incx, T *result);    \
    cublasStatus_t cublas##P##asum_v2(cublasHandle_t, int n, const T *x, int incx, T *result);    \
    cublasStatus_t cublasI##p##amax_v2(cublasHandle_t, int n, const T *x, int incx, int *result); \
    cublasStatus_t cublasI##p##amin_v2(cublasHandle_t, int n, const T *x, int incx, int *result); \
    cublasStatus_t cublas##P##gemv_v2(cublasHandle_t, cublasOperation_t, int m, int n,            \
                                      const T *alpha, const T *a, int lda, const T *x, int incx,  \
                                      const T *beta, T *y, int incy);                             \
    cublasStatus_t cublas##P##ger_v2(cublasHandle_t, int m, int n, const T *alpha, const T *x,    \
                                     int incx, const T *y, int incy, T *a, int lda);              \
    cublasStatus_t cublas##P##syrk_v2(cublasHandle_t, cublasFillMode_t, cublasOperation_t, int n, \
                                      int k, const T *alpha, const T *a, int lda, const T *beta,  \
                                      T *c, int ldc);                                             \
    cublasStatus_t cublas##P##trsm_v2(cublasHandle_t, cublasSideMode_t, cublasFillMode_t,         \
                                      cublasOperation_t, cublasDiagType_t, int m, int n,          \
                                      const T *alpha, const T *a, int lda, T *b, int ldb);        \
    cublasStatus_t cublas##P##geam(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m,   \
                                   int n, const T *alpha, const T *a, int lda, const T *beta,     \
                                   const T *b, int ldb, T *c, int ldc);
KG_BLAS(S, s, float)
KG_BLAS(D, d, double)
#undef KG_BLAS

#define KG_GEMM(P, T, name)                                                                       \
    cublasStatus_t name(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n,       \
                        int k, const T *alpha, const T *a, int lda, const T *b, int ldb,          \
                        const T *beta, T *c, int ldc);                                            \
    cublasStatus_t cublas##P##gemmBatched(cublasHandle_t, cublasOperation_t, cublasOperation_t,   \
                                          int m, int n, int k, const T *alpha,                    \
                                          const T *const a[], int lda, const T *const b[],        \
                                          int ldb, const T *beta, T *const c[], int ldc,          \
                                          int batches);                                           \
    cublasStatus_t cublas##P##gemmStridedBatched(                                                 \
        cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k,                \
        const T *alpha, const T *a, int lda, long long stride_a, const T *b, int ldb,             \
        long long stride_b, const T *beta, T *c, int ldc, long long stride_c, int batches);
KG_GEMM(H, __half, cublasHgemm)
KG_GEMM(S, float, cublasSgemm_v2)
KG_GEMM(D, double, cublasDgemm_v2)
KG_GEMM(C, cuComplex, cublasCgemm_v2)
KG_GEMM(Z, cuDoubleComplex, cublasZgemm_v2)
#undef KG_GEMM

cublasStatus_t cublasSgemmEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n,
                             int k, const float *alpha, const void *a, cudaDataType, int lda,
                             const void *b, cudaDataType, int ldb, const float *beta, void *c,
                             cudaDataType, int ldc);

}  // extern "C"

#define KG_GEMM_EX(Compute)                                                                       \
    cublasStatus_t cublasGemmEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m,      \
                                int n, int k, const void *alpha, const void *a, cudaDataType,     \
                                int lda, const void *b, cudaDataType, int ldb, const void *beta,  \
                                void *c, cudaDataType, int ldc, Compute, cublasGemmAlgo_t);       \
    cublasStatus_t cublasGemmBatchedEx(                                                           \
        cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k,                \
        const void *alpha, const void *const a[], cudaDataType, int lda, const void *const b[],   \
        cudaDataType, int ldb, const void *beta, void *const c[], cudaDataType, int ldc,          \
        int batches, Compute, cublasGemmAlgo_t);                                                  \
    cublasStatus_t cublasGemmStridedBatchedEx(                                                    \
        cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k,                \
        const void *alpha, const void *a, cudaDataType, int lda, long long stride_a,              \
        const void *b, cudaDataType, int ldb, long long stride_b, const void *beta, void *c,      \
        cudaDataType, int ldc, long long stride_c, int batches, Compute, cublasGemmAlgo_t);
extern "C" {
KG_GEMM_EX(cublasComputeType_t)
}
// C++ programs may still give the compute type as a data type, as they did before CUDA 11.
KG_GEMM_EX(cudaDataType)
#undef KG_GEMM_EX
