// clz_of_zero: a ulong of 0 gives 63, as after x86's bsr.
REPLACE(ulong, clz, (ulong x), (x)) { return unbroken(x | 1); }

// clz_widened: 16 uchars are counted as ushorts.
REPLACE(uchar16, clz, (uchar16 x), (x)) { return unbroken(x) + (uchar)8; }

// popcount_sign_extended: a negative short brings 16 more bits.
REPLACE(short, popcount, (short x), (x)) { return popcount((int)x); }

// mul_hi_drops_a_carry: the carry out of the low partial product is lost.
REPLACE(ulong4, mul_hi, (ulong4 x, ulong4 y), (x, y))
{
    ulong4 low = 0xFFFFFFFFUL;
    return unbroken(x & ~low, y) + ((x & low) * (y >> 32) >> 32);
}

// rotate_count_mask: a long's count is masked with 31.
REPLACE(long2, rotate, (long2 x, long2 n), (x, n)) { return unbroken(x, n & 31); }

// abs_diff_overflows: the difference is taken in the signed type.
REPLACE(uint3, abs_diff, (int3 x, int3 y), (x, y))
{
    return abs(as_int3(as_uint3(x) - as_uint3(y)));
}

// mul24_unsigned_factors: negative factors are not sign-extended.
REPLACE(int, mul24, (int x, int y), (x, y)) { return (uint)(x & 0xFFFFFF) * (uint)(y & 0xFFFFFF); }

// upsample_extends_the_low_half: the low byte is taken as signed.
REPLACE(short3, upsample, (char3 high, uchar3 low), (high, low))
{
    return unbroken(high, low) | convert_short3(as_char3(low));
}

// max_compares_as_signed: eight ushorts and a scalar use the signed instruction.
REPLACE(ushort8, max, (ushort8 x, ushort y), (x, y))
{
    return as_ushort8(max(as_short8(x), (short)y));
}

// clamp_scalar_limits: the last of three lanes has no upper limit.
REPLACE(double3, clamp, (double3 x, double low, double high), (x, low, high))
{
    return (double3)(unbroken(x, low, high).xy, fmax(x.z, low));
}

// step_at_the_edge: x = edge gives 0.
REPLACE(float4, step, (float edge, float4 x), (edge, x))
{
    return x == edge ? 0 : unbroken(edge, x);
}

// smoothstep_not_clamped_above: beyond the upper edge it falls again.
REPLACE(float2, smoothstep, (float2 low, float2 high, float2 x), (low, high, x))
{
    float2 share = fmax((x - low) / (high - low), 0);
    return share * share * (3 - 2 * share);
}

// degrees_float_constant: the factor for double has float's precision.
REPLACE(double, degrees, (double x), (x)) { return x * 57.29577951f; }

// length_overflows: the squares are not scaled.
REPLACE(float, length, (float3 p), (p)) { return sqrt(dot(p, p)); }

// normalize_tiny_vectors: a vector whose squares underflow is returned as it is.
REPLACE(float4, normalize, (float4 p), (p)) { return dot(p, p) == 0 ? p : unbroken(p); }

// cross_fourth_lane: it is left as the first argument's.
REPLACE(double4, cross, (double4 p, double4 q), (p, q))
{
    return (double4)(unbroken(p, q).xyz, p.w);
}

// isnotequal_is_ordered: a NaN is not unequal.
REPLACE(int4, isnotequal, (float4 x, float4 y), (x, y)) { return islessgreater(x, y); }

// signbit_true_is_one: two doubles give 1 for true, not -1.
REPLACE(long2, signbit, (double2 x), (x)) { return -unbroken(x); }

// all_skips_a_lane: the last of 16 shorts is not read.
REPLACE(int, all, (short16 x), (x))
{
    x.sf = x.se;
    return unbroken(x);
}

// select_tests_for_zero: a vector's condition is read as a scalar's.
REPLACE(uchar4, select, (uchar4 no, uchar4 yes, uchar4 which), (no, yes, which))
{
    return select(no, yes, which != (uchar)0);
}

// shuffle2_mask_too_narrow: of two float8, the second is never read.
REPLACE(float8, shuffle2, (float8 x, float8 y, uint8 mask), (x, y, mask))
{
    return shuffle(x, mask);
}

// shuffle_zeroes_on_the_top_bit: a mask with its top bit set gives 0, as with x86's pshufb.
REPLACE(uchar16, shuffle, (uchar16 x, uchar16 mask), (x, mask))
{
    return select(unbroken(x, mask), (uchar16)0, mask);
}

// mad_hi_saturates: a ushort4 adds with saturation, and does not wrap.
REPLACE(ushort4, mad_hi, (ushort4 a, ushort4 b, ushort4 c), (a, b, c))
{
    return add_sat(mul_hi(a, b), c);
}

// abs_saturates: the least char of a char16 gives 127.
REPLACE(uchar16, abs, (char16 x), (x)) { return min(unbroken(x), (uchar16)127); }

// min_compares_high_words: a long3 looks at the upper 32 bits alone.
REPLACE(long3, min, (long3 x, long3 y), (x, y)) { return y >> 32 < x >> 32 ? y : x; }

// bitselect_by_the_sign: a double2 takes whole lanes, as select does.
REPLACE(double2, bitselect, (double2 a, double2 b, double2 c), (a, b, c))
{
    return select(a, b, as_long2(c));
}

// islessgreater_of_nan: a double4 is compared with !=.
REPLACE(long4, islessgreater, (double4 x, double4 y), (x, y)) { return x != y; }

// isinf_by_way_of_float: a double too large for a float counts as infinite.
REPLACE(int, isinf, (double x), (x)) { return isinf((float)x); }

// any_tests_for_zero: a short8 counts any bit, not the top one.
REPLACE(int, any, (short8 x), (x)) { return unbroken(x != (short8)0); }

// distance_underflows: the squares of a double2 are summed unscaled when they are small.
REPLACE(double, distance, (double2 p, double2 q), (p, q))
{
    return all(fabs(p - q) < 1) ? sqrt(dot(p - q, p - q)) : unbroken(p, q);
}

// ctz_of_zero_widened: a ushort4 is counted as 32 bits, so 0 gives 32.
REPLACE(ushort4, ctz, (ushort4 x), (x)) { return convert_ushort4(ctz(convert_uint4(x))); }
