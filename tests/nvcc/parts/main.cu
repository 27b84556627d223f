#include <omp.h>

#include <iostream>

#include "parts.h"

static __device__ int own = 200;
static __global__ void read_own(int *out) { *out = own; }
__managed__ int results[4] = {1, 2, 3, 4};

template <class Function> __global__ void apply(Function function) { function(threadIdx.x); }

__host__ __device__ int architecture() {
#ifdef __CUDA_ARCH__
    return __CUDA_ARCH__;
#else
    return 0;
#endif
}

// It runs before main.
static const int early = launch_from_library();

int main() {
    set_offset(5);
    read_own<<<1, 1>>>(&results[0]);
    apply<<<1, 1>>>([] __device__(int) {
        results[1] = scaled(results[1]) + offset;
        results[2] = architecture();
    });
    cudaDeviceSynchronize();

    int team = 0, sum = 0, last = 0, chunked = 0;
#pragma omp parallel num_threads(3)
    {
#pragma omp critical
        team += 1 << omp_get_thread_num();
#pragma omp for reduction(+ : sum) lastprivate(last)
        for (int i = 1; i <= 100; ++i) sum += last = i;
#pragma omp for schedule(dynamic, 7) reduction(+ : sum) nowait
        for (long i = 1; i <= 100; ++i) sum += i;
#pragma omp for schedule(static, 4) reduction(+ : chunked)
        for (unsigned i = 0; i < 14; ++i) chunked += omp_get_thread_num();
    }

    std::cout << "statics " << results[0] << ' ' << early << "\nlinked " << results[1]
              << "\narchitectures " << results[2] << ' ' << architecture() << "\nmanaged "
              << results[3] << "\ndevices " << from_gcc() << "\nmath " << rsqrtf(16) << "\nopenmp "
              << team << ' ' << sum << ' ' << last << ' ' << chunked << '\n';
}
