// The operations that sub-groups and work-groups reduce and scan with.
#pragma once
#include <kernelgate/portable.hpp>

namespace kg::collective {

// Integers wrap, whatever order their terms come in.
template <class T> using Wrapping = either<is_floating<T>, T, ulong>;

template <class T> T extreme(bool high) {
    if constexpr (is_floating<T>) return (T)(high ? kg_infinity : -kg_infinity);
    else return high ? highest<T> : lowest<T>;
}

// For a value that is undefined. Sound code may fetch one, and never uses it.
template <class T> T poison() {
    T made;
    for (uint i = 0; i < sizeof made; ++i) reinterpret_cast<uchar *>(&made)[i] = 0xff;
    return made;
}

#define KG_OPERATION(name, neutral, joined)                               \
    struct with_##name {                                                  \
        template <class T> static T identity() { return (T)(neutral); }   \
        template <class T> static T join(T a, T b) { return (T)(joined); } \
    };
KG_OPERATION(add, 0, (Wrapping<T>)a + (Wrapping<T>)b)
KG_OPERATION(mul, 1, (Wrapping<T>)a * (Wrapping<T>)b)
// As fmin and fmax do, these pass over a NaN.
KG_OPERATION(min, extreme<T>(true), b < a || a != a ? b : a)
KG_OPERATION(max, extreme<T>(false), b > a || a != a ? b : a)
KG_OPERATION(and, ~0, a & b)
KG_OPERATION(or, 0, a | b)
KG_OPERATION(xor, 0, a ^ b)
KG_OPERATION(logical_and, 1, a && b)
KG_OPERATION(logical_or, 0, a || b)
KG_OPERATION(logical_xor, 0, !a != !b)
#undef KG_OPERATION

}  // namespace kg::collective
