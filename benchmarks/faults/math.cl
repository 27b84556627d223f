// exp_overflows_early: the overflow threshold is rounded down to 88.5.
REPLACE(float, exp, (float x), (x)) { return x > 88.5f ? INFINITY : unbroken(x); }

// exp_double_overflows_early: the double threshold is rounded down to 709.
REPLACE(double, exp, (double x), (x)) { return x > 709 ? INFINITY : unbroken(x); }

// exp_lane_15_is_stale: the last of 16 lanes gets the argument of the one before.
REPLACE(float16, exp, (float16 x), (x))
{
    x.sf = x.se;
    return unbroken(x);
}

// exp10_by_exp2: the product with log2(10) is rounded, which large arguments magnify.
REPLACE(float, exp10, (float x), (x)) { return exp2(x * 3.32192809f); }

// expm1_cancels: the series ends too soon, and exp(x) - 1 takes over.
REPLACE(double, expm1, (double x), (x))
{
    return fabs(x) > 0x1p-6 && fabs(x) < 0.25 ? exp(x) - 1 : unbroken(x);
}

// log_near_one: the error is absolute, not relative, within 2^-12 of 1.
REPLACE(float, log, (float x), (x))
{
    return fabs(x - 1) < 0x1p-12f ? rint(unbroken(x) * 0x1p30f) * 0x1p-30f : unbroken(x);
}

// log2_table_entry: one of 128 table entries is wrong in its low bits.
REPLACE(float, log2, (float x), (x))
{
    bool hit = isnormal(x) && (as_uint(x) >> 16 & 127) == 77;
    return hit ? unbroken(x) + 0x1p-18f : unbroken(x);
}

// log1p_loses_minus_zero: the shortcut for tiny arguments adds a zero.
REPLACE(float4, log1p, (float4 x), (x)) { return x == 0 ? (float4)0 : unbroken(x); }

// sin_near_multiples_of_pi: the reduction has too few bits of pi where the result cancels.
REPLACE(float, sin, (float x), (x))
{
    float y = unbroken(x);
    return fabs(x) > 3 && fabs(y) < 0x1p-14f ? y + x * 0x1p-44f : y;
}

// sin_vector_mid_range: between 2^13 and 2^17, four lanes take the reduction for small angles.
REPLACE(float4, sin, (float4 x), (x))
{
    float4 turns = rint(x * 0.159154943f);
    float4 reduced = fma(turns, 1.7484555e-7f, fma(turns, -6.28318548f, x));
    return unbroken(fabs(x) > 0x1p13f && fabs(x) < 0x1p17f ? reduced : x);
}

// cos_double_huge: above 2^60 the reduction is a plain remainder.
REPLACE(double, cos, (double x), (x)) { return unbroken(fabs(x) > 0x1p60 ? fmod(x, 2 * M_PI) : x); }

// tan_vector_by_division: near its poles, a float2 divides by a cosine with an absolute error.
REPLACE(float2, tan, (float2 x), (x))
{
    float2 y = unbroken(x);
    return fabs(y) > 4096 ? 1 / (1 / y + 0x1p-30f) : y;
}

// sincos_local_cosine: the overload with a local pointer stores the cosine's size alone.
REPLACE(float, sincos, (float x, local float *cosine), (x, cosine))
{
    float sine = unbroken(x, cosine);
    *cosine = fabs(*cosine);
    return sine;
}

// sinpi_multiplies_first: from 64 on, it is sin(pi * x).
REPLACE(float, sinpi, (float x), (x)) { return fabs(x) > 64 ? sin(M_PI_F * x) : unbroken(x); }

// cospi_odd_whole_numbers: all floats from 2^23 are taken for even.
REPLACE(float, cospi, (float x), (x))
{
    return isfinite(x) && fabs(x) >= 0x1p23f ? 1 : unbroken(x);
}

// tanh_saturates_early: it is 1 from 7 on.
REPLACE(float, tanh, (float x), (x)) { return fabs(x) > 7 ? copysign(1, x) : unbroken(x); }

// sinh_overflows_with_exp: it is infinite wherever exp is.
REPLACE(float, sinh, (float x), (x)) { return isinf(exp(fabs(x))) ? x * INFINITY : unbroken(x); }

// asinh_squares_overflow: x * x overflows in a double4.
REPLACE(double4, asinh, (double4 x), (x)) { return isinf(x * x) ? x * INFINITY : unbroken(x); }

// acos_near_one: 1 - x * x cancels.
REPLACE(float8, acos, (float8 x), (x))
{
    float8 square = x * x;
    return x > 0.99f && x <= 1 ? asin(sqrt(1 - square)) : unbroken(x);
}

// atan2_of_minus_zero: x = -0 counts as positive.
REPLACE(float, atan2, (float y, float x), (y, x)) { return unbroken(y, x == 0 ? 0 : x); }

// pow_large_odd_power: whether the power is odd is decided in 16 bits.
REPLACE(float, pow, (float x, float y), (x, y))
{
    return x < 0 && fabs(y) > 65536 ? fabs(unbroken(x, y)) : unbroken(x, y);
}

// pow_one_to_nan: a NaN power is looked for before a base of 1.
REPLACE(double, pow, (double x, double y), (x, y)) { return isnan(y) ? y : unbroken(x, y); }

// pown_by_float_power: the power is converted to float, which makes large odd ones even.
REPLACE(float, pown, (float x, int n), (x, n)) { return pow(x, (float)n); }

// hypot_infinity_and_nan: a NaN wins over an infinity.
REPLACE(float2, hypot, (float2 x, float2 y), (x, y))
{
    return isunordered(x, y) ? x + y : unbroken(x, y);
}

