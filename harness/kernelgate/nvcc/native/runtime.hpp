// What the parts of the runtime library share. Everything here needs the lock of `KG_ENTER`.
#pragma once

#include <cstddef>
#include <functional>

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

// For a function of the API that NVIDIA's cuda_runtime_api.h does not declare.
#define KG_API extern "C" __attribute__((visibility("default")))

// Starts a function of the API. It takes the lock, and returns a sticky error if there is one.
#define KG_ENTER          \
    const kg::Lock lock_; \
    KG_TRY(kg::sticky_error())

#define KG_TRY(call)                                          \
    do {                                                      \
        if (const cudaError_t error_ = (call)) return error_; \
    } while (false)

namespace kg {

// The target. library.py writes its definition.
struct Target {
    const char *settings, *python;
    int major, minor;
    int most_threads;  // In a block.
    size_t most_shared_memory, largest_allocation;
    unsigned checks;  // The bits of checks.py.
    bool shuffled;
};
extern const Target target;

// errors.cpp

// One thread at a time is in the library, and may enter it again.
struct Lock {
    Lock();
    ~Lock();
    Lock(const Lock &) = delete;
};

// Sets the thread's last error, and returns it. It is a finding unless the program checks it.
cudaError_t fail(cudaError_t error);
cudaError_t sticky_error();
// Ends a call that waits for the device. This is where a kernel's failed assertion surfaces.
cudaError_t synchronise();
// What that will return. Until then, kernels do not run.
cudaError_t coming_error();

// findings.cpp

// Ends the program with a finding at the line that called the API. `kind` is a few words, such
// as "out-of-bounds read", and the rest says why, as for printf.
[[noreturn, gnu::format(printf, 2, 3)]] void report(const char *kind, const char *why, ...);

// memory.cpp

// As cudaMalloc and cudaFree. Kernels may use the memory, and the host only through `reach`.
cudaError_t allocate(void **pointer, size_t size);
cudaError_t release(void *pointer);

enum class Side { host, device, either };
enum class Use { read, write };

// Checks a range, and gives the address at which the host can touch it until the next launch.
// Pinned and managed memory lie on both sides. A bad range goes to `fail`, with its explanation.
cudaError_t reach(const void *pointer, size_t size, Side side, Use use, char **bytes);
// These take the program's pointers, to a range that `reach` has passed.
void mark_written(const void *pointer, size_t size);
// Ends the program with a finding if a byte was never written. `what` is such as "matrix A".
void require_written(const void *pointer, size_t size, const char *what);

// pools.cpp

// Takes freed memory out of its pool's figures, if it has a pool.
void leave_pool(void *pointer);

// copies.cpp

// A checked copy of `height` rows, which carries the marks of what was written. It is done at once.
cudaError_t copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                 size_t height, cudaMemcpyKind kind);
cudaError_t fill(void *to, size_t pitch, int byte, size_t width, size_t height);

// streams.cpp

using Work = std::function<cudaError_t()>;

// Takes a stream's work while a graph is being captured.
struct Capture {
    virtual void add(cudaGraphNodeType type, Work work) = 0;
    // Set by a call that is not allowed during a capture.
    bool invalidated = false;
};

struct Stream {
    unsigned flags;
    int priority;
    // It spreads to a stream that waits for an event which was recorded in this one.
    Capture *capture;
    // They tune caches and waiting, and change no result.
    struct Hints {
        cudaAccessPolicyWindow window = {};
        cudaSynchronizationPolicy waiting = cudaSyncPolicyAuto;
        cudaLaunchMemSyncDomain domain = cudaLaunchMemSyncDomainDefault;
        cudaLaunchMemSyncDomainMap domains = {0, 1};
    } hints;
};

// Of a stream or a launch. A bad one goes to `fail`.
cudaError_t check_window(const cudaAccessPolicyWindow &window);

// It knows the default streams too. One that does not exist goes to `fail`.
cudaError_t find_stream(cudaStream_t handle, Stream **stream);
// Does the work at once, or gives it to the stream's capture. So it must own what it refers to.
cudaError_t submit(cudaStream_t handle, cudaGraphNodeType type, Work work);
// Takes it from every stream and event.
void end_capture(Capture *capture);
void destroy_streams_and_events();

// launches.cpp

// Checks a launch, and copies its arguments into `work`, which can run many times.
cudaError_t prepare_launch(const void *function, dim3 grid, dim3 block, void **arguments,
                           size_t shared_bytes, bool cooperative, Work *work);

}  // namespace kg
