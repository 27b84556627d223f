// Swizzles and literals of V, a vector of WIDTH lanes of T. The host lists them.

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define VECTOR1 T
#define VECTOR2 JOIN(T, 2)
#define VECTOR3 JOIN(T, 3)
#define VECTOR4 JOIN(T, 4)
#define VECTOR8 JOIN(T, 8)
#define VECTOR16 JOIN(T, 16)

// Values come and go lane by lane, so that no built-in has a part in the result.
#define TAKE1(i) y[i]
#define TAKE2(i) (VECTOR2)(y[i], y[i + 1])
#define TAKE3(i) (VECTOR3)(y[i], y[i + 1], y[i + 2])
#define TAKE4(i) (VECTOR4)(y[i], y[i + 1], y[i + 2], y[i + 3])
#define TAKE8(i) (VECTOR8)(TAKE4(i), TAKE4(i + 4))
#define TAKE16(i) (VECTOR16)(TAKE8(i), TAKE8(i + 8))
#define PUT1(v) *out++ = v;
#define PUT2(v) *out++ = v.s0; *out++ = v.s1;
#define PUT3(v) PUT2(v) *out++ = v.s2;
#define PUT4(v) PUT3(v) *out++ = v.s3;
#define PUT8(v) PUT4(v) *out++ = v.s4; *out++ = v.s5; *out++ = v.s6; *out++ = v.s7;
#define PUT16(v) PUT8(v) *out++ = v.s8; *out++ = v.s9; *out++ = v.sa; *out++ = v.sb; \
                 *out++ = v.sc; *out++ = v.sd; *out++ = v.se; *out++ = v.sf;
#define PUT JOIN(PUT, WIDTH)

#define PARAMETERS __global V *x, __global const T *y, __global T *out

#define READ(n, swizzle) { VECTOR##n part = v.swizzle; PUT##n(part) }

__kernel void read_swizzles(PARAMETERS)
{
    V v = x[0];
    READS
}

#define WRITE(index, n, swizzle) { V v = x[index]; v.swizzle = TAKE##n(0); PUT(v) }

__kernel void write_private(PARAMETERS)
{
    WRITES
}

#undef WRITE
#define WRITE(index, n, swizzle) x[index].swizzle = TAKE##n(0);

__kernel void write_global(PARAMETERS)
{
    WRITES
}

// The right side is read whole before the left is written.
#define MOVE(to, from) { V v = x[0]; v.to = v.from; PUT(v) }

__kernel void move_lanes(PARAMETERS)
{
    MOVES
}

#define LITERAL(parts) { V v = (V)parts; PUT(v) }

__kernel void literals(PARAMETERS)
{
    LITERALS
}