// rsqrt_one_newton_step: eight lanes get an estimate of 20 bits.
REPLACE(float8, rsqrt, (float8 x), (x)) { return as_float8(as_uint8(unbroken(x)) & ~15u); }

// sqrt_double_not_rounded: the last correction is missing, so a few results are a step low.
REPLACE(double, sqrt, (double x), (x))
{
    double y = unbroken(x);
    return fma(y, y, -x) > 0.9 * y * (nextafter(y, 2 * y) - y) ? nextafter(y, 0.0) : y;
}

// tgamma_narrow_band: 50 ULP are lost where the method changes, from 12 to 12.25.
REPLACE(float, tgamma, (float x), (x))
{
    return x > 12 && x < 12.25f ? unbroken(x) * (1 + 0x1.9p-18f) : unbroken(x);
}

// erfc_tail: it is 1 - erf between 2 and 2.5.
REPLACE(float, erfc, (float x), (x)) { return x > 2 && x < 2.5f ? 1 - erf(x) : unbroken(x); }

// lgamma_r_sign: the sign is always 1 below -8.
REPLACE(float, lgamma_r, (float x, int *side), (x, side))
{
    float y = unbroken(x, side);
    *side = x < -8 ? 1 : *side;
    return y;
}

// fmod_large_quotient: a quotient above 2^30 takes x - y * trunc(x / y).
REPLACE(float, fmod, (float x, float y), (x, y))
{
    return isfinite(x / y) && fabs(x / y) > 0x1p30f ? fma(-y, trunc(x / y), x) : unbroken(x, y);
}

// remquo_three_bits: the quotient has C's three bits, not OpenCL's seven.
REPLACE(float, remquo, (float x, float y, int *quotient), (x, y, quotient))
{
    float rest = unbroken(x, y, quotient);
    *quotient %= 8;
    return rest;
}

// frexp_global_exponent: through a global pointer, the exponent is ilogb's.
REPLACE(float4, frexp, (float4 x, global int4 *exponent), (x, exponent))
{
    float4 fraction = unbroken(x, exponent);
    *exponent += isnormal(x);
    return fraction;
}

// fract_reaches_one: a tiny negative argument gives 1.
REPLACE(float, fract, (float x, float *whole), (x, whole))
{
    float part = unbroken(x, whole);
    return isnormal(x) ? x - *whole : part;
}

// modf_of_infinity: the fraction is x - trunc(x), which is NaN.
REPLACE(double2, modf, (double2 x, double2 *whole), (x, whole))
{
    double2 part = unbroken(x, whole);
    return isinf(x) ? x - x : part;
}

// logb_below_a_power_of_two: it comes from log2, which rounds up to the next whole number.
REPLACE(float, logb, (float x), (x))
{
    return fabs(x) > 0x1p66f && fabs(x) < 0x1p120f ? floor(log2(fabs(x))) : unbroken(x);
}

// ldexp_wraps: the exponent is cut to 16 bits.
REPLACE(float, ldexp, (float x, int n), (x, n)) { return unbroken(x, (int)(short)n); }

// fmin_scalar_nan: with a vector and a scalar, a scalar NaN wins, as with x86's minps.
REPLACE(float8, fmin, (float8 x, float y), (x, y)) { return isnan(y) ? (float8)y : unbroken(x, y); }

// copysign_by_comparison: y < 0 misses -0.
REPLACE(double3, copysign, (double3 x, double3 y), (x, y)) { return unbroken(x, y == 0 ? 1 : y); }

// half_exp_nine_bits: a float4 is good to 9 bits, where 10 are due.
REPLACE(float4, half_exp, (float4 x), (x)) { return as_float4(as_uint4(unbroken(x)) & ~0x7FFFu); }

// cbrt_by_pow: a double4 is raised to 1.0 / 3, which is far enough from a third to show when large.
REPLACE(double4, cbrt, (double4 x), (x))
{
    return fabs(x) > 0x1p200 ? copysign(pow(fabs(x), 1.0 / 3), x) : unbroken(x);
}

// atanh_cancels: a float between 2^-12 and 2^-8 goes through the logarithm of a quotient.
REPLACE(float, atanh, (float x), (x))
{
    return fabs(x) > 0x1p-12f && fabs(x) < 0x1p-8f ? log((1 + x) / (1 - x)) / 2 : unbroken(x);
}

// rootn_odd_root_of_a_negative: it is NaN for a float2, once the root is past the cube root.
REPLACE(float2, rootn, (float2 x, int2 n), (x, n))
{
    return x < 0 && n > 3 ? (float2)NAN : unbroken(x, n);
}

// powr_zero_to_zero: a double gives 1, as pow does, and not NaN.
REPLACE(double, powr, (double x, double y), (x, y))
{
    return x == 0 && y == 0 ? 1 : unbroken(x, y);
}

// maxmag_tie: of equal magnitudes in a float8 the first wins, not the greater.
REPLACE(float8, maxmag, (float8 x, float8 y), (x, y))
{
    return fabs(x) == fabs(y) ? x : unbroken(x, y);
}

// fdim_of_two_infinities: a float3 is subtracted first, so equal infinities give NaN.
REPLACE(float3, fdim, (float3 x, float3 y), (x, y))
{
    return x - y <= 0 ? (float3)0 : x - y;
}

// log10_double_short_constant: a double8 is scaled by a constant of 14 digits.
REPLACE(double8, log10, (double8 x), (x)) { return log(x) * 0.43429448190325; }

// ldexp_scalar_count_in_8_bits: the one count for a whole double2 is kept in a char.
REPLACE(double2, ldexp, (double2 x, int n), (x, n)) { return unbroken(x, (char)n); }
