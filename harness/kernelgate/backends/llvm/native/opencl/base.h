// What clang's OpenCL mode expects of a header. It declares the built-in functions itself.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#pragma OPENCL EXTENSION cl_clang_storage_class_specifiers : enable
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable  // For printf alone.

// clang looks for these to decide which built-ins exist.
#define __opencl_subgroup_builtins 1
#ifdef cl_khr_integer_dot_product
#define __opencl_c_integer_dot_product_input_4x8bit 1
#define __opencl_c_integer_dot_product_input_4x8bit_packed 1
#endif
#if __OPENCL_C_VERSION__ < 200
#define __opencl_c_named_address_space_builtins 1
#endif

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned long size_t;
typedef long ptrdiff_t;
typedef long intptr_t;
typedef unsigned long uintptr_t;
typedef uint cl_mem_fence_flags;

#define KG_VECTOR(T, n) typedef T T##n __attribute__((ext_vector_type(n)));
#define KG_VECTORS(T) \
    KG_VECTOR(T, 2) KG_VECTOR(T, 3) KG_VECTOR(T, 4) KG_VECTOR(T, 8) KG_VECTOR(T, 16)
KG_VECTORS(char) KG_VECTORS(uchar) KG_VECTORS(short) KG_VECTORS(ushort)
KG_VECTORS(int) KG_VECTORS(uint) KG_VECTORS(long) KG_VECTORS(ulong)
KG_VECTORS(float) KG_VECTORS(double)
#ifdef cl_khr_fp16
KG_VECTORS(half)
#endif
#undef KG_VECTORS
#undef KG_VECTOR

typedef enum memory_scope {
    memory_scope_work_item,
    memory_scope_work_group,
    memory_scope_device,
    memory_scope_all_svm_devices,
    memory_scope_all_devices = memory_scope_all_svm_devices,
    memory_scope_sub_group,
} memory_scope;

typedef enum memory_order {
    memory_order_relaxed = 0,
    memory_order_acquire = 2,
    memory_order_release,
    memory_order_acq_rel,
    memory_order_seq_cst,
} memory_order;

#define CLK_IMAGE_MEM_FENCE CLK_GLOBAL_MEM_FENCE  // An image is a buffer.
#define ATOMIC_VAR_INIT(x) (x)
#define ATOMIC_FLAG_INIT 0

int printf(__constant const char *format, ...);

#include <kernelgate/predefined.h>

#pragma OPENCL EXTENSION __cl_clang_variadic_functions : disable
