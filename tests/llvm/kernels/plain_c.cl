// Valid OpenCL C that C++ refuses or reads otherwise, and that clang's own IR would get wrong here.
// A CHECK writes 1 or 0 at its line. `n` holds 0, 1, 2 and so on.
#define CHECK(...) passed[__LINE__] = (__VA_ARGS__) ? 1 : 0

typedef struct { int a[3]; } Three;
inline __attribute__((noinline)) int twice(int x) { return 2 * x; }
float sinf(float x) { return 7; }
int mmap(int x) { return x + 1; }
int absent(int);
int unreached(void) { return absent(1); }
int last_of(int a[static 3]) { return a[2]; }

kernel void called(global int *out, Three three) { *out = three.a[2]; }

kernel void checks(global int *passed, global const int *n) {
    global int *bytes_on = (global char *)n + 8;
    CHECK(*bytes_on == 2);
    CHECK(twice(n[2]) == 4);
    CHECK(sinf(0) == 7 && sin((float)n[0]) == 0 && mmap(1) == 2);
    Three given = {.a = {[2] = 6}};
    CHECK(last_of(given.a) == 6);
    CHECK(((int2)true).y == -1);
    called(passed, (Three){{7, 8, 9}});
    CHECK(passed[0] == 9);
    CHECK((INT_MIN * n[1]) / -n[1] == INT_MIN && (INT_MIN * n[1]) % -n[1] == 0);
    CHECK(((uchar3)(200, 7, 9) / (uchar3)(n[3], n[0], n[2])).x == 66);
    CHECK(((long2)(-7, 1) % (long2)(n[4], n[0])).x == -3);
    CHECK(((n[5] * 1ULL) << 64) % (n[7] * 1ULL) == 3 && (-5LL << n[64]) / (1LL << n[63]) == -10);
    CHECK((float)((1ULL << n[70]) + 1) == 0x1p70f && (double)(-1LL << n[65]) == -0x1p65);
#if defined __x86_64__ || defined __linux__ || __OPENCL_C_VERSION__ != 120
#error the host shows through
#endif
}

kernel void own_lanes(global float4 *v, global int3 *w) {
    local float2 both;
    const int item = get_local_id(0);
    if (item == 0) v[0].x = 1, w[0].zx = (int2)(5, 6), both.x = 8;
    if (item == 1) v[0].wy = (float2)(4, 2), w[0].y = 7, both.y = 9;
    if (item == 2) v[0][item] = 3;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (item == 0) v[1].lo = both, v[1].z = v[1][item] + v[1].yx.x;
    if (item == 1) v[1].w = w[0].x * 100 + w[0].y * 10 + w[0].z;
}

kernel void same_lane(global float4 *v) { v[0].yz = get_local_id(0); }

kernel void cast_of_a_tile(global float4 *v, int at) {
    local float tile[8];
    *(local float4 *)&tile[at] = v[0];
}

typedef uint Count;
typedef image2d_t Picture;
kernel __attribute__((reqd_work_group_size(sizeof(int), 1, 1))) void parameters(
    Count count, float3 v, Three three, local Count *tile, constant uchar4 *table,
    Picture picture, write_only image3d_t volume, sampler_t sampler) {}

kernel void prints(void) {
    printf("%.1v2hlf|%v3hhd|%#v4hx|%v2lu|%v8hld|%5s|%c|%hhu|%d|%.2f%%\n", (float2)(1, 2.5f),
           (char3)(-1, 2, 3), (ushort4)(65535), (ulong2)(ULONG_MAX, 0), (int8)(-8), "ab", 'c',
           (uchar)200, -4, 0.25f);
}
