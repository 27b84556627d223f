// Each kernel writes what the preprocessor made of it. test_preprocessor.py has the answers.

#include "preprocessor.h"
#define HEADER "preprocessor.h"
#include HEADER

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define QUOTE(text) #text
#define EXPAND_AND_QUOTE(text) QUOTE(text)
#define TWICE(x) (2 * (x))
#define APPLY(function, x) function(x)
#define SECOND(a, b) b
#define NOTHING
#define TEN 10

__kernel void expansion(__global long *out)
{
    int own = 4, TWICE = 5;
#define own (own + 1)
    *out++ = own;
    *out++ = TWICE;
    *out++ = APPLY(TWICE, TWICE(3));
    *out++ = JOIN(TEN, 7);
    *out++ = PASTE(T, EN);
    *out++ = PASTE(, 8) + PASTE(0x, 1f);
    *out++ = SECOND((1, 2), 3 NOTHING);
    *out++ = sizeof(QUOTE(TEN));
    *out++ = sizeof(EXPAND_AND_QUOTE(TEN));
    *out++ = sizeof(QUOTE(  a   "\n"  ));
    *out++ = sizeof("TEN /* stays */" "!");
    *out++ = 1/**/+/**/+2;
    *out++ = TE\
N;
    *out++ = INCLUSIONS;
#undef own
}

__kernel void conditions(__global long *out)
{
#if 0x7fffffff + 1 > 0 && 1 << 40 > 0
    *out++ = 1;
#endif
#if -1 < 0u
    *out++ = -2;
#elif -7 / 2 == -3 && -7 % 2 == -1
    *out++ = 2;
#else
    *out++ = -2;
#endif
#if NOT_DEFINED == 0 && !defined NOT_DEFINED && defined(NOTHING)
    *out++ = 3;
#endif
#if 0
#if 1
#error This is inside a group that is skipped.
#endif
#elif TEN > 5 || 1 / 0
    *out++ = 4;
#endif
#line 700
    *out++ = __LINE__;
}

__kernel void constants(__global long *out)
{
    enum { FIRST = -2, NEXT, JUMP = 1 << 20, LAST };
    *out++ = NEXT;
    *out++ = LAST;
    *out++ = 017 + 0x1F;
    *out++ = 'a' + '\n' + '\x10' + '\101';
    *out++ = (char)200;
    *out++ = sizeof(2147483647);
    *out++ = sizeof(2147483648);
    *out++ = sizeof(0x80000000);
    *out++ = -0x80000000;
    *out++ = -1 < 0u;
    *out++ = -1L < 0u;
    *out++ = (uchar)255 + (uchar)1;
    *out++ = (bool)256 + (bool)0.5f;
}

// The host lists them.
__kernel void integer_limits(__global long *out)
{
    INTEGER_LIMITS
}

__kernel void float_constants(__global float *out)
{
    FLOAT_CONSTANTS
}
