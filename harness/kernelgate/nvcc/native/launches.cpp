// Checks a launch against the device's limits, and runs it on the scheduler.
#include <signal.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "modules.hpp"

extern "C" {
#include "counts.h"
}

namespace kg {
namespace {

using host::memory::PAGE;

// `STACK_SIZE` in memory.py.
constexpr size_t STACK_SIZE = 139 * PAGE, MOST_THREADS = 1024;

struct Configuration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
};

// Those of `<<< >>>`. A kernel's argument may launch another.
thread_local Configuration configurations[16];
thread_local unsigned depth;

host::Item items[MOST_THREADS];

size_t product(dim3 size) { return size_t(size.x) * size.y * size.z; }

// Null if there is no room for them.
char *stacks_for(size_t threads) {
    static void *const stacks = mmap(nullptr, MOST_THREADS * STACK_SIZE, PROT_NONE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    static size_t ready;
    if (stacks == MAP_FAILED) return nullptr;
    for (char *start = static_cast<char *>(stacks); ready < threads; ++ready)
        if (mprotect(start + ready * STACK_SIZE + PAGE, STACK_SIZE - PAGE, PROT_READ | PROT_WRITE))
            return nullptr;
    return static_cast<char *>(stacks);
}

// A number for each block. Its pages cost nothing until they are touched.
struct PerBlock {
    unsigned long *values;

    PerBlock(bool wanted, size_t blocks)
        : values(wanted ? static_cast<unsigned long *>(calloc(blocks, sizeof *values)) : nullptr) {
        if (wanted && !values) report("launch too large", "the checks have no room for %zu blocks", blocks);
    }
    ~PerBlock() { free(values); }
};

bool starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

// What a GPU returns for the way that a kernel ended. Success if it has no error for that.
cudaError_t error_for(const host::Launch &request) {
    if (request.signal == SIGSEGV && !target.checks) return cudaErrorIllegalAddress;
    if (!request.fault) return cudaSuccess;
    if (starts_with(request.fault, "assert(")) return cudaErrorAssert;
    for (const char *trap : {"__trap ", "__brkpt ", "the PTX instruction trap "})
        if (starts_with(request.fault, trap)) return cudaErrorLaunchFailure;
    return cudaSuccess;
}

bool is_mapped(const char *address) {
    unsigned char resident;
    return !mincore((void *)(uintptr_t(address) & -PAGE), 1, &resident);
}

// Names the memory of a failed check. The checks themselves know only what a kernel may touch.
void add_memory(Json &finding, const host::memory::Report &report, const host::Launch &request) {
    const auto *memory = static_cast<const Allocation *>(report.region);
    if (report.check == host::memory::BOUNDS) {
        const char *base = selected_base;
        const Allocation *meant = allocation_at(base);
        const bool is_private = size_t(base - request.stacks) < MOST_THREADS * STACK_SIZE;
        if (meant && meant->freed) {
            memory = meant;
        } else if (!meant && !(memory && size_t(base - memory->start + PAGE) <= memory->size + 2 * PAGE)) {
            const Allocation *hit = allocation_at(report.address);
            const bool on_host = !is_private && !hit && is_mapped(base) && !is_in_device_range(base);
            if (on_host) finding.number("host_pointer", 1);
            if (hit || !is_in_device_range(base)) memory = hit;
        }
    } else if (memory != allocation_near(memory->start) && memory->space != host::LOCAL) {
        memory = nullptr;  // The scheduler's own.
    }
    if (memory) finding.object("memory", described(*memory));
}

struct Launch {
    Kernel *kernel;
    dim3 grid, block;
    size_t shared_bytes;
    bool cooperative;
    std::vector<std::string> arguments;

    // All that explain.py needs of a launch that did not finish.
    Json finding(const host::Launch &request) const {
        const Module &module = *kernel->module;
        Json json, values;
        json.text("kernel", kernel->name.c_str()).text("fault", request.fault ? request.fault : "");
        json.trace("at", Trace::here()).number("base", uintptr_t(module.base));
        json.bytes("blob", module.blob, module.blob_size).bytes("request", &request, sizeof request);
        json.bytes("items", items, product(block) * sizeof *items);
        for (size_t i = 0; i < arguments.size(); ++i)
            values.bytes(format("%zu", i).c_str(), arguments[i].data(), arguments[i].size());
        json.object("arguments", values);
        if (!request.checking || !request.checking->report.check) return json;
        const host::memory::Checking &checking = *request.checking;
        size_t started = 0;
        while (started < product(grid) && checking.group_starts[started]) ++started;
        json.bytes("report", &checking.report, sizeof checking.report);
        json.bytes("starts", checking.group_starts, started * sizeof(long));
        json.bytes("order", request.group_order, request.group_order ? started * sizeof(long) : 0);
        add_memory(json, checking.report, request);
        return json;
    }

    cudaError_t operator()() const {
        if (coming_error()) return cudaSuccess;
        const Module &module = *kernel->module;
        char *stacks = stacks_for(product(block));
        if (!stacks) return fail(cudaErrorMemoryAllocation);
        std::vector<const char *> values;
        for (const std::string &each : arguments) values.push_back(each.data());
        std::vector<host::Span> shared = kernel->shared;
        shared.insert(shared.end(), module.shared.begin(), module.shared.end());
        shared.push_back({module.dynamic_shared->start, module.dynamic_shared->size = shared_bytes});

        const PerBlock order(target.shuffled, product(grid)), starts(target.checks, product(grid));
        host::memory::Checking checking = {target.checks, nullptr, 0, starts.values, {}, select_regions};
        const unsigned long dimensions = grid.z * block.z > 1 ? 3 : grid.y * block.y > 1 ? 2 : 1;
        host::Launch request = {
            {dimensions, {block.x, block.y, block.z}, {grid.x, grid.y, grid.z}},
            kernel->entry, values.data(), shared.data(), shared.size(), stacks, STACK_SIZE, items,
            order.values, target.checks ? &checking : nullptr, 0, cooperative,
        };
        count_launch("llvm", kernel->name.c_str(), properties().name);
        const bool finished = (DeviceAccess(), module.run(&request));
        if (finished && !checking.report.check) return cudaSuccess;

        const cudaError_t error = checking.report.check ? cudaSuccess : error_for(request);
        if (!error) end_with(finding(request));
        if (error == cudaErrorAssert)  // A GPU prints it too, whatever the program does about it.
            fprintf(stderr, "%s:%ld: %s: block %lu, thread %lu: %.*s\n", request.waits[0].file,
                    request.waits[0].line, kernel->name.c_str(), request.last_group, request.last_item,
                    int(strcspn(request.fault, "\n")), request.fault);
        fail_later(error, finding(request));
        return cudaSuccess;
    }
};

bool fits(dim3 size, const int (&most)[3]) {
    return size.x - 1 < unsigned(most[0]) && size.y - 1 < unsigned(most[1]) && size.z - 1 < unsigned(most[2]);
}

cudaError_t check(const Launch &launch, const void *function) {
    const cudaDeviceProp &device = properties();
    const Kernel &kernel = *launch.kernel;
    const auto refuse = [&](cudaError_t error, const std::string &why) {
        return fail(error, host_finding(format("failed launch of kernel '%s'", kernel.name.c_str()).c_str(), why));
    };
    // CUDA 13 changed this error.
    const auto bad_shape =
        CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;
    const auto refuse_shape = [&](const char *what, dim3 size, const int(&most)[3]) {
        return refuse(bad_shape,
                      format("its %s is (%u, %u, %u), and must be from (1, 1, 1) to (%d, %d, %d)", what,
                             size.x, size.y, size.z, most[0], most[1], most[2]));
    };
    if (!fits(launch.grid, device.maxGridSize)) return refuse_shape("grid", launch.grid, device.maxGridSize);
    if (!fits(launch.block, device.maxThreadsDim))
        return refuse_shape("block", launch.block, device.maxThreadsDim);
    const int threads = product(launch.block);
    if (threads > device.maxThreadsPerBlock)
        return refuse(bad_shape, format("its block has %d threads, and the limit is %d",
                                                            threads, device.maxThreadsPerBlock));
    if (threads > kernel.most_threads)
        return refuse(cudaErrorInvalidValue, format("its block has %d threads, and __launch_bounds__ allows %d",
                                                    threads, kernel.most_threads));
    if (kernel.static_bytes > device.sharedMemPerBlock)
        return refuse(cudaErrorInvalidValue, format("it declares %zu bytes of shared memory, and the limit is %zu",
                                                    kernel.static_bytes, device.sharedMemPerBlock));
    if (launch.shared_bytes > size_t(kernel.most_dynamic_bytes))
        return refuse(cudaErrorInvalidValue,
                      format("it asks for %zu bytes of dynamic shared memory, and the limit is %d; "
                             "cudaFuncSetAttribute can raise that to %zu",
                             launch.shared_bytes, kernel.most_dynamic_bytes,
                             target.most_shared_memory - kernel.static_bytes));
    if (!launch.cooperative) return cudaSuccess;
    int most;
    KG_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&most, function, threads, launch.shared_bytes));
    most *= device.multiProcessorCount;
    if (product(launch.grid) <= size_t(most)) return cudaSuccess;
    return refuse(cudaErrorCooperativeLaunchTooLarge,
                  format("it has %zu blocks, and %d can be resident", product(launch.grid), most));
}

