// Vector literals, swizzles, operators and the built-ins that look across lanes.
#include "check.h"

typedef struct { int lo, hi; float2 xy; } Range;
__constant float4 CORNERS[] = {(float4)(1, 2, 3, 4), (float4)(0.5f), {5, 6, 7, 8}};

int width(Range v) { return v.hi - v.lo; }
int4 choose(int4 a, int4 b, float t) { return t > 0 ? a : b; }
float4 doubled(float4 v) { return v + v; }

CHECKS(checks) {
    const int4 up = vload4(0, n + 1);
    const int16 wide = vload16(1, n);
    CHECK(sizeof(float3) == 16 && sizeof(char16) == 16 && __alignof__(double8) == 64);
    CHECK(vec_step(float3) == 4 && vec_step(up.xy) == 2 && vec_step(int) == 1);
    SAME((int8)(up.xy, 0, up.zw, up.xyz), (int8)(1, 2, 0, 3, 4, 1, 2, 3));
    SAME(CORNERS[n[0]] + CORNERS[n[1]] + CORNERS[n[2]], (float4)(6.5f, 8.5f, 10.5f, 12.5f));
    int4 braced = {n[1], 2, 3, 4}, splat = 7;
    SAME(braced + splat, (int4){8, 9, 10, 11});

    SAME(up.wzyx, (int4)(4, 3, 2, 1));
    SAME(up.xxy, (int3)(1, 1, 2));
    SAME(wide.sFa09, (int4)(31, 26, 16, 25));
    CHECK(wide.sa == 26 && wide.SF == 31 && wide.s9 == 25 && wide.hi.lo.odd.y == 27);
    SAME(wide.even.hi, (int4)(24, 26, 28, 30));
    SAME(up.xyz.lo, (int2)(1, 2));
    SAME(doubled(convert_float4(up)).zw, (float2)(6, 8));

    int4 v = up, *pointer = &v;
    v.xy = v.yx;
    SAME(v, (int4)(2, 1, 3, 4));
    v.hi.x = 9, v.odd += 10, (v.xz) *= (int2)(2, 1);
    SAME(v, (int4)(4, 11, 9, 14));
    ++v.xy, (*pointer).zw--, pointer[0].lo <<= n[33];
    SAME(v, (int4)(10, 24, 8, 13));
    v.lo = v.hi = 5;
    SAME(v, (int4)(5));
    volatile int4 shared = up;
    SAME(shared.wx + shared.y, (int2)(6, 3));
    int16 changed = wide;
    changed.sb = 0, changed.sc++;
    SAME(changed.sabc, (int3)(26, 0, 29));
    Range range = {1, 2, (float2)(3, 4)};
    range.lo += range.hi, range.xy.yx = range.xy;
    CHECK(range.lo == 3 && range.xy.x == 4 && width(range) == -1);

    SAME(up * 2 - 1, (int4)(1, 3, 5, 7));
    SAME(12 / up % 5, (int4)(2, 1, 4, 3));
    SAME(~up & 6 | 1 ^ up, (int4)(6, 7, 6, 7));
    SAME(up > 2, (int4)(0, 0, -1, -1));
    SAME(!(up - 2), (int4)(0, -1, 0, 0));
    SAME(up - 1 && up - 4, (int4)(0, -1, -1, 0));
    SAME((double2)(1, 2) == 2.0, (long2)(0, -1));
    SAME((uchar2)(200, 1) + (uchar)n[100], (uchar2)(44, 101));
    CHECK(signbit((-(float2)(n[0])).x));
    SAME(v++ + up, (int4)(6, 7, 8, 9));

    SAME(up > 2 ? up : -up, (int4)(-1, -2, 3, 4));
    SAME(up - 2 ? 1.0f : 2.0f, (float4)(1, 2, 2, 2));
    SAME(up < 2 ? 0 : up > 3 ? 9 : up, (int4)(0, 2, 3, 9));
    SAME(n[1] ? up : 0, up);
    SAME(choose(up, -up, 1), up);
    CHECK((pointer ? pointer : 0) == &v);
    for (int4 step = up; step.x < 2; step++) v = step > 2 ? 1 : 0;
    SAME(v, (int4)(0, 0, 1, 1));
    int evaluated = 0;
    if (n[1]) v = length(convert_float4(up)) > 0 ? up : evaluated++;
    CHECK(evaluated == 0);

    SAME(select(up, -up, (uint4)(1, 0x80000000, 0, ~0)), (int4)(1, -2, 3, -4));
    CHECK(select(1.0f, 2.0f, n[1]) == 2 && select(1, 2, n[1] > 1) == 1);
    CHECK(bitselect(0xf0, 0x0f, n[60]) == 0xcc && bitselect(2.0f, -1.0f, -0.0f) == -2);
    CHECK(any(up > 3) && !all(up > 1) && !any(up) && all(-n[1]));
    SAME(shuffle(up, (uint2)(7, n[1])), (int2)(4, 2));
    SAME(shuffle2(up.lo, up.hi, (uint4)(3, 0, 6, n[5])), (int4)(4, 1, 3, 2));
    SAME(as_uchar4(0x04030200 + n[1]), convert_uchar4(up));
    CHECK(as_float(0x3f800000 + n[0]) == 1 && as_long(up.xy) == 0x200000001L);
    SAME(as_int3(up), (int3)(1, 2, 3));

    const float4 odd = (float4)(NAN, INFINITY, -0.0f, 0x1p-130f) * n[1];
    SAME(isnan(odd), (int4)(-1, 0, 0, 0));
    SAME(isinf(odd) + 2 * isfinite(odd), (int4)(0, -1, -2, -2));
    SAME(signbit(odd.yz), (int2)(0, -1));
    CHECK(isnan(odd.x) == 1 && !any(isnormal(odd)) && isnormal(FLT_MIN) == 1);
    SAME(isnotequal(odd, odd) + isunordered(odd, 1) + islessgreater(odd, 0).x, (int4)(-2, 0, 0, 0));
    CHECK(isless(1.0f, 2.0f) + islessequal(2.0, 2.0) + isgreater(odd.y, 0.0f) == 3);
    CHECK(isequal(odd.z, 0.0f) + isgreaterequal(odd.x, 0.0f) + isordered(odd.x, 0.0f) == 1);

    const float4 f = convert_float4(up);
    SAME(clamp(f, 1.5f, 3.0f), (float4)(1.5f, 2, 3, 3));
    SAME(min(up, 2) + max(up, 3), (int4)(4, 5, 5, 6));
    SAME(mix(f, 3 * f, 0.25f), 1.5f * f);
    SAME(step(2.0f, f), (float4)(0, 1, 1, 1));
    SAME(smoothstep(1.0f, 3.0f, f), (float4)(0, 0.5f, 1, 1));
    SAME(as_uint4(sign(odd)), as_uint4((float4)(0, 1, -0.0f, 1)));
    // Within 2 ULP.
    CHECK(fabs(degrees(M_PI_F * f.x) - 180) <= 0x1p-15f);
    CHECK(fabs(radians(180.0 * f.x) - M_PI) < 1e-15);
    CHECK(dot(f, f) == 30 && dot(f.x, f.y) == 2);
    SAME(cross(f, f.wzyx), (float4)(-5, 10, -5, 0));
    SAME(cross(f.xyz, f.wzy), (float3)(-5, 10, -5));
    // OpenCL allows these a few ULP, and forbids overflow in the squares.
    CHECK(fabs(length(f.zw * 0x1p100f) * 0x1p-100f - 5) < 2e-6f);
    CHECK(fabs(length(convert_double2(f.zw) * 0x1p-900) * 0x1p900 - 5) < 1e-14);
    CHECK(fabs(distance(f.zw, -f.zw) - 10) < 1e-5f && fabs(fast_length(f.zw) - 5) < 0.01f);
    CHECK(all(fabs(normalize(f.zw) - (float2)(0.6f, 0.8f)) < 3e-7f));
    SAME(normalize(f * 0), (float4)(0));
    SAME(normalize((double2)(0x1p512, 0x1p-500)), (double2)(1, 0x1p-1012));
    SAME(normalize(odd.yw), (float2)(1, 0));

    int stored[8] = {0};
    vstore3(up.xyz, 1, stored + 1);
    SAME(vload8(0, stored), (int8)(0, 0, 0, 0, 1, 2, 3, 0));
    SAME(vload3(2, n), (int3)(6, 7, 8));
}
