// A kernel's attributes and occupancy.
#include "modules.hpp"

using namespace kg;

namespace {

// No registers are allocated here. With this many, they never limit a launch.
constexpr int REGISTERS = 32;
constexpr size_t SHARED_GRANULE = 128;

size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

cudaError_t check_kernel(const void *function, bool is_valid) {
    KG_ENTER;
    Kernel *kernel;
    KG_TRY(find_kernel(function, &kernel));
    return is_valid ? cudaSuccess : fail(cudaErrorInvalidValue);
}

}  // namespace

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *function) {
    KG_ENTER;
    Kernel *kernel;
    KG_TRY(attributes ? find_kernel(function, &kernel) : fail(cudaErrorInvalidValue));
    *attributes = {};
    attributes->sharedSizeBytes = kernel->static_bytes;
    attributes->maxThreadsPerBlock = kernel->most_threads;
    attributes->numRegs = REGISTERS;
    attributes->ptxVersion = attributes->binaryVersion = 10 * target.major + target.minor;
    attributes->maxDynamicSharedSizeBytes = kernel->most_dynamic_bytes;
    attributes->preferredShmemCarveout = kernel->carveout;
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *function, cudaFuncAttribute attribute, int value) {
    KG_ENTER;
    Kernel *kernel;
    KG_TRY(find_kernel(function, &kernel));
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout && value >= -1 && value <= 100)
        return kernel->carveout = value, cudaSuccess;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize || value < 0)
        return fail(cudaErrorInvalidValue);
    if (kernel->static_bytes + value <= target.most_shared_memory)
        return kernel->most_dynamic_bytes = value, cudaSuccess;
    const std::string why = format("kernel '%s' would have %zu bytes of shared memory, and the limit is %zu",
                                   kernel->name.c_str(), kernel->static_bytes + value,
                                   target.most_shared_memory);
    return fail(cudaErrorInvalidValue, host_finding("failed call", why));
}

cudaError_t cudaFuncSetCacheConfig(const void *function, cudaFuncCache cache) {
    return check_kernel(function, unsigned(cache) <= cudaFuncCachePreferEqual);
}

cudaError_t cudaFuncSetSharedMemConfig(const void *function, cudaSharedMemConfig banks) {
    return check_kernel(function, unsigned(banks) <= cudaSharedMemBankSizeEightByte);
}

KG_API cudaError_t cudaFuncGetName(const char **name, const void *function) {
    KG_ENTER;
    Kernel *kernel;
    KG_TRY(name ? find_kernel(function, &kernel) : fail(cudaErrorInvalidValue));
    *name = kernel->symbol.c_str();
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                          int threads, size_t dynamic_bytes) {
    KG_ENTER;
    Kernel *kernel;
    KG_TRY(blocks && threads > 0 ? find_kernel(function, &kernel) : fail(cudaErrorInvalidValue));
    *blocks = 0;
    if (threads > kernel->most_threads || dynamic_bytes > size_t(kernel->most_dynamic_bytes))
        return cudaSuccess;
    const cudaDeviceProp &device = properties();
    const size_t shared = kernel->static_bytes + dynamic_bytes + device.reservedSharedMemPerBlock;
    *blocks = std::min<int>(device.maxBlocksPerMultiProcessor,
                            device.maxThreadsPerMultiProcessor / round_up(threads, device.warpSize));
    if (shared)
        *blocks = std::min<int>(*blocks, device.sharedMemPerMultiprocessor / round_up(shared, SHARED_GRANULE));
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *function,
                                                                   int threads, size_t dynamic_bytes,
                                                                   unsigned) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, dynamic_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *function, int blocks,
                                                      int threads) {
    KG_ENTER;
    Kernel *kernel;
    KG_TRY(bytes && blocks > 0 && threads > 0 ? find_kernel(function, &kernel) : fail(cudaErrorInvalidValue));
    const cudaDeviceProp &device = properties();
    const size_t share = device.sharedMemPerMultiprocessor / blocks / SHARED_GRANULE * SHARED_GRANULE;
    const size_t taken = kernel->static_bytes + device.reservedSharedMemPerBlock;
    *bytes = std::min<size_t>(share - std::min(share, taken), kernel->most_dynamic_bytes);
    return cudaSuccess;
}
