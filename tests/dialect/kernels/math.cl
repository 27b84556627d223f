// Every math built-in on the type T, one row of `out` each. test_math.py reads the rows' names and
// order from this file. I is the int type of T's width, and U the unsigned type of T's size.
#if BITS == 16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define ROW(name, value) out[row++ * count + i] = (value)
#define INT_ROW(name, value) int_out[int_row++ * count + i] = (value)

__kernel void evaluate(__global const T *xs, __global const T *ys, __global const T *zs,
                       __global const I *ns, __global const U *codes,
                       __global T *out, __global I *int_out) {
    const size_t i = get_global_id(0), count = get_global_size(0);
    const T x = xs[i], y = ys[i], z = zs[i];
    const I n = ns[i];
    int row = 0, int_row = 0;
    T second;
    I int_second;

    ROW(acos, acos(x));
    ROW(acosh, acosh(x));
    ROW(acospi, acospi(x));
    ROW(asin, asin(x));
    ROW(asinh, asinh(x));
    ROW(asinpi, asinpi(x));
    ROW(atan, atan(x));
    ROW(atanh, atanh(x));
    ROW(atanpi, atanpi(x));
    ROW(cbrt, cbrt(x));
    ROW(ceil, ceil(x));
    ROW(cos, cos(x));
    ROW(cosh, cosh(x));
    ROW(cospi, cospi(x));
    ROW(erf, erf(x));
    ROW(erfc, erfc(x));
    ROW(exp, exp(x));
    ROW(exp10, exp10(x));
    ROW(exp2, exp2(x));
    ROW(expm1, expm1(x));
    ROW(fabs, fabs(x));
    ROW(floor, floor(x));
    ROW(lgamma, lgamma(x));
    ROW(log, log(x));
    ROW(log10, log10(x));
    ROW(log1p, log1p(x));
    ROW(log2, log2(x));
    ROW(logb, logb(x));
    ROW(rint, rint(x));
    ROW(round, round(x));
    ROW(rsqrt, rsqrt(x));
    ROW(sin, sin(x));
    ROW(sinh, sinh(x));
    ROW(sinpi, sinpi(x));
    ROW(sqrt, sqrt(x));
    ROW(tan, tan(x));
    ROW(tanh, tanh(x));
    ROW(tanpi, tanpi(x));
    ROW(tgamma, tgamma(x));
    ROW(trunc, trunc(x));
    ROW(atan2, atan2(x, y));
    ROW(atan2pi, atan2pi(x, y));
    ROW(copysign, copysign(x, y));
    ROW(fdim, fdim(x, y));
    ROW(fmax, fmax(x, y));
    ROW(fmin, fmin(x, y));
    ROW(fmod, fmod(x, y));
    ROW(hypot, hypot(x, y));
    ROW(maxmag, maxmag(x, y));
    ROW(minmag, minmag(x, y));
    ROW(nextafter, nextafter(x, y));
    ROW(pow, pow(x, y));
    ROW(powr, powr(x, y));
    ROW(remainder, remainder(x, y));
    ROW(fma, fma(x, y, z));
    ROW(mad, mad(x, y, z));
    ROW(ldexp, ldexp(x, n));
    ROW(pown, pown(x, n));
    ROW(rootn, rootn(x, n));
    ROW(nan, nan(codes[i]));
    INT_ROW(ilogb, ilogb(x));

    ROW(fract, fract(x, &second));
    ROW(fract_whole, second);
    ROW(modf, modf(x, &second));
    ROW(modf_whole, second);
    ROW(sincos, sincos(x, &second));
    ROW(sincos_cos, second);
    ROW(frexp, frexp(x, &int_second));
    INT_ROW(frexp_exponent, int_second);
    ROW(lgamma_r, lgamma_r(x, &int_second));
    INT_ROW(lgamma_r_sign, int_second);
    ROW(remquo, remquo(x, y, &int_second));
    INT_ROW(remquo_quotient, int_second);

#if BITS == 32
    ROW(half_cos, half_cos(x));
    ROW(half_exp, half_exp(x));
    ROW(half_exp10, half_exp10(x));
    ROW(half_exp2, half_exp2(x));
    ROW(half_log, half_log(x));
    ROW(half_log10, half_log10(x));
    ROW(half_log2, half_log2(x));
    ROW(half_recip, half_recip(x));
    ROW(half_rsqrt, half_rsqrt(x));
    ROW(half_sin, half_sin(x));
    ROW(half_sqrt, half_sqrt(x));
    ROW(half_tan, half_tan(x));
    ROW(half_divide, half_divide(x, y));
    ROW(half_powr, half_powr(x, y));
    ROW(native_cos, native_cos(x));
    ROW(native_exp, native_exp(x));
    ROW(native_exp10, native_exp10(x));
    ROW(native_exp2, native_exp2(x));
    ROW(native_log, native_log(x));
    ROW(native_log10, native_log10(x));
    ROW(native_log2, native_log2(x));
    ROW(native_recip, native_recip(x));
    ROW(native_rsqrt, native_rsqrt(x));
    ROW(native_sin, native_sin(x));
    ROW(native_sqrt, native_sqrt(x));
    ROW(native_tan, native_tan(x));
    ROW(native_divide, native_divide(x, y));
    ROW(native_powr, native_powr(x, y));
#endif
}
