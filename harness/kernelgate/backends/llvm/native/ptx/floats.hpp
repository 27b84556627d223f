// Float arithmetic. A type narrower than double is computed in double, exactly or to odd, and then
// rounded once. The approximate instructions are as exact as the host's libm.

namespace kg::ptx {

namespace rounded = cuda::rounded;

template <class M> constexpr Rounding ROUNDING = M::has(RZ)   ? Rounding::rz
                                                 : M::has(RM) ? Rounding::rd
                                                 : M::has(RP) ? Rounding::ru
                                                              : Rounding::rn;
template <class T> constexpr bool IS_DOUBLE = __is_same(T, f64);
template <class T> constexpr u64 SIGN = 1ul << (WIDTH<T> - 1);

template <class T> bool is_tiny(T x) {
    return (bits_of(x) & ~SIGN<T>) < 1ul << format_of<T>().fraction;
}

template <class M, class T> T flushed(T x) {
    return M::has(FTZ) && is_tiny(x) ? get<T>(bits_of(x) & SIGN<T>) : x;
}

template <class M, class T> double value_of(T x) {
    if constexpr (__is_floating_point(T)) return flushed<M>(x);
    else return decode(bits_of(flushed<M>(x)), T::FORMAT);
}

template <class M, class T> T result_of(double x) {
    if (M::has(SAT)) x = x > 1 ? 1 : x > 0 ? x : 0;
    if (M::has(RELU)) x = x <= 0 ? 0 : x;
    if constexpr (IS_DOUBLE<T>) return flushed<M>(x);
    else return flushed<M>(get<T>(encode(x, format_of<T>(), ROUNDING<M>, M::has(SATFINITE))));
}

template <class M, class T> T add(T a, T b) {
    if constexpr (IS_DOUBLE<T>) return rounded::add(ROUNDING<M>, a, b);
    else return result_of<M, T>(sum_to_odd(value_of<M>(a), value_of<M>(b), ROUNDING<M>));
}

template <class M, class T> T neg(T a) { return get<T>(bits_of(flushed<M>(a)) ^ SIGN<T>); }
template <class M, class T> T abs(T a) { return get<T>(bits_of(flushed<M>(a)) & ~SIGN<T>); }
template <class M, class T> T sub(T a, T b) { return add<M>(a, neg<M>(b)); }

template <class M, class T> T copysign(T sign, T b) {
    return get<T>((bits_of(sign) & SIGN<T>) | bits_of(abs<M>(b)));
}

template <class M, class T> T mul(T a, T b) {
    if constexpr (IS_DOUBLE<T>) return rounded::mul(ROUNDING<M>, a, b);
    else return result_of<M, T>(value_of<M>(a) * value_of<M>(b));
}

template <class M, class T> T fma(T a, T b, T c) {
    if constexpr (IS_DOUBLE<T>) return rounded::fma(ROUNDING<M>, a, b, c);
    else
        return result_of<M, T>(
            sum_to_odd(value_of<M>(a) * value_of<M>(b), value_of<M>(c), ROUNDING<M>));
}

// In double, an inexact quotient or root of floats is too far from a float to round otherwise.
template <class M, class T> T div(T a, T b) {
    const double x = value_of<M>(a), y = value_of<M>(b);
    if (IS_DOUBLE<T>) return result_of<M, T>(rounded::div(ROUNDING<M>, x, y));
    // It multiplies by the reciprocal, which is flushed.
    if (M::has(APPROX) && __builtin_fabs(y) > 0x1p126) return x * __builtin_copysign(0, y);
    return result_of<M, T>(x / y);
}

template <class M, class T> T rcp(T a) {
    return M::has(APPROX) ? result_of<M, T>(1 / value_of<M>(a)) : div<M>(T(1), a);
}

template <class M, class T> T sqrt(T a) {
    if constexpr (IS_DOUBLE<T>) return rounded::sqrt(ROUNDING<M>, a);
    else return result_of<M, T>(__builtin_sqrt(value_of<M>(a)));
}

#define KG_APPROXIMATE(name, function) \
    template <class M, class T> T name(T a) { return result_of<M, T>(function(value_of<M>(a))); }
KG_APPROXIMATE(rsqrt, 1 / __builtin_sqrt)
KG_APPROXIMATE(sin, __builtin_sin)
KG_APPROXIMATE(cos, __builtin_cos)
KG_APPROXIMATE(lg2, __builtin_log2)
KG_APPROXIMATE(ex2, __builtin_exp2)
KG_APPROXIMATE(tanh, __builtin_tanh)
#undef KG_APPROXIMATE

template <class M, class T> T extreme(T a, T b, bool lower) {
    double x = value_of<M>(a), y = value_of<M>(b);
    if (M::has(ABS)) x = __builtin_fabs(x), y = __builtin_fabs(y);
    const bool x_is_lower = x < y || (x == y && __builtin_signbit(x));
    double chosen = x != x ? y : y != y ? x : x_is_lower == lower ? x : y;
    if (M::has(NAN) && (x != x || y != y)) chosen = x + y;
    if (M::has(XORSIGN) && (bits_of(a) ^ bits_of(b)) & SIGN<T>) chosen = -chosen;
    return result_of<M, T>(chosen);
}
template <class M, class T> T min(T a, T b) { return extreme<M>(a, b, true); }
template <class M, class T> T max(T a, T b) { return extreme<M>(a, b, false); }

// To PTX, zero is a normal number.
template <class M, class T> bool testp(T a) {
    const bool subnormal = is_tiny(a) && a != 0;
    if (M::has(FINITE)) return __builtin_isfinite(a);
    if (M::has(INFINITE)) return __builtin_isinf(a);
    if (M::has(NORMAL)) return __builtin_isfinite(a) && !subnormal;
    return M::has(SUBNORMAL) ? subnormal : (a == a) == M::has(NUMBER);
}

}  // namespace kg::ptx
