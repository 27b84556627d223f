// Moves, comparisons and conversions.

namespace kg::ptx {

template <class M, class T> T mov(T a) { return a; }
template <class M, class T> T selp(T a, T b, bool first) { return first ? a : b; }

template <class M, class T> auto number(T x) {
    if constexpr (__is_integral(T)) return x;
    else return value_of<M>(x);
}

template <class M, class T, class U> T slct(T a, T b, U c) { return number<M>(c) >= 0 ? a : b; }

template <class M, class T> Flagged<bool> setp(T a, T b, bool other = false) {
    const auto x = number<M>(a), y = number<M>(b);
    const bool holds = x < y    ? M::has(LT) || M::has(LO)
                       : x > y  ? M::has(GT) || M::has(HI)
                       : x == y ? M::has(EQ)
                                : M::has(NAN);
    const auto with_other = [&](bool p) {
        return M::has(AND) ? p && other : M::has(OR) ? p || other : p != other;
    };
    return {with_other(holds), with_other(!holds)};
}

template <class M, class Result, class T> Result set(T a, T b, bool other = false) {
    const bool holds = setp<M>(a, b, other).value;
    if constexpr (__is_integral(Result)) return holds ? -1 : 0;
    else return result_of<With<>, Result>(holds);
}

template <class M> double whole(double x) {
    return M::has(RZ)   ? __builtin_trunc(x)
           : M::has(RM) ? __builtin_floor(x)
           : M::has(RP) ? __builtin_ceil(x)
                        : __builtin_rint(x);
}

template <class Result, class T> Result integer_from(double x) {
    if (x != x) return IS_DOUBLE<T> || sizeof(Result) == 8 ? SIGN<Result> : 0;
    const double limit = double(SIGN<Result>) * (__is_signed(Result) ? 1 : 2);
    if (x >= limit) return clamped<Result>(Exact(1) << 64);
    return x <= (__is_signed(Result) ? -limit : 0) ? clamped<Result>(-(Exact(1) << 64)) : Result(x);
}

template <class M, class Result, class T> Result float_from(T a) {
    if constexpr (sizeof(T) < 8) {
        return result_of<M, Result>(a);
    } else if constexpr (!IS_DOUBLE<Result>) {
        return result_of<M, Result>(sum_to_odd((a >> 32) * 0x1p32, u32(a), Rounding::rn));
    } else if constexpr (__is_signed(T)) {
        return result_of<M, f64>(rounded::to_double(ROUNDING<M>, (long long)a));
    } else {
        return result_of<M, f64>(rounded::to_double(ROUNDING<M>, (unsigned long long)a));
    }
}

// In a conversion, `.ftz` applies only to floats of 32 bits.
template <class M, class T> struct For {
    static constexpr bool has(Modifier m) { return M::has(m) && (m != FTZ || __is_same(T, f32)); }
};

template <class M, class Result, class T> Result cvt(T a) {
    if constexpr (__is_integral(T) && __is_integral(Result)) {
        return M::has(SAT) ? clamped<Result>(a) : Result(a);
    } else if constexpr (__is_integral(T)) {
        return float_from<For<M, Result>, Result>(a);
    } else {
        double x = value_of<For<M, T>>(a);
        if (M::has(INTEGRAL)) x = whole<M>(x);
        if (M::has(RNA)) x *= 1 + 0x1p-40;  // Only a tie notices.
        if constexpr (__is_integral(Result)) return integer_from<Result, T>(x);
        else return result_of<For<M, Result>, Result>(x);
    }
}

}  // namespace kg::ptx
