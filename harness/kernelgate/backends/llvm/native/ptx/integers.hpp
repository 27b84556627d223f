// Integer arithmetic, logic, bit fields and the video instructions.

namespace kg::ptx {

// Holds a sum or a product of any two integers, or its low 128 bits.
using Exact = __int128;

template <class T> T clamped(Exact x) {
    const Exact highest = low_bits<T>(~0ul) >> __is_signed(T),
                lowest = __is_signed(T) ? ~highest : 0;
    return x < lowest ? lowest : x > highest ? highest : x;
}

template <class M, class T> T add_with(T a, T b, bool carry) {
    const Exact sum = Exact(low_bits<T>(a)) + low_bits<T>(b) + carry;
    if (M::has(CC)) carries[thread_number()] = sum >> WIDTH<T>;
    return M::has(SAT) ? clamped<T>(Exact(a) + b) : T(sum);
}

template <class M, class T> T subtract_with(T a, T b, bool borrow) {
    const Exact difference = Exact(low_bits<T>(a)) - low_bits<T>(b) - borrow;
    if (M::has(CC)) carries[thread_number()] = difference < 0;
    return M::has(SAT) ? clamped<T>(Exact(a) - b) : T(difference);
}

template <class M, class T> T integer_add(T a, T b) { return add_with<M>(a, b, false); }
template <class M, class T> T integer_sub(T a, T b) { return subtract_with<M>(a, b, false); }
template <class M, class T> T addc(T a, T b) { return add_with<M>(a, b, carries[thread_number()]); }
template <class M, class T> T subc(T a, T b) {
    return subtract_with<M>(a, b, carries[thread_number()]);
}

template <class M, class T> auto integer_mul(T a, T b) {
    const unsigned __int128 product = (unsigned __int128)Exact(a) * (unsigned __int128)Exact(b);
    if constexpr (M::has(WIDE)) return u64(product);
    else return T(M::has(HI) ? product >> WIDTH<T> : product);
}

template <class M, class T, class Sum> Sum integer_mad(T a, T b, Sum c) {
    return add_with<M>(Sum(integer_mul<M>(a, b)), c, false);
}
template <class M, class T> T madc(T a, T b, T c) { return addc<M>(integer_mul<M>(a, b), c); }

template <class M, class T> u32 mad24(T a, T b, T c = 0) {
    const s64 product = s64(T(u32(a) << 8) >> 8) * (T(u32(b) << 8) >> 8);
    return u32(M::has(HI) ? product >> 16 : product) + u32(c);
}

// PTX leaves a division by zero unspecified, and it does not trap.
template <class M, class T> T integer_div(T a, T b) {
    return !b ? T(-1) : __is_signed(T) && b == T(-1) ? T(-u64(a)) : T(a / b);
}
template <class M, class T> T integer_rem(T a, T b) {
    return !b ? T(-1) : __is_signed(T) && b == T(-1) ? T(0) : T(a % b);
}

template <class M, class T> T rectified(T x) { return M::has(RELU) && x < 0 ? 0 : x; }
template <class M, class T> T integer_min(T a, T b) { return rectified<M>(a < b ? a : b); }
template <class M, class T> T integer_max(T a, T b) { return rectified<M>(a > b ? a : b); }
template <class M, class T> T integer_neg(T a) { return -u64(a); }
template <class M, class T> T integer_abs(T a) { return a < 0 ? -u64(a) : a; }
template <class M, class T> T sad(T a, T b, T c) { return c + (a < b ? u64(b) - a : u64(a) - b); }

template <class M, class T> T bit_and(T a, T b) { return a & b; }
template <class M, class T> T bit_or(T a, T b) { return a | b; }
template <class M, class T> T bit_xor(T a, T b) { return a ^ b; }
template <class M, class T> T bit_not(T a) { return __is_same(T, pred) ? !a : ~u64(a); }
template <class M, class T> T bit_cnot(T a) { return !a; }

template <class M, class T> T shl(T a, u32 by) { return by < WIDTH<T> ? u64(a) << by : 0; }
template <class M, class T> T shr(T a, u32 by) { return by < WIDTH<T> ? a >> by : -T(a < 0); }
template <class M> u32 within_word(u32 count) {
    return M::has(CLAMP) && count > 31 ? 32 : count & 31;
}

template <class M, class T> u32 shf(u32 low, u32 high, u32 by) {
    by = within_word<M>(by);
    return M::has(L) ? joined(low, high) << by >> 32 : joined(low, high) >> by;
}

template <class M, class T> u32 popc(T a) { return __builtin_popcountl(a); }
template <class M, class T> u32 clz(T a) {
    return a ? __builtin_clzl(a) - (64 - WIDTH<T>) : WIDTH<T>;
}
template <class M, class T> T brev(T a) { return __builtin_bitreverse64(a) >> (64 - WIDTH<T>); }

template <class M, class T> u32 bfind(T a) {
    const u64 bits = a < 0 ? ~a : a;
    if (!bits) return ~0u;
    const u32 highest = 63 - __builtin_clzl(bits);
    return M::has(SHIFTAMT) ? WIDTH<T> - 1 - highest : highest;
}

inline u64 ones(u32 count) { return ~shl<With<>>(~0ul, count); }

// The low `count` bits, extended by the last of them if `T` is signed.
template <class T> T extended(T a, u32 count) {
    const bool negative = __is_signed(T) && count && shr<With<>>(a, count - 1) & 1;
    return negative ? a | ~ones(count) : a & ones(count);
}

template <class M, class T> T bfe(T a, u32 start, u32 count) {
    return extended(shr<M>(a, start & 0xff), count & 0xff);
}

template <class M, class T> T bfi(T field, T into, u32 start, u32 count) {
    const T mask = shl<M>(T(ones(count & 0xff)), start & 0xff);
    return (into & ~mask) | (shl<M>(field, start & 0xff) & mask);
}

template <class M, class T> u32 bmsk(u32 start, u32 count) {
    return ones(within_word<M>(count)) << within_word<M>(start);
}
template <class M, class T> T szext(T a, u32 count) { return extended(a, within_word<M>(count)); }

template <class M, class T> u32 fns(u32 mask, u32 base, s32 offset) {
    if (!offset) return shr<M>(mask, base) & 1 ? base : ~0u;
    const int step = offset < 0 ? -1 : 1;
    for (u32 at = base; at < 32; at += step)
        if (mask >> at & 1 && !(offset -= step)) return at;
    return ~0u;
}

template <class M, class T> u32 lop3(u32 a, u32 b, u32 c, u32 table) {
    const auto row = [&](int i) {
        return table >> i & 1 ? (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c) : 0;
    };
    return row(0) | row(1) | row(2) | row(3) | row(4) | row(5) | row(6) | row(7);
}

template <class M, class T> u32 prmt(u32 a, u32 b, u32 selector) {
    const auto byte = [&](u32 i) {
        const u32 s = selector & 3;
        const u32 from = M::has(F4E)    ? s + i
                         : M::has(B4E)  ? (s - i) & 7
                         : M::has(RC8)  ? s
                         : M::has(ECL)  ? (i > s ? i : s)
                         : M::has(ECR)  ? (i < s ? i : s)
                         : M::has(RC16) ? s % 2 * 2 + i % 2
                                        : selector >> 4 * i & 15;
        const s8 picked = joined(a, b) >> from % 8 * 8;
        return u8(from & 8 ? picked >> 7 : picked);
    };
    return joined(byte(0), byte(1), byte(2), byte(3));
}

// Field `i` of `count` in a word.
template <class T> s32 field(u32 word, int count, int i) {
    return extended(T(word >> i * (32 / count)), 32 / count);
}

template <class M, class T, class U> u32 dp4a(u32 a, u32 b, u32 sum) {
    for (int i = 0; i < 4; ++i) sum += field<T>(a, 4, i) * field<U>(b, 4, i);
    return sum;
}

template <class M, class T, class U> u32 dp2a(u32 a, u32 b, u32 sum) {
    for (int i = 0; i < 2; ++i) sum += field<T>(a, 2, i) * field<U>(b, 4, i + 2 * M::has(HI));
    return sum;
}

enum class Video { add, sub, avrg, absdiff, min, max, set };

template <class M> s32 video_result(Video operation, s32 x, s32 y) {
    switch (operation) {
    case Video::add: return x + y;
    case Video::sub: return x - y;
    case Video::avrg: return (x + y + (x + y >= 0)) >> 1;
    case Video::absdiff: return x < y ? y - x : x - y;
    case Video::min: return x < y ? x : y;
    case Video::max: return x > y ? x : y;
    default: return M::has(x < y ? LT : x > y ? GT : EQ);
    }
}

template <class M, Video Operation, int Count, class Result, class T, class U>
u32 video(u32 a, u32 b, u32 sum) {
    const s32 mask = ones(32 / Count), highest = mask >> __is_signed(Result),
              lowest = highest - mask;
    u32 merged = 0;
    for (int i = 0; i < Count; ++i) {
        s32 x = video_result<M>(Operation, field<T>(a, Count, i), field<U>(b, Count, i));
        if (M::has(SAT)) x = x < lowest ? lowest : x > highest ? highest : x;
        merged |= u32(x & mask) << i * (32 / Count);
        sum += x;
    }
    return M::has(ADD) ? sum : merged;
}

// `vset` has no type for its result.
template <class M, Video Operation, int Count, class T, class U> u32 video(u32 a, u32 b, u32 sum) {
    return video<M, Operation, Count, u32, T, U>(a, b, sum);
}

}  // namespace kg::ptx
