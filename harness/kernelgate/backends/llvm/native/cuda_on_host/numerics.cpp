// The long bodies of CUDA's math library. They are part of the runtime, so no build compiles them.
#include "rounding.hpp"
#include "special.hpp"

extern "C" int fesetround(int mode);

namespace kg::cuda::rounded {
namespace {

// The operands and the result are volatile, so that the operation stays between the two switches.
template <class Result, class Operation, class... T>
Result in_mode(Rounding mode, Operation operation, volatile T... operands) {
    fesetround(int(mode));
    const volatile Result result = operation(operands...);
    fesetround(int(Rounding::rn));
    return result;
}

// A long double holds every 64-bit integer.
template <class To> To narrow(Rounding mode, long double exact) {
    return in_mode<To>(mode, [](long double x) { return To(x); }, exact);
}

}  // namespace

#define KG_BINARY(name, T, op) \
    T name(Rounding mode, T x, T y) { return in_mode<T>(mode, [](T a, T b) { return a op b; }, x, y); }
#define KG_ARITHMETIC(T, f)                                                                   \
    KG_BINARY(add, T, +) KG_BINARY(mul, T, *) KG_BINARY(div, T, /)                            \
    T fma(Rounding mode, T x, T y, T z) {                                                     \
        return in_mode<T>(mode, [](T a, T b, T c) { return __builtin_fma##f(a, b, c); }, x, y, z); \
    }                                                                                         \
    T sqrt(Rounding mode, T x) { return in_mode<T>(mode, [](T a) { return __builtin_sqrt##f(a); }, x); }
KG_ARITHMETIC(float, f) KG_ARITHMETIC(double, )
#undef KG_ARITHMETIC
#undef KG_BINARY

float to_float(Rounding mode, double x) { return narrow<float>(mode, x); }
float to_float(Rounding mode, long long x) { return narrow<float>(mode, x); }
float to_float(Rounding mode, unsigned long long x) { return narrow<float>(mode, x); }
double to_double(Rounding mode, long long x) { return narrow<double>(mode, x); }
double to_double(Rounding mode, unsigned long long x) { return narrow<double>(mode, x); }

}  // namespace kg::cuda::rounded

// All is worked out in long double. Its 11 more bits leave little but the last rounding's error,
// and its range holds the square of any double.
namespace kg::cuda::special {

using Wide = long double;

#pragma GCC visibility push(default)
extern "C" Wide jnl(int, Wide), ynl(int, Wide);
#pragma GCC visibility pop

namespace {

constexpr Wide PI = 3.14159265358979323846264338327950288L;
constexpr Wide ROOT_PI = 1.77245385090551602729816748334114518L;
constexpr Wide ROOT_2 = 1.41421356237309504880168872420969808L;
constexpr Wide INFINITE = __builtin_infl(), UNDEFINED = __builtin_nanl("");

// The sum of a series that starts at 1, given each term's ratio to the one before.
template <class Ratio> Wide series(Ratio ratio) {
    Wide sum = 1, term = 1;
    for (int k = 1; __builtin_fabsl(term) > sum * 0x1p-66L; ++k) sum += term *= ratio(k);
    return sum;
}

Wide scaled_erfc(Wide x) {
    if (x > 50) return series([=](int k) { return (1 - 2 * k) / (2 * x * x); }) / (x * ROOT_PI);
    if (!(x > -50)) return x * -INFINITE;
    // The exponential would magnify the rounding error of the square. A float's square has none.
    const Wide head = float(x);
    return __builtin_expl(head * head) * __builtin_expl((x - head) * (x + head)) * __builtin_erfcl(x);
}

// Newton's method, where `step` gives the correction. These converge quadratically.
template <class Step> Wide solve(Wide x, Step step) {
    for (Wide by = x; __builtin_fabsl(by) > __builtin_fabsl(x) * 0x1p-40L;) x += by = step(x);
    return x;
}

// For |y| <= 1/2.
Wide central_erfinv(Wide y) {
    return solve(y * ROOT_PI / 2, [=](Wide x) {
        return (y - __builtin_erfl(x)) * __builtin_expl(x * x) * ROOT_PI / 2;
    });
}

Wide inverse_erfc(Wide y) {
    if (y > 1.5) return -inverse_erfc(2 - y);
    if (y >= 0.5) return central_erfinv(1 - y);
    if (!(y > 0)) return y == 0 ? INFINITE : UNDEFINED;
    // The logarithm of erfc is concave, and the first guess is too large, so no step overshoots.
    return solve(__builtin_sqrtl(-__builtin_logl(y)), [=](Wide x) {
        return __builtin_logl(__builtin_erfcl(x) / y) * scaled_erfc(x) * ROOT_PI / 2;
    });
}

// Every term is positive, so nothing cancels. Past 800, a double overflows.
Wide bessel_i(int order, Wide x) {
    const Wide first = order ? x / 2 : 1;
    if (!(__builtin_fabsl(x) < 800)) return x != x ? x : first * INFINITE;
    return first * series([=](int k) { return x * x / (4 * k * (k + order)); });
}

Wide length(Wide a, Wide b, Wide c, Wide d) {
    if (__builtin_isinf(a) || __builtin_isinf(b) || __builtin_isinf(c) || __builtin_isinf(d))
        return INFINITE;  // Also beside a NaN.
    return __builtin_sqrtl(a * a + b * b + c * c + d * d);
}

}  // namespace

double rsqrt(double x) { return 1 / __builtin_sqrtl(x); }
double rcbrt(double x) { return 1 / __builtin_cbrtl(x); }

double sinpi(double x) {
    const Wide turn = __builtin_remainder(x, 2), size = __builtin_fabsl(turn);
    if (size == 0 || size == 1) return __builtin_copysign(0, x);
    return __builtin_copysignl(__builtin_sinl(PI * (size > 0.5 ? 1 - size : size)), turn);
}
double cospi(double x) {
    return __builtin_sinl(PI * (0.5L - __builtin_fabs(__builtin_remainder(x, 2))));
}

double erfinv(double y) {
    const Wide size = __builtin_fabs(y);
    return __builtin_copysignl(size <= 0.5 ? central_erfinv(size) : inverse_erfc(1 - size), y);
}
double erfcinv(double y) { return inverse_erfc(y); }
double erfcx(double x) { return scaled_erfc(x); }
double normcdf(double x) {
    if (!(x < -1 && x > -50)) return __builtin_erfcl(-x / ROOT_2) / 2;
    // In the tail, erfc would magnify the rounding error of the quotient.
    const Wide head = float(x);
    return __builtin_expl(-head * head / 2) * __builtin_expl((head - x) * (head + x) / 2) *
           scaled_erfc(-x / ROOT_2) / 2;
}
double normcdfinv(double p) { return 0 - ROOT_2 * inverse_erfc(2.0L * p); }

double jn(int order, double x) { return order < 0 ? UNDEFINED : jnl(order, x); }
double yn(int order, double x) { return order < 0 ? UNDEFINED : ynl(order, x); }
double j0(double x) { return jn(0, x); }
double j1(double x) { return jn(1, x); }
double y0(double x) { return yn(0, x); }
double y1(double x) { return yn(1, x); }
double cyl_bessel_i0(double x) { return bessel_i(0, x); }
double cyl_bessel_i1(double x) { return bessel_i(1, x); }

double norm(double a, double b, double c, double d) { return length(a, b, c, d); }
double rnorm(double a, double b, double c, double d) { return 1 / length(a, b, c, d); }

}  // namespace kg::cuda::special

namespace kg::cuda {
// Each reading takes a while, so that a wait for the clock ends, and in the same way in every run.
long long read_clock() {
    static long long cycles;
    return cycles += 1024;
}
}  // namespace kg::cuda
