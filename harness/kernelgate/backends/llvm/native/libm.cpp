// Takes the place of glibc's functions that are less accurate than CUDA's table, in all languages.

#pragma GCC visibility push(default)
extern "C" long double exp10l(long double);
#pragma GCC visibility pop

extern "C" {
// For a double, glibc's cbrt errs by almost 4 ULP and these others by 2, where the table has 1.
double cbrt(double x) { return __builtin_cbrtl(x); }
double cosh(double x) { return __builtin_coshl(x); }
double exp10(double x) { return exp10l(x); }
double log10(double x) { return __builtin_log10l(x); }
double tanh(double x) { return __builtin_tanhl(x); }

// glibc's errs by 7 ULP, where the table has 5.
float tgammaf(float x) { return __builtin_tgamma(x); }

// A zero remainder has the sign of x. glibc's loses it for some tiny divisors.
double remainder(double x, double y) { return __builtin_remainderl(x, y); }
}
