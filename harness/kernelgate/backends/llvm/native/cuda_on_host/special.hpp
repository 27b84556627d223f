// The functions of CUDA's math library that the C library lacks, or has with less accuracy.
// numerics.cpp has the bodies. Host code may call them too.
#pragma once

#ifndef KG_ANYWHERE
#define KG_ANYWHERE
#endif

#pragma GCC visibility push(hidden)
namespace kg::cuda::special {

#define KG_1(name) [[gnu::const]] KG_ANYWHERE double name(double);
KG_1(rsqrt) KG_1(rcbrt) KG_1(sinpi) KG_1(cospi)
KG_1(erfinv) KG_1(erfcinv) KG_1(erfcx) KG_1(normcdf) KG_1(normcdfinv)
KG_1(j0) KG_1(j1) KG_1(y0) KG_1(y1) KG_1(cyl_bessel_i0) KG_1(cyl_bessel_i1)
#undef KG_1
[[gnu::const]] double jn(int, double);
[[gnu::const]] double yn(int, double);
// The length of a vector, and its reciprocal.
[[gnu::const]] double norm(double, double, double, double);
[[gnu::const]] double rnorm(double, double, double, double);

}  // namespace kg::cuda::special
#pragma GCC visibility pop
