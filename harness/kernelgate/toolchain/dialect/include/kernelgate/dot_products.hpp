// cl_khr_integer_dot_product: dot products of four bytes, in a vector or packed into a uint.
#pragma once
#include <kernelgate/integer.hpp>

namespace kg {

template <class A, class B, when<sizeof(A) == 1 && sizeof(B) == 1> = 0>
either<is_signed<A> || is_signed<B>, int, uint> dot(vec<A, 4> a, vec<B, 4> b) {
    int sum = 0;
    KG_EACH_LANE(i, 4) sum += a[i] * b[i];
    return sum;
}

template <class A, class B, class Sum> Sum dot_acc_sat(vec<A, 4> a, vec<B, 4> b, Sum sum) {
    return integers::add_sat<Sum>(kg::dot(a, b), sum);
}

#define KG_PACKED_DOT(signs, A, B, Sum)                                  \
    template <class = void> Sum dot_4x8packed_##signs##_##Sum(uint a, uint b) { \
        return kg::dot(bit_copy<A>(a), bit_copy<B>(b));                  \
    }                                                                    \
    template <class = void>                                              \
    Sum dot_acc_sat_4x8packed_##signs##_##Sum(uint a, uint b, Sum sum) { \
        return kg::dot_acc_sat(bit_copy<A>(a), bit_copy<B>(b), sum);     \
    }
KG_PACKED_DOT(uu, uchar4, uchar4, uint)
KG_PACKED_DOT(us, uchar4, char4, int)
KG_PACKED_DOT(su, char4, uchar4, int)
KG_PACKED_DOT(ss, char4, char4, int)
#undef KG_PACKED_DOT

}  // namespace kg
