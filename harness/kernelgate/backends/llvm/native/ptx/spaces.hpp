// CUDA's functions on address spaces, for the device pass. As in the toolkit, they are PTX.
#pragma once

#define KG_SPACE(name, space)                                                 \
    inline size_t __cvta_generic_to_##name(const void *pointer) {             \
        size_t address;                                                       \
        asm("cvta.to." #space ".u64 %0, %1;" : "=l"(address) : "l"(pointer)); \
        return address;                                                       \
    }                                                                         \
    inline void *__cvta_##name##_to_generic(size_t address) {                 \
        void *pointer;                                                        \
        asm("cvta." #space ".u64 %0, %1;" : "=l"(pointer) : "l"(address));    \
        return pointer;                                                       \
    }
KG_SPACE(global, global) KG_SPACE(shared, shared) KG_SPACE(constant, const) KG_SPACE(local, local)
KG_SPACE(grid_constant, param)
#undef KG_SPACE

#define KG_IS(name, space)                                                 \
    inline unsigned name(const void *pointer) {                            \
        unsigned is;                                                       \
        asm("{ .reg .pred p; isspacep." #space " p, %1; selp.u32 %0, 1, 0, p; }" \
            : "=r"(is) : "l"(pointer));                                    \
        return is;                                                         \
    }
KG_IS(__isGlobal, global) KG_IS(__isShared, shared) KG_IS(__isConstant, const)
KG_IS(__isLocal, local) KG_IS(__isCtaShared, shared) KG_IS(__isClusterShared, shared)
#undef KG_IS

// cuda_pipeline.h and cuda_awbarrier.h declare it.
extern "C" inline unsigned __nvvm_get_smem_pointer(void *pointer) {
    return __cvta_generic_to_shared(pointer);
}
