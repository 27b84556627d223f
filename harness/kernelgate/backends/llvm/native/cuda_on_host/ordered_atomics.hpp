// nvcc's `__nv_atomic_*` functions, which take a memory order and a scope.
#pragma once

// The orders have the numbers of the compiler's own.
enum {
    __NV_ATOMIC_RELAXED, __NV_ATOMIC_CONSUME, __NV_ATOMIC_ACQUIRE,
    __NV_ATOMIC_RELEASE, __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_SEQ_CST
};
enum {
    __NV_THREAD_SCOPE_THREAD, __NV_THREAD_SCOPE_BLOCK, __NV_THREAD_SCOPE_CLUSTER,
    __NV_THREAD_SCOPE_DEVICE, __NV_THREAD_SCOPE_SYSTEM
};

// The race check reads the order from the instruction, and the scope from the name of a function
// around it. Inlining makes both plain, since callers must give constants. A cluster is one block.
#define KG_INLINE __attribute__((always_inline)) inline
namespace kg::cuda {
template <class Atomic> KG_INLINE auto run_in_block(Atomic atomic) { return atomic(); }
}  // namespace kg::cuda
#define KG_SCOPE int scope = __NV_THREAD_SCOPE_SYSTEM
#define KG_SCOPED(...)                                                                  \
    {                                                                                   \
        const auto atomic = [&]() __attribute__((always_inline)) { return __VA_ARGS__; }; \
        return scope < __NV_THREAD_SCOPE_DEVICE ? kg::cuda::run_in_block(atomic) : atomic(); \
    }
#define KG_ATOMIC template <class T> KG_INLINE
#define KG_VALUE kg::cuda::Given<T>

KG_INLINE void __nv_atomic_thread_fence(int order, KG_SCOPE) KG_SCOPED(__atomic_thread_fence(order))
KG_ATOMIC void __nv_atomic_load(const T *place, T *old, int order, KG_SCOPE)
    KG_SCOPED(__atomic_load(const_cast<T *>(place), old, order))
KG_ATOMIC T __nv_atomic_load_n(const T *place, int order, KG_SCOPE)
    KG_SCOPED(__atomic_load_n(place, order))
KG_ATOMIC void __nv_atomic_store(T *place, const T *x, int order, KG_SCOPE)
    KG_SCOPED(__atomic_store(place, const_cast<T *>(x), order))
KG_ATOMIC void __nv_atomic_store_n(T *place, KG_VALUE x, int order, KG_SCOPE)
    KG_SCOPED(__atomic_store_n(place, x, order))
KG_ATOMIC void __nv_atomic_exchange(T *place, T *x, T *old, int order, KG_SCOPE)
    KG_SCOPED(__atomic_exchange(place, x, old, order))
KG_ATOMIC T __nv_atomic_exchange_n(T *place, KG_VALUE x, int order, KG_SCOPE)
    KG_SCOPED(__atomic_exchange_n(place, x, order))
KG_ATOMIC bool __nv_atomic_compare_exchange(T *place, T *expected, T *x, bool, int order,
                                            int failing, KG_SCOPE)
    KG_SCOPED(__atomic_compare_exchange(place, expected, x, false, order, failing))
KG_ATOMIC bool __nv_atomic_compare_exchange_n(T *place, T *expected, KG_VALUE x, bool, int order,
                                              int failing, KG_SCOPE)
    KG_SCOPED(__atomic_compare_exchange_n(place, expected, x, false, order, failing))

#define KG_FETCH(name)                                                                  \
    KG_ATOMIC T __nv_atomic_fetch_##name(T *place, KG_VALUE x, int order, KG_SCOPE)     \
        KG_SCOPED(__atomic_fetch_##name(place, x, order))                               \
    KG_ATOMIC void __nv_atomic_##name(T *place, KG_VALUE x, int order, KG_SCOPE) {      \
        __nv_atomic_fetch_##name(place, x, order, scope);                               \
    }
KG_FETCH(add) KG_FETCH(sub) KG_FETCH(and) KG_FETCH(or) KG_FETCH(xor) KG_FETCH(min) KG_FETCH(max)

#undef KG_FETCH
#undef KG_VALUE
#undef KG_ATOMIC
#undef KG_SCOPED
#undef KG_SCOPE
#undef KG_INLINE
