// cuBLASLt's descriptors and its product.
#include <algorithm>
#include <cstring>

#include "products.hpp"

using namespace kg;

struct cublasLtContext {};
struct cublasLtMatmulPreferenceOpaque_t {
    uint32_t search_mode;
    uint64_t workspace_bytes;
};

struct cublasLtMatrixLayoutOpaque_t {
    cudaDataType type;
    uint64_t rows, columns;
    int64_t ld, stride = 0;
    int32_t batches = 1;
    cublasLtOrder_t order = CUBLASLT_ORDER_COL;
};

struct cublasLtMatmulDescOpaque_t {
    cublasComputeType_t compute;
    cudaDataType scale_type;
    cublasLtPointerMode_t pointer_mode = CUBLASLT_POINTER_MODE_HOST;
    cublasOperation_t op_a = CUBLAS_OP_N, op_b = CUBLAS_OP_N;
    cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
    const void *bias = nullptr, *aux = nullptr;
    int64_t bias_stride = 0, aux_ld = 0, aux_stride = 0;
    int32_t bias_type = -1;  // That of D.
};

namespace {

constexpr cublasStatus_t SUCCESS = CUBLAS_STATUS_SUCCESS, INVALID = CUBLAS_STATUS_INVALID_VALUE,
                         UNSUPPORTED = CUBLAS_STATUS_NOT_SUPPORTED;
using Layout = cublasLtMatrixLayout_t;

template <class T> cublasStatus_t create(T **handle, T value) {
    if (!handle) return INVALID;
    *handle = new T(value);
    return SUCCESS;
}

template <class T> cublasStatus_t destroy(T *handle) {
    delete handle;
    return SUCCESS;
}

struct Value {
    const void *data;
    size_t bytes;

    template <class T> cublasStatus_t into(T &field) const {
        if (!data || bytes != sizeof field) return INVALID;
        memcpy(&field, data, bytes);
        return SUCCESS;
    }
};

// Programs seldom check the status of setting an attribute, and would go on to a wrong product.
[[noreturn]] void lacks(const char *what, int number) {
    const Lock lock;
    report("unsupported call", "the llvm backend's cuBLASLt has no %s %d", what, number);
}

bool describe(Matrix &m, const void *data, Layout layout, cublasOperation_t op = CUBLAS_OP_N) {
    if (!layout || unsigned(op) > CUBLAS_OP_C) return false;
    if (unsigned(layout->order) > CUBLASLT_ORDER_ROW) lacks("order", layout->order);
    const bool by_rows = layout->order == CUBLASLT_ORDER_ROW;
    m = {data, layout->type, long(layout->rows), long(layout->columns),
         1,    layout->ld,   layout->stride};
    if (by_rows) std::swap(m.down, m.across);
    const bool valid = layout->ld >= (by_rows ? m.columns : m.rows);
    if (op != CUBLAS_OP_N) m = m.transposed();
    return valid;
}

// Fills in the product, whose matrices have only their addresses so far.
cublasStatus_t describe(Product &p, cublasLtMatmulDesc_t how, Layout a, Layout b, Layout c,
                        Layout d) {
    if (!how || !describe(p.a, p.a.data, a, how->op_a) || !describe(p.b, p.b.data, b, how->op_b) ||
        !describe(p.c, p.c.data, c ? c : d) || !describe(p.d, p.d.data, d))
        return INVALID;
    const long m = p.d.rows, n = p.d.columns;
    if (p.a.rows != m || p.b.columns != n || p.a.columns != p.b.rows || p.c.rows != m ||
        p.c.columns != n || a->batches != d->batches || b->batches != d->batches)
        return INVALID;
    if (unsigned(how->pointer_mode) > CUBLASLT_POINTER_MODE_DEVICE)
        lacks("pointer mode", how->pointer_mode);
    p.compute = how->compute;
    p.scale_type = how->scale_type;
    p.scales_on_device = how->pointer_mode == CUBLASLT_POINTER_MODE_DEVICE;
    p.batches = d->batches;
    p.epilogue = how->epilogue;
    const int with_bias =
        BIAS | GRADIENT_OF_D | CUBLASLT_EPILOGUE_BGRADA | CUBLASLT_EPILOGUE_BGRADB;
    if (how->bias && !(p.epilogue & with_bias)) return INVALID;
    const cudaDataType bias_type = how->bias_type < 0 ? d->type : cudaDataType(how->bias_type);
    const long bias_rows = p.epilogue == CUBLASLT_EPILOGUE_BGRADB ? n : m;
    p.bias = {how->bias, bias_type, bias_rows, 1, 1, 0, how->bias_stride};
    p.aux = {how->aux, d->type, m, n, 1, how->aux_ld, how->aux_stride};
    if (d->order == CUBLASLT_ORDER_ROW && p.epilogue != CUBLASLT_EPILOGUE_DEFAULT)
        return UNSUPPORTED;
    return supported(p) ? SUCCESS : UNSUPPORTED;
}

}  // namespace

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) { return create(handle, {}); }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return destroy(handle); }

