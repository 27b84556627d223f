// Matrix products on the host, which cuBLAS and cuBLASLt share.
#pragma once

#include "runtime.hpp"

#pragma GCC visibility push(default)
#include <cublasLt.h>
#pragma GCC visibility pop

namespace kg {

// Element (i, j) lies `i * down + j * across` elements after `data`.
struct Matrix {
    const void *data;
    cudaDataType type;
    long rows, columns, down, across;
    // The next matrix of a batch lies so many elements on. If `listed`, `data` points to pointers.
    long stride = 0;
    bool listed = false;

    Matrix transposed() const { return {data, type, columns, rows, across, down, stride, listed}; }
};

// The bits of which cuBLASLt's epilogues are made.
enum { RELU = 2, BIAS = 4, GRADIENT_OF_D = 16, GELU = 32, DGELU = 64, AUX = 128 };

// D = epilogue(alpha A B + beta C), for each matrix of a batch.
struct Product {
    Matrix a, b, c, d;
    cublasComputeType_t compute;
    const void *alpha, *beta;
    cudaDataType scale_type;
    bool scales_on_device;
    int batches = 1;
    cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
    // The bias is a column. `aux` has D's shape, and holds the input of GELU.
    Matrix bias = {}, aux = {};
};

// The type of alpha and beta that goes with a compute type.
cudaDataType scale_type(cublasComputeType_t compute);
// Whether cuBLAS has this mix of types, and we have the epilogue.
bool supported(const Product &product);
cublasStatus_t multiply(const Product &product, cudaStream_t stream);

}  // namespace kg
