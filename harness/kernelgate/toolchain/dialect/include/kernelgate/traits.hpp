// OpenCL's scalar type names, and the little of <type_traits> that the other headers need.
#pragma once

namespace kg {

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using ulong = unsigned long;
using size_t = unsigned long;
using ptrdiff_t = long;
using intptr_t = long;
using uintptr_t = unsigned long;
static_assert(sizeof(long) == 8 && (char)-1 < 0, "OpenCL needs a 64-bit long and a signed char");

namespace detail {
template <bool> struct when {};
template <> struct when<true> { using type = int; };
template <class T> struct plain { using type = T; };
template <class T> struct plain<const T> { using type = T; };
template <class T> struct plain<volatile T> { using type = T; };
template <class T> struct plain<const volatile T> { using type = T; };
template <bool First, class A, class B> struct either { using type = A; };
template <class A, class B> struct either<false, A, B> { using type = B; };
template <int Bytes> struct integers;
template <> struct integers<1> { using with_sign = char; using without_sign = uchar; };
template <> struct integers<2> { using with_sign = short; using without_sign = ushort; };
template <> struct integers<4> { using with_sign = int; using without_sign = uint; };
template <> struct integers<8> { using with_sign = long; using without_sign = ulong; };
}  // namespace detail

// `template <class T, when<condition> = 0>` takes part in overloading only if the condition holds.
template <bool Condition> using when = typename detail::when<Condition>::type;
// T without qualifiers. As a parameter's type, it also keeps the argument out of deduction.
template <class T> using plain = typename detail::plain<T>::type;
template <class T> using signed_like = typename detail::integers<sizeof(T)>::with_sign;
template <class T> using unsigned_like = typename detail::integers<sizeof(T)>::without_sign;

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;

template <class T> constexpr bool is_pointer = false;
template <class T> constexpr bool is_pointer<T *> = true;

template <class T>
constexpr bool is_integer =
    is_same<T, int> || is_same<T, uint> || is_same<T, long> || is_same<T, ulong> ||
    is_same<T, char> || is_same<T, uchar> || is_same<T, short> || is_same<T, ushort> ||
    is_same<T, bool> || __is_enum(T);

template <bool First, class A, class B> using either = typename detail::either<First, A, B>::type;
// In C a comparison and an enumerator are ints.
template <class T> using as_in_c = either<is_same<T, bool> || __is_enum(T), int, T>;
template <class Enum> using enum_integer = __underlying_type(Enum);

// These four are for integer types only.
template <class T> constexpr bool is_signed = (T)-1 < (T)0;
template <class T> constexpr int bit_width = 8 * sizeof(T);
template <class T> constexpr T highest = (T)(~0ul >> (64 - bit_width<T> + is_signed<T>));
template <class T> constexpr T lowest = (T)~highest<T>;

template <class To, class From>
To bit_copy(From from) {
    static_assert(sizeof(To) == sizeof(From), "as_type needs two types of the same size");
    To to;
#ifdef KG_CUDA
    ::memcpy(&to, &from, sizeof to);
#else
    __builtin_memcpy(&to, &from, sizeof to);
#endif
    return to;
}

}  // namespace kg