cublasStatus_t cublasLtMatrixLayoutCreate(Layout *layout, cudaDataType type, uint64_t rows,
                                          uint64_t columns, int64_t ld) {
    return create(layout, {type, rows, columns, ld});
}

cublasStatus_t cublasLtMatrixLayoutDestroy(Layout layout) { return destroy(layout); }

cublasStatus_t cublasLtMatrixLayoutSetAttribute(Layout layout,
                                                cublasLtMatrixLayoutAttribute_t which,
                                                const void *data, size_t bytes) {
    if (!layout) return INVALID;
    const Value value{data, bytes};
    switch (which) {
        case CUBLASLT_MATRIX_LAYOUT_TYPE: return value.into(layout->type);
        case CUBLASLT_MATRIX_LAYOUT_ORDER: return value.into(layout->order);
        case CUBLASLT_MATRIX_LAYOUT_ROWS: return value.into(layout->rows);
        case CUBLASLT_MATRIX_LAYOUT_COLS: return value.into(layout->columns);
        case CUBLASLT_MATRIX_LAYOUT_LD: return value.into(layout->ld);
        case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: return value.into(layout->batches);
        case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: return value.into(layout->stride);
        default: lacks("layout attribute", which);
    }
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *how, cublasComputeType_t compute,
                                        cudaDataType scale) {
    return create(how, {compute, scale});
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t how) { return destroy(how); }

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t how,
                                              cublasLtMatmulDescAttributes_t which,
                                              const void *data, size_t bytes) {
    if (!how) return INVALID;
    const Value value{data, bytes};
    switch (which) {
        case CUBLASLT_MATMUL_DESC_COMPUTE_TYPE: return value.into(how->compute);
        case CUBLASLT_MATMUL_DESC_SCALE_TYPE: return value.into(how->scale_type);
        case CUBLASLT_MATMUL_DESC_POINTER_MODE: return value.into(how->pointer_mode);
        case CUBLASLT_MATMUL_DESC_TRANSA: return value.into(how->op_a);
        case CUBLASLT_MATMUL_DESC_TRANSB: return value.into(how->op_b);
        case CUBLASLT_MATMUL_DESC_EPILOGUE: return value.into(how->epilogue);
        case CUBLASLT_MATMUL_DESC_BIAS_POINTER: return value.into(how->bias);
        case CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE: return value.into(how->bias_stride);
        case CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE: return value.into(how->bias_type);
        case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER: return value.into(how->aux);
        case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD: return value.into(how->aux_ld);
        case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE: return value.into(how->aux_stride);
        default: lacks("matmul attribute", which);
    }
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *preference) {
    return create(preference, {});
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
    return destroy(preference);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t which,
                                                    const void *data, size_t bytes) {
    if (!preference) return INVALID;
    const Value value{data, bytes};
    switch (which) {
        case CUBLASLT_MATMUL_PREF_SEARCH_MODE: return value.into(preference->search_mode);
        case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES:
            return value.into(preference->workspace_bytes);
        default: lacks("preference", which);
    }
}

// There is one algorithm, and it needs no workspace.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t how,
                                              Layout a, Layout b, Layout c, Layout d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int *found) {
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    if (!preference || wanted < 1 || !results || !found) return INVALID;
    Product unused{};
    results[0] = {{}, 0, describe(unused, how, a, b, c, d), 1};
    *found = results[0].state == SUCCESS;
    return results[0].state;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t how, const void *alpha,
                              const void *a, Layout la, const void *b, Layout lb, const void *beta,
                              const void *c, Layout lc, void *d, Layout ld,
                              const cublasLtMatmulAlgo_t *, void *, size_t, cudaStream_t stream) {
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    Product p = {{a}, {b}, {c}, {d}, {}, alpha, beta};
    const cublasStatus_t status = describe(p, how, la, lb, lc, ld);
    return status ? status : multiply(p, stream);
}
