// Allocation in a stream's order. A pool keeps nothing back, so that use after free shows.
#include <cstdint>
#include <map>

#include "runtime.hpp"

struct CUmemPoolHandle_st {
    uint64_t release_threshold = 0;
    int reuse[3] = {1, 1, 1};
    uint64_t used = 0, most_used = 0;
    // A destroyed pool stays, for what was allocated from it.
    bool destroyed = false;
};

using namespace kg;

namespace {

CUmemPoolHandle_st default_pool;
cudaMemPool_t current_pool = &default_pool;
auto &pooled = *new std::map<void *, std::pair<cudaMemPool_t, size_t>>;

cudaError_t check(cudaMemPool_t pool) {
    return pool && !pool->destroyed ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t give(cudaMemPool_t *result, cudaMemPool_t pool, int device) {
    KG_ENTER;
    if (device || !result) return fail(device ? cudaErrorInvalidDevice : cudaErrorInvalidValue);
    *result = pool;
    return cudaSuccess;
}

// Calls `use` with the attribute's variable.
template <class Visit>
cudaError_t with_attribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value, Visit use) {
    KG_ENTER;
    KG_TRY(check(value ? pool : nullptr));
    switch (attribute) {
    case cudaMemPoolReuseFollowEventDependencies: use(pool->reuse[0]); break;
    case cudaMemPoolReuseAllowOpportunistic: use(pool->reuse[1]); break;
    case cudaMemPoolReuseAllowInternalDependencies: use(pool->reuse[2]); break;
    case cudaMemPoolAttrReleaseThreshold: use(pool->release_threshold); break;
    case cudaMemPoolAttrReservedMemCurrent:
    case cudaMemPoolAttrUsedMemCurrent: use(pool->used); break;
    case cudaMemPoolAttrReservedMemHigh:
    case cudaMemPoolAttrUsedMemHigh: use(pool->most_used); break;
    default: return fail(cudaErrorInvalidValue);
    }
    return cudaSuccess;
}

// A graph's own allocations live and die with its launches, which we do not model.
void refuse_capture(const Stream &stream) {
    if (stream.capture) report("unsupported call", "llvm cannot allocate or free in a captured graph");
}

}  // namespace

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t size, cudaMemPool_t pool,
                                    cudaStream_t handle) {
    KG_ENTER;
    Stream *stream;
    KG_TRY(find_stream(handle, &stream));
    KG_TRY(check(pool));
    refuse_capture(*stream);
    KG_TRY(allocate(pointer, size));
    pooled[*pointer] = {pool, size};
    pool->most_used = std::max(pool->most_used, pool->used += size);
    return cudaSuccess;
}

cudaError_t cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream) {
    KG_ENTER;
    return cudaMallocFromPoolAsync(pointer, size, current_pool, stream);
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t handle) {
    KG_ENTER;
    Stream *stream;
    KG_TRY(find_stream(handle, &stream));
    refuse_capture(*stream);
    return release(pointer);
}

void kg::leave_pool(void *pointer) {
    if (const auto entry = pooled.extract(pointer)) entry.mapped().first->used -= entry.mapped().second;
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
    return give(pool, &default_pool, device);
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device) {
    return give(pool, current_pool, device);
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
    KG_ENTER;
    KG_TRY(check(pool));
    return give(&current_pool, pool, device);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties) {
    KG_ENTER;
    if (!properties || properties->allocType != cudaMemAllocationTypePinned)
        return fail(cudaErrorInvalidValue);
    if (properties->location.type != cudaMemLocationTypeDevice || properties->handleTypes)
        return fail(cudaErrorNotSupported);
    return give(pool, new CUmemPoolHandle_st, properties->location.id);
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
    KG_ENTER;
    KG_TRY(check(pool == &default_pool ? nullptr : pool));
    pool->destroyed = true;
    if (current_pool == pool) current_pool = &default_pool;
    return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t) {
    KG_ENTER;
    return check(pool);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value) {
    return with_attribute(pool, attribute, value, [=](auto kept) { *(decltype(kept) *)value = kept; });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value) {
    KG_ENTER;
    if (attribute == cudaMemPoolAttrReservedMemCurrent || attribute == cudaMemPoolAttrUsedMemCurrent)
        return fail(cudaErrorInvalidValue);
    return with_attribute(pool, attribute, value, [=](auto &kept) { kept = *(decltype(&kept))value; });
}
