// Half as an arithmetic type.
#include "check.h"
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

__constant half TABLE[] = {0.5h, -2, 1e-7f, HALF_MAX};
__constant half2 PAIR = (half2)(1.0h, 2.0h);

CHECKS(checks) {
    const half one = n[1], large = 2048 * one;
    // Every operation rounds: with excess precision this is 2050.
    CHECK(large + one + one == 2048);
    CHECK(sizeof(one * 2) == 2 && sizeof(one * 2.0f) == 4 && large + 1.0f == 2049);
    CHECK(as_ushort(one) == 0x3c00 && as_half((ushort)0x4000) == 2 && as_ushort(1.5h) == 0x3e00);
    CHECK(TABLE[n[0]] * TABLE[n[1]] == -1 && TABLE[n[2]] == 0x1p-23f && TABLE[n[3]] == 65504);
    CHECK(as_ushort(one / 3) == 0x3555);
    CHECK((one > 0 ? one : 0) == 1 && (one < 0 ? one : 0.5f) == 0.5f && !!one);

    half sum = 0;
    sum += one, sum *= 2.5f, sum /= n[2], sum++;
    float wide = one;
    wide += sum;
    CHECK(sum == 2.25h && wide == 3.25f && (int)sum == 2);

    __local half tile[2];
    __local volatile half *shared = tile;
    shared[0] = one, shared[1] = shared[0], shared[1] += shared[0];
    CHECK(tile[1] == 2);

    half4 v = (half4)(PAIR, 3, 4.0f) * one;
    v.xy += v.zw;
    SAME(v, (half4)(4, 6, 3, 4));
    SAME(v > 3, (short4)(-1, -1, 0, -1));
    SAME(v > 3 ? -v : v / 2, (half4)(-4, -6, 1.5f, -4));
    SAME(convert_int4(clamp(v, 3.5h, 5.0h)), (int4)(4, 5, 3, 4));
    SAME(isnan((half2)(NAN, one)), (short2)(-1, 0));
    CHECK(dot(v, v) == 77 && length(v.zw) == 5 && normalize(v.x) == 1 && distance(v.x, v.y) == 2);
    CHECK(max(one, large) == 2048 && mix(one, v.z, 0.5h) == 2);
    CHECK(select(one, large, (short)1) == 2048);
    CHECK(sign(-large) == -1 && step(one, large) == 1 && smoothstep(one, v.z, 2.0h) == 0.5f);
    half stored[4];
    vstore4(v, 0, stored);
    SAME(vload2(1, stored), (half2)(3, 4));
}
