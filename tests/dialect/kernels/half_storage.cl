// Half as a storage format, which needs no extension.
#include "check.h"

CHECKS(checks) {
    ushort bits[16] __attribute__((aligned(32))) = {0};
    half *stored = (half *)bits;
    const float4 f = convert_float4(vload4(0, n + 1));
    vstore_half4(f, 0, stored), vstore_half3(-f.xyz, 2, stored), vstorea_half3(f.wzy, 3, stored);
    CHECK(bits[0] == 0x3c00 && bits[5] == 0 && bits[6] == 0xbc00);
    CHECK(bits[9] == 0 && bits[12] == 0x4400);
    CHECK(vload_half(3, stored) == 4);
    SAME(vload_half3(2, stored), (float3)(-1, -2, -3));
    SAME(vloada_half3(3, stored), (float3)(4, 3, 2));
    SAME(vload_half8(0, stored), (float8)(f, 0, 0, -1, -2));
    vstore_half2_rtp(f.xy + 0x1p-20f, 0, stored), vstorea_half2_rtz(f.xy - 0x1p-20f, 1, stored);
    SAME(vload4(0, bits), (ushort4)(0x3c01, 0x4001, 0x3bff, 0x3fff));
    SAME(convert_uchar4_sat_rte(f * 100 - 149.5f), (uchar4)(0, 50, 150, 250));
    SAME(convert_char2((int2)(n[1], 200)), (char2)(1, -56));
}