cudaError_t launch(const void *function, const Configuration &how, void **arguments, bool cooperative) {
    KG_ENTER;
    Work work;
    KG_TRY(prepare_launch(function, how.grid, how.block, arguments, how.shared_bytes, cooperative, &work));
    return submit(how.stream, cudaGraphNodeTypeKernel, std::move(work));
}

}  // namespace

cudaError_t prepare_launch(const void *function, dim3 grid, dim3 block, void **arguments,
                           size_t shared_bytes, bool cooperative, Work *work) {
    Launch launch = {nullptr, grid, block, shared_bytes, cooperative};
    KG_TRY(find_kernel(function, &launch.kernel));
    KG_TRY(check(launch, function));
    if (launch.kernel->parameter_count && !arguments) return fail(cudaErrorInvalidValue);
    for (size_t i = 0; i < launch.kernel->parameter_count; ++i)
        launch.arguments.emplace_back(static_cast<char *>(arguments[i]), launch.kernel->entry->parameter_sizes[i]);
    *work = std::move(launch);
    return cudaSuccess;
}

}  // namespace kg

using namespace kg;

KG_API unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    configurations[depth++ % std::size(configurations)] = {grid, block, shared_bytes, stream};
    return 0;
}

KG_API cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                              cudaStream_t *stream) {
    const Configuration &last = configurations[--depth % std::size(configurations)];
    *grid = last.grid;
    *block = last.block;
    *shared_bytes = last.shared_bytes;
    *stream = last.stream;
    result_is_dropped = true;
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream) {
    const cudaError_t error = launch(function, {grid, block, shared_bytes, stream}, arguments, false);
    result_is_dropped = false;
    return error;
}

cudaError_t cudaLaunchCooperativeKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
    return launch(function, {grid, block, shared_bytes, stream}, arguments, true);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *how, const void *function, void **arguments) {
    KG_ENTER;
    if (!how) return fail(cudaErrorInvalidValue);
    bool cooperative = false;
    for (unsigned i = 0; i < how->numAttrs; ++i) {
        const cudaLaunchAttribute &each = how->attrs[i];
        const auto &cluster = each.val.clusterDim;
        if (each.id == cudaLaunchAttributeCooperative) cooperative = each.val.cooperative;
        if (each.id == cudaLaunchAttributeClusterDimension && cluster.x * cluster.y * cluster.z > 1)
            report("unsupported launch", "llvm cannot run a cluster of several blocks");
    }
    return launch(function, {how->gridDim, how->blockDim, how->dynamicSmemBytes, how->stream}, arguments,
                  cooperative);
}
