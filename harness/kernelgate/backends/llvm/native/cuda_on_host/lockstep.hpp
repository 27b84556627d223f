// The warp functions that take no mask, and act on the active lanes: AMD's, and NVIDIA's before Volta.
#pragma once

#define KG_AT kg::cuda::Place at = {}

inline kg::cuda::Mask __ballot(int p, KG_AT) {
    return kg::cuda::lanes_with(kg::cuda::meet_active(p != 0, at), true);
}
inline int __any(int p, KG_AT) { return __ballot(p, at) != 0; }
inline int __all(int p, KG_AT) { return !__ballot(!p, at); }

#define KG_SHUFFLE(name, kind, T, Operand)                                           \
    inline T name(T x, Operand operand, int width = kg::cuda::LANES, KG_AT) {        \
        return kg::cuda::shuffle_active(kg::cuda::Shuffle::kind, x, operand, width, at); \
    }
#define KG_SHUFFLES(T)                                                               \
    KG_SHUFFLE(__shfl, index, T, int) KG_SHUFFLE(__shfl_xor, butterfly, T, int)      \
    KG_SHUFFLE(__shfl_up, up, T, unsigned) KG_SHUFFLE(__shfl_down, down, T, unsigned)
KG_SHUFFLES(int) KG_SHUFFLES(unsigned) KG_SHUFFLES(long) KG_SHUFFLES(unsigned long)
KG_SHUFFLES(long long) KG_SHUFFLES(unsigned long long) KG_SHUFFLES(float) KG_SHUFFLES(double)
#undef KG_SHUFFLES
#undef KG_SHUFFLE
#undef KG_AT
