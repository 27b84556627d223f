// Philox, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).

uint4 philox4x32(uint4 counter, uint2 key, int rounds)
{
    const uint2 multipliers = (uint2)(0xD2511F53u, 0xCD9E8D57u);
    for (int i = 0; i < rounds; i++) {
        uint2 high = mul_hi(counter.even, multipliers);
        uint2 low = counter.even * multipliers;
        uint2 mixed = high.yx ^ counter.odd ^ key;
        counter = (uint4)(mixed.x, low.y, mixed.y, low.x);
        key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }
    return counter;
}

ulong4 philox4x64(ulong4 counter, ulong2 key, int rounds)
{
    const ulong2 multipliers = (ulong2)(0xD2E7470EE14C6C93UL, 0xCA5A826395121157UL);
    for (int i = 0; i < rounds; i++) {
        ulong2 high = mul_hi(counter.even, multipliers);
        ulong2 low = counter.even * multipliers;
        ulong2 mixed = high.yx ^ counter.odd ^ key;
        counter = (ulong4)(mixed.x, low.y, mixed.y, low.x);
        key += (ulong2)(0x9E3779B97F4A7C15UL, 0xBB67AE8584CAA73BUL);
    }
    return counter;
}
