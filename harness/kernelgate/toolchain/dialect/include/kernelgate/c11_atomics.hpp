// OpenCL C 2.0's atomics, with their orders and scopes. The platform has `ordered_fence`.
#pragma once
#include <kernelgate/atomics.hpp>
#include <kernelgate/work_items.hpp>

namespace kg {

// The orders have the numbers of clang's __ATOMIC_RELAXED and its kin.
enum memory_order : uint {
    memory_order_relaxed = 0,
    memory_order_acquire = 2,
    memory_order_release = 3,
    memory_order_acq_rel = 4,
    memory_order_seq_cst = 5,
};
enum memory_scope : uint {
    memory_scope_work_item,
    memory_scope_work_group,
    memory_scope_device,
    memory_scope_all_devices,
    memory_scope_sub_group,
};

using atomic_flag = int;
using atomic_int = int;
using atomic_uint = uint;
using atomic_long = long;
using atomic_ulong = ulong;
using atomic_float = float;
using atomic_double = double;

#define KG_INLINED __attribute__((always_inline))

namespace c11 {

inline bool is_wide(memory_scope scope) {
    return scope == memory_scope_device || scope == memory_scope_all_devices;
}

// The race check learns an atomic's scope from the end of this name.
template <class Operation> KG_INLINED inline auto run_in_block(Operation operation) {
    return operation();
}

template <class Operation> KG_INLINED inline auto run(memory_scope scope, Operation operation) {
    return is_wide(scope) ? operation() : run_in_block(operation);
}

#ifdef KG_CUDA
// CUDA's atomics are relaxed. A fence on each side of one makes it sequentially consistent.
struct Fenced {
    const bool ordered, wide;
    Fenced(uint order, memory_scope scope) : ordered(order), wide(is_wide(scope)) { fence(); }
    ~Fenced() { fence(); }
    void fence() const { platform::ordered_fence(~0u, ordered, ordered, wide); }
};

template <class T> T fetch_sub(T *p, T x) {
    return atomics::fetch_add(p, (T)(0 - (unsigned_like<T>)x));
}
using atomics::fetch_add, atomics::fetch_and, atomics::fetch_or, atomics::fetch_xor;
using atomics::fetch_max, atomics::fetch_min;

template <class T> bool compare_exchange(T *p, T *expected, T x) {
    using Bits = atomics::bits<T>;
    const Bits hoped = bit_copy<Bits>(*expected);
    const Bits found = atomics::fetch_cmpxchg((Bits *)p, hoped, bit_copy<Bits>(x));
    if (found != hoped) *expected = bit_copy<T>(found);
    return found == hoped;
}
#endif

}  // namespace c11

#define KG_SCOPE memory_scope scope = memory_scope_device
// An operation as an expression for CUDA, and then as statements with clang's built-ins.
#ifdef KG_CUDA
#define KG_SCOPED(order, on_cuda, ...) [&] { c11::Fenced both(order, scope); return on_cuda; }()
#else
#define KG_SCOPED(order, on_cuda, ...) c11::run(scope, [&]() KG_INLINED { __VA_ARGS__; })
#endif
#define KG_FUNCTION template <class T> KG_INLINED inline

KG_FUNCTION void atomic_init(volatile T *p, plain<T> x) { *(T *)p = x; }

KG_FUNCTION T atomic_load_explicit(volatile T *p, memory_order order, KG_SCOPE) {
    return KG_SCOPED(order, (T)*p, T old; __atomic_load((T *)p, &old, order); return old);
}
KG_FUNCTION void atomic_store_explicit(volatile T *p, plain<T> x, memory_order order, KG_SCOPE) {
    KG_SCOPED(order, (void)(*p = x), __atomic_store((T *)p, &x, order));
}
KG_FUNCTION T atomic_exchange_explicit(volatile T *p, plain<T> x, memory_order order, KG_SCOPE) {
    return KG_SCOPED(order, atomics::fetch_xchg((T *)p, x),
                     T old; __atomic_exchange((T *)p, &x, &old, order); return old);
}
KG_FUNCTION bool atomic_flag_test_and_set_explicit(volatile T *p, memory_order order, KG_SCOPE) {
    return atomic_exchange_explicit(p, 1, order, scope);
}
KG_FUNCTION void atomic_flag_clear_explicit(volatile T *p, memory_order order, KG_SCOPE) {
    atomic_store_explicit(p, 0, order, scope);
}

// Without `_explicit`, each is sequentially consistent on the device.
#define KG_IMPLICIT(name, ...)                                                  \
    template <class... Argument> KG_INLINED inline auto name(Argument... each) { \
        return name##_explicit(each..., __VA_ARGS__);                            \
    }
#define KG_FETCH(name)                                                                            \
    KG_FUNCTION T atomic_fetch_##name##_explicit(volatile T *p, plain<T> x, memory_order order,   \
                                                 KG_SCOPE) {                                      \
        return KG_SCOPED(order, c11::fetch_##name((T *)p, x),                                     \
                         return __atomic_fetch_##name((T *)p, x, order));                         \
    }                                                                                             \
    KG_IMPLICIT(atomic_fetch_##name, memory_order_seq_cst)
#define KG_COMPARE(name)                                                                          \
    KG_FUNCTION bool name##_explicit(volatile T *p, T *expected, plain<T> x, memory_order success, \
                                     memory_order failure, KG_SCOPE) {                            \
        return KG_SCOPED(                                                                         \
            success | failure, c11::compare_exchange((T *)p, expected, x),                        \
            return __atomic_compare_exchange((T *)p, expected, &x, false, success, failure));     \
    }                                                                                             \
    KG_IMPLICIT(name, memory_order_seq_cst, memory_order_seq_cst)
KG_FETCH(add) KG_FETCH(sub) KG_FETCH(min) KG_FETCH(max) KG_FETCH(and) KG_FETCH(or) KG_FETCH(xor)
KG_COMPARE(atomic_compare_exchange_strong)
KG_COMPARE(atomic_compare_exchange_weak)
KG_IMPLICIT(atomic_load, memory_order_seq_cst)
KG_IMPLICIT(atomic_store, memory_order_seq_cst)
KG_IMPLICIT(atomic_exchange, memory_order_seq_cst)
KG_IMPLICIT(atomic_flag_test_and_set, memory_order_seq_cst)
KG_IMPLICIT(atomic_flag_clear, memory_order_seq_cst)

inline void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                   memory_scope scope) {
    const bool both = order == memory_order_acq_rel || order == memory_order_seq_cst;
    platform::ordered_fence(flags, both || order == memory_order_acquire,
                            both || order == memory_order_release, c11::is_wide(scope));
}

#undef KG_COMPARE
#undef KG_FETCH
#undef KG_IMPLICIT
#undef KG_FUNCTION
#undef KG_SCOPED
#undef KG_SCOPE
#undef KG_INLINED

}  // namespace kg
