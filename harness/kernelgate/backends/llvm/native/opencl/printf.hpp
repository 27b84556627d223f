// OpenCL C's printf, which is C's with vectors. Part of binding.hpp.
#pragma once

// The checks leave this namespace alone.
namespace kg::host::printing {

using Arguments = __builtin_va_list;

inline bool is_among(char c, const char *choices) {
    while (*choices && *choices != c) ++choices;
    return *choices;
}

// `format` takes a double, or a long.
template <class T, int N> bool lanes(const char *format, Arguments &arguments) {
    using Lanes = binding::Vector<T, N>;
    const Lanes all = __builtin_va_arg(arguments, Lanes);
    bool failed = false;
    for (int i = 0; i < N; ++i) {
        if (i) ::printf(",");
        failed |= ::printf(format, (either<is_floating<T>, double, long>)all[i]) < 0;
    }
    return failed;
}

template <class T> bool vector(const char *format, int width, Arguments &arguments) {
    switch (width) {
    case 2: return lanes<T, 2>(format, arguments);
    case 3: return lanes<T, 3>(format, arguments);
    case 4: return lanes<T, 4>(format, arguments);
    case 8: return lanes<T, 8>(format, arguments);
    case 16: return lanes<T, 16>(format, arguments);
    }
    return true;
}

// Prints the conversion that `at` starts, and moves past it. Returns true if that failed.
template <class = void> bool conversion(const char *&at, Arguments &arguments) {
    char format[40] = "%";
    int used = 1, width = 0, shorts = 0, longs = 0;
    for (++at; is_among(*at, "-+ #.0123456789") && used < 32; ++at) format[used++] = *at;
    if (*at == 'v')
        for (++at; is_among(*at, "0123456789") && width < 16; ++at) width = 10 * width + *at - '0';
    for (; is_among(*at, "hlz"); ++at) ++(*at == 'h' ? shorts : longs);
    const int bytes = shorts == 2 ? 1 : shorts == longs ? 4 : shorts ? 2 : 8;
    const char kind = *at++;
    const bool is_signed = is_among(kind, "di"), is_integer = is_signed || is_among(kind, "ouxX");
    if (is_integer) format[used++] = 'l';
    format[used] = kind;

    if (is_among(kind, "aAeEfFgG")) {
        if (!width) return ::printf(format, __builtin_va_arg(arguments, double)) < 0;
        return (bytes == 2 ? vector<half> : bytes == 8 ? vector<double> : vector<float>)(
            format, width, arguments);
    }
    if (is_integer && width) {
        return (bytes == 1   ? is_signed ? vector<char> : vector<uchar>
                : bytes == 2 ? is_signed ? vector<short> : vector<ushort>
                : bytes == 4 ? is_signed ? vector<int> : vector<uint>
                             : vector<long>)(format, width, arguments);
    }
    if (!is_integer && !is_among(kind, "csp")) return true;
    const int spare = is_integer ? 64 - 8 * bytes : 0;
    const ulong word = __builtin_va_arg(arguments, ulong) << spare;
    return ::printf(format, is_signed ? (long)word >> spare : word >> spare) < 0;
}

__attribute__((noinline)) inline int print(const char *at, Arguments &arguments) {
    while (*at) {
        if (*at == '%' && at[1] != '%') {
            if (conversion(at, arguments)) return -1;
        } else {
            ::printf("%c", *at);
            at += *at == '%' ? 2 : 1;
        }
    }
    return 0;
}

}  // namespace kg::host::printing

extern "C" inline int kg_printf(const char *format, ...) {
    __builtin_va_list arguments;
    __builtin_va_start(arguments, format);
    const int status = kg::host::printing::print(format, arguments);
    __builtin_va_end(arguments);
    return status;
}
