// What translated kernels need from SYCL, and what their entry points are made of.
//
// Parsing sycl.hpp would take nine tenths of each build. So this uses the DPC++ built-ins and
// attributes that sycl.hpp is written in, and names the SYCL feature that each stands for.
#pragma once

#define KG_SYCL 1
#define KG_CONSTANT const
// To the optimiser, `restrict` would promise that no other work-item writes during a barrier.
#define __restrict
#define __restrict__

#define KG_EXTERNAL __attribute__((sycl_device))
#define KG_LOCAL __attribute__((opencl_local))

// group_local_memory_for_overwrite: each call in the text becomes one variable of the group.
extern "C" KG_EXTERNAL KG_LOCAL unsigned char *__sycl_allocateLocalMemory(unsigned long size,
                                                                        unsigned long alignment);
#define KG_SHARED_REFERENCE(Type, name)    \
    [[maybe_unused]] Type &name = *(Type *)( \
        unsigned char *)__sycl_allocateLocalMemory(sizeof(Type), alignof(Type))

// ext::oneapi::experimental::printf
template <class... Args> KG_EXTERNAL int __spirv_ocl_printf(const char *format, Args... arguments);
template <class... Args>
__attribute__((always_inline)) inline int printf(const char *format, Args... arguments) {
    return __spirv_ocl_printf(format, arguments...);
}

// nd_item. These count dimensions as OpenCL does; runtime.cpp reverses the range for SYCL.
using kg_triple = unsigned long __attribute__((ext_vector_type(3)));
extern "C" const kg_triple __spirv_BuiltInLocalInvocationId, __spirv_BuiltInWorkgroupId,
    __spirv_BuiltInWorkgroupSize, __spirv_BuiltInNumWorkgroups;
extern "C" const unsigned __spirv_BuiltInWorkDim;

namespace kg::platform {

inline unsigned work_dim() { return __spirv_BuiltInWorkDim; }
inline unsigned long global_offset(unsigned) { return 0; }  // The driver refuses any other.

#define KG_ALONG(name, v) \
    inline unsigned long name(unsigned d) { return d == 0 ? v.x : d == 1 ? v.y : v.z; }
KG_ALONG(local_id, __spirv_BuiltInLocalInvocationId)
KG_ALONG(group_id, __spirv_BuiltInWorkgroupId)
KG_ALONG(local_size, __spirv_BuiltInWorkgroupSize)
KG_ALONG(num_groups, __spirv_BuiltInNumWorkgroups)
#undef KG_ALONG

// SPIR-V's scopes and memory semantics. ALL_MEMORY is local and global.
constexpr int DEVICE = 1, GROUP = 2;
constexpr int ACQ_REL = 0x8, SEQ_CST = 0x10, ALL_MEMORY = 0x100 | 0x200;

// group_barrier
inline void barrier(const char *, int, unsigned) {
    __spirv_ControlBarrier(GROUP, GROUP, SEQ_CST | ALL_MEMORY);
}

// atomic_fence, in the order that mem_fence means. With SEQ_CST, Intel's CPU runtime (2026.20)
// loses atomic additions that come before it.
inline void fence(unsigned) { __spirv_MemoryBarrier(DEVICE, ACQ_REL | ALL_MEMORY); }

}  // namespace kg::platform

namespace kg::entry {

template <int Index, class Function> struct Nth;
template <int Index, class... All> struct Nth<Index, void(All...)> {
    using type = __type_pack_element<Index, All...>;
};
template <int Index, class Function> using Parameter = typename Nth<Index, Function>::type;

// A kernel object has a Buffer, a Local or a Value for each parameter, and each is one argument.
template <class Pointer> using Buffer = char *;

// That of the widest type, `double16`.
struct alignas(128) Aligned {};

// work_group_memory: the compiler makes the parameter of `__init` the kernel's.
template <class Pointer>
struct __attribute__((sycl_special_class)) [[__sycl_detail__::sycl_type(work_group_memory)]] Local {
    KG_LOCAL Aligned *start;
    void __init(KG_LOCAL Aligned *given) { start = given; }
};

// As bytes, so that the compiler does not take a struct apart into several arguments.
template <class T> struct Value {
    char bytes[sizeof(T)];
};

template <class Pointer> Pointer unpack(char *buffer) { return (Pointer)buffer; }

template <class Pointer> Pointer unpack(const Local<Pointer> &local) {
    return (Pointer)(Aligned *)local.start;
}

template <class T> T unpack(const Value<T> &value) {
    alignas(T) char aligned[sizeof(T)];
    __builtin_memcpy(aligned, value.bytes, sizeof(T));
    return *reinterpret_cast<T *>(aligned);
}

// A kernel's name. spirv.py reads its place in the program and its parameters' sizes from that.
template <unsigned long... IndexAndSizes> struct Name;

// parallel_for
template <class Name, class Kernel> __attribute__((sycl_kernel)) void start(const Kernel &kernel) {
    kernel();
}

}  // namespace kg::entry
