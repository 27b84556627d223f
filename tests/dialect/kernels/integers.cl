// Every integer built-in on every integer type. test_builtins.py reads the rows' order from here.
#define ROW(name, value) *out = (value), out += count

#define ALL_ROWS(T)                        \
    const T x = xs[i], y = ys[i], z = zs[i]; \
    ROW(abs, abs(x));                      \
    ROW(abs_diff, abs_diff(x, y));         \
    ROW(add_sat, add_sat(x, y));           \
    ROW(sub_sat, sub_sat(x, y));           \
    ROW(hadd, hadd(x, y));                 \
    ROW(rhadd, rhadd(x, y));               \
    ROW(clz, clz(x));                      \
    ROW(popcount, popcount(x));            \
    ROW(rotate, rotate(x, y));             \
    ROW(mul_hi, mul_hi(x, y));             \
    ROW(mad_hi, mad_hi(x, y, z));          \
    ROW(mad_sat, mad_sat(x, y, z));        \
    ROW(min, min(x, y));                   \
    ROW(max, max(x, y));                   \
    ROW(clamp, clamp(x, min(y, z), max(y, z)));

#define UPSAMPLE(T, U) ROW(upsample, upsample((T)xs[i], (U)ys[i]))

// The inputs hold one block of `count` values for each type. Results are widened to 64 bits.
#define BLOCK(T, last_row) { ALL_ROWS(T) last_row; i += count; }

__kernel void evaluate(__global const long *xs, __global const long *ys, __global const long *zs,
                       __global long *out) {
    const size_t count = get_global_size(0);
    size_t i = get_global_id(0);
    out += i;
    BLOCK(char, UPSAMPLE(char, uchar))
    BLOCK(uchar, UPSAMPLE(uchar, uchar))
    BLOCK(short, UPSAMPLE(short, ushort))
    BLOCK(ushort, UPSAMPLE(ushort, ushort))
    BLOCK(int, UPSAMPLE(int, uint))
    BLOCK(uint, UPSAMPLE(uint, uint))
    BLOCK(long, ROW(upsample, 0))
    BLOCK(ulong, ROW(upsample, 0))
}
