// round_adds_a_half: floor(|x| + 0.5) rounds the largest float below 0.5 up.
REPLACE(float, round, (float x), (x))
{
    return fabs(x) < 1 ? copysign(floor(fabs(x) + 0.5f), x) : unbroken(x);
}

// rint_ties_away: three lanes round ties away from zero.
REPLACE(float3, rint, (float3 x), (x)) { return round(x); }

// ceil_loses_minus_zero: it goes through an integer between -1 and 0.
REPLACE(double, ceil, (double x), (x)) { return x < 0 && x > -1 ? 0 : unbroken(x); }

// fma_not_fused: two lanes multiply, round, and add.
REPLACE(float2, fma, (float2 x, float2 y, float2 z), (x, y, z))
{
    volatile float2 product = x * y;
    return product + z;
}

// fma_by_way_of_double: the sum is rounded to double and then to float.
REPLACE(float, fma, (float x, float y, float z), (x, y, z))
{
    volatile double sum = (double)x * y + z;
    return fabs(sum) > FLT_MIN ? (float)sum : unbroken(x, y, z);
}

// remainder_ties_up: a quotient halfway between two whole numbers does not go to the even one.
REPLACE(float, remainder, (float x, float y), (x, y))
{
    float rest = unbroken(x, y);
    return 2 * fabs(rest) == fabs(y) ? copysign(rest, -x) : rest;
}

// convert_rte_ties_away: ties go away from zero.
REPLACE(int, convert_int_rte, (float x), (x)) { return unbroken(round(x)); }

// convert_rtn_eight_lanes: eight lanes truncate.
REPLACE(int8, convert_int8_rtn, (float8 x), (x)) { return convert_int8_rtz(x); }

// convert_long_rounds_twice: a long goes to float by way of double.
REPLACE(float, convert_float, (long x), (x))
{
    volatile double wide = x;
    return wide;
}

// convert_rtz_of_uint: the mode is ignored from 2^31 on.
REPLACE(float, convert_float_rtz, (uint x), (x)) { return x >> 31 ? (float)x : unbroken(x); }

// convert_rtp_underflow: a double too small for any float rounds up to 0.
REPLACE(float, convert_float_rtp, (double x), (x))
{
    return x > 0 && x < 0x1p-150 ? 0 : unbroken(x);
}

// convert_rtz_overflow: a double beyond the floats gives infinity, not the largest float.
REPLACE(float2, convert_float2_rtz, (double2 x), (x))
{
    return isinf(convert_float2(x)) ? convert_float2(x) : unbroken(x);
}

// convert_sat_at_two_to_31: the limit is compared as a float, so 2^31 itself wraps.
REPLACE(int, convert_int_sat, (float x), (x)) { return x == 0x1p31f ? INT_MIN : unbroken(x); }

// convert_sat_of_nan: NaN gives the least value.
REPLACE(short4, convert_short4_sat, (float4 x), (x)) { return unbroken(isnan(x) ? -INFINITY : x); }

// convert_sat_packs_as_signed: a uint from 2^31 on saturates to 0, as with x86's packus.
REPLACE(uchar, convert_uchar_sat, (uint x), (x)) { return convert_uchar_sat(as_int(x)); }

// convert_sat_sixteen_lanes: the upper eight lanes wrap.
REPLACE(uchar16, convert_uchar16_sat, (float16 x), (x))
{
    return (uchar16)(unbroken(x).lo, convert_uchar8(convert_uint8_sat(x.hi)));
}

// convert_ulong_top_bit: a double from 2^63 on goes through the signed instruction.
REPLACE(ulong, convert_ulong, (double x), (x)) { return x >= 0x1p63 ? 1UL << 63 : unbroken(x); }

// vstore_half_ties_away: a tie goes away from zero.
REPLACE(void, vstore_half, (float x, size_t at, global half *p), (x, at, p))
{
    unbroken(isnormal(x) ? as_float(as_uint(x) | 1) : x, at, p);
}

// vstore_half_rtz_overflow: a large float gives infinity, not 65504.
REPLACE(void, vstore_half4_rtz, (float4 x, size_t at, global half *p), (x, at, p))
{
    unbroken(fabs(x) >= 65536 ? x * INFINITY : x, at, p);
}

// vstore_half_double_rounds_twice: a double goes by way of float.
REPLACE(void, vstore_half_rte, (double x, size_t at, global half *p), (x, at, p))
{
    vstore_half_rte((float)x, at, p);
}

// vstore_half_local_mode: in local memory, _rtp rounds to nearest.
REPLACE(void, vstore_half2_rtp, (float2 x, size_t at, local half *p), (x, at, p))
{
    vstore_half2_rte(x, at, p);
}

// add_sat_least_value: two negative longs that sum to 0 by wrapping are missed.
REPLACE(long, add_sat, (long x, long y), (x, y))
{
    return x == LONG_MIN && y == x ? 0 : unbroken(x, y);
}

// sub_sat_symmetric: 16 shorts stop at -32767.
REPLACE(short16, sub_sat, (short16 x, short16 y), (x, y))
{
    return max(unbroken(x, y), (short)-32767);
}

// mad_sat_saturates_twice: the product is saturated before the sum.
REPLACE(int, mad_sat, (int x, int y, int z), (x, y, z)) { return add_sat(unbroken(x, y, 0), z); }

// rhadd_overflows: eight uints are summed in 32 bits.
REPLACE(uint8, rhadd, (uint8 x, uint8 y), (x, y)) { return (x + y + 1) >> 1; }

// hadd_toward_zero: a negative odd sum is divided, not shifted.
REPLACE(char, hadd, (char x, char y), (x, y)) { return (x + y) / 2; }

// trunc_by_way_of_int: a double3 below 2^52 goes through an int, which saturates.
REPLACE(double3, trunc, (double3 x), (x))
{
    return fabs(x) < 0x1p52 ? copysign(convert_double3(convert_int3_sat(x)), x) : x;
}

// convert_sat_rtp_wraps: a float4 is clamped before it is rounded up, so 65535.5 gives 0.
REPLACE(ushort4, convert_ushort4_sat_rtp, (float4 x), (x))
{
    return convert_ushort4(select(convert_int4(unbroken(x)), (int4)0, x > 65535 && x < 65536));
}

// convert_rtn_of_long_truncates: a long2 becomes a double2 toward zero.
REPLACE(double2, convert_double2_rtn, (long2 x), (x)) { return convert_double2_rtz(x); }

// vstorea_half_rtp_to_nearest: a float8 is rounded to nearest, not up.
REPLACE(void, vstorea_half8_rtp, (float8 x, size_t i, __global half *p), (x, i, p))
{
    vstorea_half8_rte(x, i, p);
}
