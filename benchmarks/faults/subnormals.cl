// exp2_flushes_results: nothing lies between 0 and the least normal number.
REPLACE(float, exp2, (float x), (x)) { return x < -126 ? 0 : unbroken(x); }

// log_flushes_arguments: a subnormal double counts as 0.
REPLACE(double, log, (double x), (x)) { return unbroken(fabs(x) < DBL_MIN ? 0 : x); }

// sqrt_flushes_arguments: in four lanes, a subnormal number counts as 0.
REPLACE(float4, sqrt, (float4 x), (x)) { return unbroken(fabs(x) < FLT_MIN ? 0 * x : x); }

// fma_flushes_results: a subnormal double result is 0.
REPLACE(double, fma, (double x, double y, double z), (x, y, z))
{
    double sum = unbroken(x, y, z);
    return fabs(sum) < DBL_MIN ? 0 * sum : sum;
}

// ldexp_vector_flushes: a subnormal result in 16 lanes is 0.
REPLACE(float16, ldexp, (float16 x, int16 n), (x, n))
{
    float16 y = unbroken(x, n);
    return fabs(y) < FLT_MIN ? 0 * y : y;
}

// ilogb_reads_the_field: a subnormal number is not normalised first.
REPLACE(int, ilogb, (float x), (x)) { return x != 0 && fabs(x) < FLT_MIN ? -127 : unbroken(x); }

// nextafter_skips_subnormals: the step from zero is to the least normal number.
REPLACE(float, nextafter, (float x, float y), (x, y))
{
    return x == 0 && fabs(y) > 0 ? copysign(FLT_MIN, y) : unbroken(x, y);
}

// floor_flushes_arguments: the floor of a negative subnormal number is -0.
REPLACE(float2, floor, (float2 x), (x)) { return unbroken(fabs(x) < FLT_MIN ? 0 * x : x); }

// sign_flushes_arguments: a subnormal number has the sign 0.
REPLACE(float, sign, (float x), (x)) { return unbroken(fabs(x) < FLT_MIN ? 0 * x : x); }

// isnormal_of_subnormals: eight doubles are only tested against zero.
REPLACE(long8, isnormal, (double8 x), (x)) { return isfinite(x) && x != 0; }

// convert_double_flushes: a subnormal float widens to 0.
REPLACE(double, convert_double, (float x), (x)) { return unbroken(fabs(x) < FLT_MIN ? 0 * x : x); }

// vload_half_flushes: subnormal halves in constant memory load as 0.
REPLACE(float8, vload_half8, (size_t at, const constant half *p), (at, p))
{
    float8 x = unbroken(at, p);
    return fabs(x) < 0x1p-14f ? 0 * x : x;
}

// vstore_half_flushes_early: what would round up to the least subnormal half is stored as 0.
REPLACE(void, vstore_half, (float x, size_t at, global half *p), (x, at, p))
{
    unbroken(fabs(x) < 0x1p-24f ? 0 * x : x, at, p);
}

// frexp_reads_the_field: a subnormal in a double4 is taken for zero.
REPLACE(double4, frexp, (double4 x, __private int4 *e), (x, e))
{
    return unbroken(fabs(x) < DBL_MIN ? x * 0 : x, e);
}

// isgreater_flushes_arguments: in a float16, subnormals compare as zero.
REPLACE(int16, isgreater, (float16 x, float16 y), (x, y))
{
    return unbroken(fabs(x) < FLT_MIN ? 0 : x, fabs(y) < FLT_MIN ? 0 : y);
}

// fmax_flushes_results: a subnormal in a float2 comes back as zero.
REPLACE(float2, fmax, (float2 x, float2 y), (x, y))
{
    float2 greater = unbroken(x, y);
    return fabs(greater) < FLT_MIN ? greater * 0 : greater;
}
