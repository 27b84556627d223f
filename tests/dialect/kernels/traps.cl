// Code that a C++ compiler accepts, and gives another meaning.
#include "check.h"
#pragma OPENCL FP_CONTRACT OFF

typedef float4 Colour, *ColourPointer;
typedef Colour Tint;
typedef int Count;
#define NEGATED -one
#if __OPENCL_VERSION__ >= 120 && defined(FLT_MAX) && INT_MAX == 0x7fffffff && !defined(__cplusplus)
#define MACROS_ARE_PREDEFINED 1
#else
#define MACROS_ARE_PREDEFINED 0
#endif

CHECKS(checks) {
    int shadowed = 0, shared_name = 0;
    for (int i = 0; i < 2; i++) { int i = 5; shadowed += i; }
    CHECK(shadowed == 10);
    {
        struct shared_name { int a[5]; };
        CHECK(sizeof(shared_name) == 4 && sizeof(struct shared_name) == 20);
    }
    volatile float2 flickering = (float2)(1, 2), copied;
    float2 steady;
    copied = flickering, steady = copied;
    CHECK(steady.y == 2);
    int one = n[1];
    CHECK(MACROS_ARE_PREDEFINED);
    CHECK(-NEGATED == 1 && one == 1);

    // A literal is not a comma operator, and a comma operator is not a literal.
    CHECK(((float4)(1, 2, 3, n[4])).x == 1);
    CHECK(((Tint)(1, 2, 3, n[4])).y == 2);
    CHECK((const int2)(n[5], 6).x == 5);
    CHECK((Count)(one++, n[7]) == 7 && one-- == 2);
    if (one) (one++, one--);
    CHECK((Count)((float2)(1.5f, 2.5f)).y == 2);
    struct { ColourPointer to; } holder = {0};
    CHECK(!(ColourPointer)(holder).to);
    SAME((int2)(int)2.5f, (int2)(2, 2));

    // Shift counts are masked.
    CHECK(5 << n[33] == 10);
    CHECK(5 << 33 == 10);
    CHECK(-8 >> n[33] == -4);
    CHECK(1L << n[33] == 0x200000000L && 1L << n[65] == 2);
    CHECK((uchar)1 << n[9] == 512);
    CHECK(1 << n[3] * 11 << n[34] == 8);
    CHECK(1u << -one == 0x80000000u);
    SAME((uchar2)(1) << (uchar2)(n[9], 7), (uchar2)(2, 128));
    SAME((short2)(-4) >> n[17], (short2)(-2));
    uint shifted = 3;
    shifted <<= n[33];
    CHECK(shifted == 6);

    // Built-ins keep narrow types, and abs is unsigned.
    CHECK(abs(INT_MIN + n[0]) > 0 && abs(-one) - 2 > 0);
    CHECK(sizeof(abs((char)one)) == 1 && abs((char)(n[0] - 128)) == 128);
    CHECK(clz((uchar)one) == 7 && convert_uchar_sat((signed char)-one) == 0);
    CHECK(add_sat((char)100, (char)n[100]) == 127);

    // C makes an int of a comparison, a character and a conditional on narrow types.
    char narrow = one;
    CHECK(sizeof(one < 2) == 4 && sizeof(!one) == 4 && sizeof('a') == 4);
    CHECK(clz(one ? narrow : narrow) == 31 && clz(one < 2) == 31);
    CHECK(as_uint(one < 2) == 1 && any(one < 2) == 0);
    SAME((int2)(3, 4) * (one < 2) + (int2)(one < 2), (int2)(4, 5));

    // (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24 if fused.
    float a = one + 0x1p-12f, c = -(one + 0x1p-11f);
    CHECK(a * a + c == 0);

    // The value is open, but there is no trap.
    int open = n[5] / n[0] + n[5] % n[0] + (INT_MIN + n[0]) / -one + ((int2)(one) / n[0]).x;
    open /= n[0];
    passed[0] = open;
    CHECK(-n[7] / n[2] == -3 && -n[7] % n[2] == -1 && n[7] / -one == -7);
    CHECK(n[12] / n[2] * n[3] == 18);
    CHECK(n[7] / (uint)-one == 0 && n[7] / (float)n[2] == 3.5f);
}
