// Valid C++17 in device code, where compilers differ over which functions are `__device__`.
// Each kernel makes out[i] from a[i] and b[i], which are of type T.

#define HOST_DEVICE __host__ __device__
#define KERNEL(name) extern "C" __global__ void name(const T *a, const T *b, T *out, int n)

// Calls f(i) for this thread's element. The callable is a functor or a device lambda.
template <class F> __device__ __forceinline__ void for_element(int n, F &&f) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) static_cast<F &&>(f)(i);
}

// ---- Functors with state, one inside another

template <class V> struct Scale {
    V factor;
    HOST_DEVICE constexpr V operator()(V x) const { return factor * x; }
};
template <class First> struct AddTo {
    First first;
    template <class V> HOST_DEVICE constexpr V operator()(V x, V y) const { return first(x) + y; }
};
template <class F> struct Elementwise {
    F f;
    const T *a, *b;
    T *out;
    __device__ void operator()(int i) const { out[i] = f(a[i], b[i]); }
};

KERNEL(functor) { for_element(n, Elementwise<AddTo<Scale<T>>>{{{T(3)}}, a, b, out}); }

// ---- Lambdas: mutable, nested, and returned from a helper

// Some compilers refuse generic ones. These get a build of their own, so that the rest still runs.
#if GENERIC_LAMBDAS
#define PARAMETER(type) auto
#else
#define PARAMETER(type) type
#endif

template <class V> __device__ auto subtracter(V amount) {
    return [amount](PARAMETER(V) x) { return x - amount; };
}

KERNEL(lambdas) {
    for_element(n, [=](int i) {
        auto running = [total = a[i]](T step) mutable { return total += step; };
        auto twice = [](PARAMETER(decltype(subtracter(T()))) &&f, PARAMETER(T) x) {
            return f(f(x));
        };
        running(b[i]);
        out[i] = twice(subtracter(b[i]), running(a[i])) * T(2);
    });
}

// ---- A table that is made while compiling, and read at an index that is not known then

template <class V, int Size> struct Squares {
    static constexpr int size = Size;
    V values[Size];

    HOST_DEVICE constexpr Squares() : values() {
        for (int k = 0; k < Size; ++k) values[k] = V(k * k);
    }
    HOST_DEVICE constexpr const V &operator[](int k) const { return values[k]; }
};
template <int Exponent, class V> HOST_DEVICE constexpr V power(V x) {
    if constexpr (Exponent == 0) return V(1);
    else return x * power<Exponent - 1>(x);
}

KERNEL(constant_expressions) {
    constexpr Squares<T, power<4>(2)> squares;
    static_assert(squares[3] == T(9), "the table is a constant expression");
    for_element(n, [&](int i) {
        out[i] = squares[int(a[i]) & (squares.size - 1)] + power<2>(b[i]);
    });
}

// ---- The arguments of a lambda, found from its type and loaded by a parameter pack

template <int... Index> struct Indices {};
template <int Count, int... Index> struct Upto : Upto<Count - 1, Count - 1, Index...> {};
template <int... Index> struct Upto<0, Index...> : Indices<Index...> {};

template <class F> struct Arity : Arity<decltype(&F::operator())> {};
template <class Class, class Result, class... Argument>
struct Arity<Result (Class::*)(Argument...) const> {
    static constexpr int value = sizeof...(Argument);
};

template <class F, int... Index>
HOST_DEVICE auto invoke(const F &f, const T *const *inputs, int i, Indices<Index...>) {
    return f(inputs[Index][i]...);
}
template <class... V> HOST_DEVICE constexpr auto difference(V... x) { return (... - x); }

KERNEL(parameter_packs) {
    const T *inputs[] = {a, b, b};
    const auto f = [](T x, T y, T z) { return difference(x, y, z); };
    using Each = Upto<Arity<decltype(f)>::value>;
    for_element(n, [&](int i) { out[i] = invoke(f, inputs, i, Each()); });
}

// ---- Members that the compiler writes, whose execution space it must infer

template <class V> struct Counted {
    V value;
    int copies = 0;

    HOST_DEVICE explicit Counted(V x) : value(x) {}
    HOST_DEVICE Counted(const Counted &other) : value(other.value), copies(other.copies + 1) {}
};
template <class V> struct Inheriting : Counted<V> {
    using Counted<V>::Counted;
};
template <class V> struct Pair {
    Inheriting<V> left, right;
};
template <class V> struct StoreAtExit {
    V *place, value;
    __device__ ~StoreAtExit() { *place = value; }
};

KERNEL(implicit_members) {
    for_element(n, [=](int i) {
        const Pair<T> pair{Inheriting<T>(a[i]), Inheriting<T>(b[i])};
        const auto [left, right] = pair;
        StoreAtExit<T> result{out + i, left.value};
        result.value -= right.value * T(left.copies + right.copies);
    });
}

// ---- Operators that come from a base class, by argument-dependent lookup

template <class Derived> struct Subtractable {
    friend HOST_DEVICE Derived operator-(Derived x, const Derived &y) { return x -= y; }
};
template <class V> struct Gaussian : Subtractable<Gaussian<V>> {
    V re, im;

    HOST_DEVICE Gaussian(V real, V imaginary = V()) : re(real), im(imaginary) {}
    HOST_DEVICE Gaussian &operator-=(const Gaussian &z) { return *this = {re - z.re, im - z.im}; }
};
template <class V> HOST_DEVICE Gaussian<V> operator*(const Gaussian<V> &x, const Gaussian<V> &y) {
    return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

KERNEL(operators) {
    for_element(n, [=](int i) {
        const Gaussian<T> z(a[i], b[i]), w = z * z - b[i];
        out[i] = w.re + w.im;
    });
}

// ---- One helper with a body for each side, and overloads that are chosen by substitution

HOST_DEVICE inline int count_bits(unsigned x) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
    return __popc(x);
#else
    return __builtin_popcount(x);
#endif
}
template <class V> HOST_DEVICE auto remainder_by_8(V x, int) -> decltype(x % 8) { return x % 8; }
template <class V> HOST_DEVICE V remainder_by_8(V x, long) { return fmod(x, V(8)); }

KERNEL(overloads) {
    for_element(n, [=](int i) { out[i] = remainder_by_8(a[i], 0) + T(count_bits(int(b[i]))); });
}
