// Takes the place of glibc's functions that are less accurate than CUDA's table, in all languages.
// They are weak, since CUDA source may define a function of the same name.

#pragma GCC visibility push(default)
extern "C" long double exp10l(long double);
#pragma GCC visibility pop

extern "C" {
// For a double, glibc's cbrt errs by almost 4 ULP and these others by 2, where the table has 1.
[[gnu::weak]] double cbrt(double x) { return __builtin_cbrtl(x); }
[[gnu::weak]] double cosh(double x) { return __builtin_coshl(x); }
[[gnu::weak]] double exp10(double x) { return exp10l(x); }
[[gnu::weak]] double log10(double x) { return __builtin_log10l(x); }
[[gnu::weak]] double tanh(double x) { return __builtin_tanhl(x); }

// glibc's errs by 7 ULP, where the table has 5.
[[gnu::weak]] float tgammaf(float x) { return __builtin_tgamma(x); }

// A zero remainder has the sign of x. glibc's loses it for some tiny divisors.
[[gnu::weak]] double remainder(double x, double y) { return __builtin_remainderl(x, y); }
}
