// Work-group functions. Those that wait take their file and line first.
// The platform has `group_slots`: eight bytes for each work-item, shared by its group.
#pragma once
#include <kernelgate/c11_atomics.hpp>
#include <kernelgate/collectives.hpp>

namespace kg {

// All groups of a launch have one size.
inline size_t get_enqueued_local_size(uint d) { return get_local_size(d); }

inline size_t get_local_linear_id() {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
           get_local_id(0);
}

inline size_t get_global_linear_id() {
    size_t id = 0;
    for (uint d = 3; d--;) id = id * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    return id;
}

namespace work_group {

inline uint size() { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

template <class T> struct alignas(8) __attribute__((may_alias)) Slot {
    T value;
};

// The first work-item turns all arguments into results. The barriers order no memory of the user's.
template <class T, class Compute> T collect(const char *file, int line, T x, Compute compute) {
    Slot<T> *slots = reinterpret_cast<Slot<T> *>(platform::group_slots);
    slots[get_local_linear_id()].value = x;
    platform::barrier(file, line, 0);
    if (get_local_linear_id() == 0) compute(slots, size());
    platform::barrier(file, line, 0);
    return slots[get_local_linear_id()].value;
}

enum class Kind { reduce, scan_inclusive, scan_exclusive };

template <Kind kind, class Operation, class T> T combine(const char *file, int line, T x) {
    return collect(file, line, x, [](Slot<T> *slots, uint count) __attribute__((always_inline)) {
        T so_far = Operation::template identity<T>();
        for (uint i = 0; i < count; ++i) {
            const T next = i ? Operation::join(so_far, slots[i].value) : slots[i].value;
            slots[i].value = kind == Kind::scan_exclusive ? so_far : next;
            so_far = next;
        }
        if (kind == Kind::reduce)
            for (uint i = 0; i < count; ++i) slots[i].value = so_far;
    });
}

}  // namespace work_group

#define KG_FUNCTION(kind, name)                                                                 \
    template <class T> T work_group_##kind##_##name(const char *file, int line, T x) {          \
        using namespace work_group;                                                             \
        return combine<Kind::kind, collective::with_##name>(file, line, x);                     \
    }
#define KG_FUNCTIONS(kind) KG_FUNCTION(kind, add) KG_FUNCTION(kind, min) KG_FUNCTION(kind, max)
KG_FUNCTIONS(reduce) KG_FUNCTIONS(scan_inclusive) KG_FUNCTIONS(scan_exclusive)
#undef KG_FUNCTIONS
#undef KG_FUNCTION

template <class T> int work_group_all(const char *file, int line, T predicate) {
    return work_group_reduce_min<int>(file, line, predicate != 0);
}
template <class T> int work_group_any(const char *file, int line, T predicate) {
    return work_group_reduce_max<int>(file, line, predicate != 0);
}

// An id outside the group is undefined, and gives poison.
template <class T>
T work_group_broadcast(const char *file, int line, T value, size_t x, size_t y = 0, size_t z = 0) {
    const size_t from = (z * get_local_size(1) + y) * get_local_size(0) + x;
    const auto spread = [=](work_group::Slot<T> *slots, uint count) __attribute__((always_inline)) {
        const T chosen = from < count ? slots[from].value : collective::poison<T>();
        for (uint i = 0; i < count; ++i) slots[i].value = chosen;
    };
    return work_group::collect(file, line, value, spread);
}

inline void work_group_barrier(const char *file, int line, cl_mem_fence_flags flags,
                               memory_scope scope = memory_scope_work_group) {
    if (c11::is_wide(scope)) atomic_work_item_fence(flags, memory_order_release, scope);
    platform::barrier(file, line, flags);
    if (c11::is_wide(scope)) atomic_work_item_fence(flags, memory_order_acquire, scope);
}

}  // namespace kg
