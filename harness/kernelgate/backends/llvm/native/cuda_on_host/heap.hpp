// `malloc` and `new` in device code. To the checks, the heap is one variable.
#pragma once

namespace kg::cuda {

// A block's size is a power of two, and a freed block waits for a request of that size.
struct Heap {
    struct alignas(16) Header {
        unsigned next_free, order;
    };
    // Twice CUDA's default, since rounding may waste half.
    static constexpr size_t UNITS = (16 << 20) / sizeof(Header);

    Header units[UNITS];
    unsigned used, lock;
    // For each order, the index that follows its first free block's header, or 0.
    unsigned first_free[32];
};

}  // namespace kg::cuda

// Outside our namespace it counts as the program's, and so starts afresh in each case.
inline __device__ kg::cuda::Heap device_heap_;

namespace kg::cuda {

// The race check learns from it that a block's last owner has finished.
struct HeapLock {
    __device__ HeapLock() {
        while (atomicCAS(&device_heap_.lock, 0, 1)) {}
        fence(true);
    }
    __device__ ~HeapLock() {
        fence(true);
        atomicExch(&device_heap_.lock, 0);
    }
};

}  // namespace kg::cuda

__device__ inline void *malloc(size_t size) {
    kg::cuda::Heap &heap = device_heap_;
    if (size >= sizeof heap.units) return nullptr;
    unsigned order = 0;
    while (sizeof *heap.units << order < size) ++order;
    const kg::cuda::HeapLock held;
    unsigned start = heap.first_free[order];
    if (start) {
        heap.first_free[order] = heap.units[start - 1].next_free;
    } else {
        if (heap.used + 1 + (1u << order) > heap.UNITS) return nullptr;
        start = heap.used + 1;
        heap.used = start + (1u << order);
    }
    heap.units[start - 1] = {~0u, order};
    // What was never written reads as NaN or -1, as it does elsewhere.
    return __builtin_memset(&heap.units[start], 0xff, size);
}

__device__ inline void free(void *block) {
    if (!block) return;
    kg::cuda::Heap &heap = device_heap_;
    const size_t start = static_cast<kg::cuda::Heap::Header *>(block) - heap.units;
    const kg::cuda::HeapLock held;
    if (start - 1 >= heap.used || heap.units[start - 1].next_free != ~0u)
        kg::cuda::fail("free was given memory that malloc did not give, or that is free already");
    kg::cuda::Heap::Header &header = heap.units[start - 1];
    header.next_free = heap.first_free[header.order & 31];
    heap.first_free[header.order & 31] = start;
}

__device__ inline void *operator new(size_t, void *place) noexcept { return place; }
__device__ inline void *operator new[](size_t, void *place) noexcept { return place; }
__device__ inline void operator delete(void *, void *) noexcept {}
__device__ inline void operator delete[](void *, void *) noexcept {}
__device__ inline void *operator new(size_t size) { return malloc(size); }
__device__ inline void *operator new[](size_t size) { return malloc(size); }
__device__ inline void operator delete(void *block) noexcept { free(block); }
__device__ inline void operator delete[](void *block) noexcept { free(block); }
__device__ inline void operator delete(void *block, size_t) noexcept { free(block); }
__device__ inline void operator delete[](void *block, size_t) noexcept { free(block); }
