"""Math built-ins that some OpenCL drivers get wrong, each at one input, on every platform.

Only results that differ from the rounded value are printed.
Expected values are MPFR's, or those of OpenCL C's "Edge Case Behavior" and C99's Annex F.
"""

import gmpy2
import numpy as np
import pyopencl as cl

TYPES = {"half": ("f2", "cl_khr_fp16"), "float": ("f4", ""), "double": ("f8", "cl_khr_fp64")}

INF = float("inf")
TINY_GAMMA = float.fromhex("-0x1.300014p+5")
TINIER_GAMMA = float.fromhex("-0x1.6a00000000005p+7")
LARGEST_EXP = float.fromhex("0x1.62e42fefa39eep+9")
TWICE_ROUNDED = float.fromhex("0x1.ecbffep-76")
TINY_CUBE = float.fromhex("-0x1.7a28f82fe267ap-1005")
MIXED = (2e-308, 3.0)
BELOW_EIGHT = float.fromhex("0x1.ffff58p+2")

# Type, expression, the lanes of x, and the expected first lane.
CALLS = [
    ("float2", "sin(x)", (0.001, 1e7), gmpy2.sin(0.001)),
    ("float2", "cos(x)", (0.001, 1e7), gmpy2.cos(0.001)),
    ("float2", "tan(x)", (0.001, 1e7), gmpy2.tan(0.001)),
    ("float2", "sincos(x, &f)", (0.001, 1e7), gmpy2.sin(0.001)),
    ("float2", "half_sin(x)", (0.001, 1e7), gmpy2.sin(0.001)),
    ("float2", "half_tan(x)", (0.001, 1e7), gmpy2.tan(0.001)),
    ("float4", "ldexp(x, (int4)-65)", TWICE_ROUNDED, TWICE_ROUNDED * 2.0**-65),
    ("double3", "ldexp(x, (int3)-1026)", 1.34375 * 2.0**-46, 5 * 2.0**-1074),
    ("float", "tgamma(x)", TINY_GAMMA, gmpy2.gamma(TINY_GAMMA)),
    ("double", "tgamma(x)", TINIER_GAMMA, gmpy2.gamma(TINIER_GAMMA)),
    ("double2", "exp(x)", LARGEST_EXP, gmpy2.exp(LARGEST_EXP)),
    ("float4", "ldexp(x, -65)", TWICE_ROUNDED, TWICE_ROUNDED * 2.0**-65),
    ("float4", "ldexp(x, 2).wzyx", 3, 12),
    ("double", "cbrt(x)", TINY_CUBE, gmpy2.cbrt(TINY_CUBE)),
    ("float", "tanh(x)", INF, 1),
    ("float", "tgamma(x)", 30, gmpy2.gamma(30)),
    ("float", "tgamma(x)", -0.0, -INF),
    ("half", "fract(x, &f)", np.nan, np.nan),
    ("half", "fract(x, &f)", INF, 0.0),
    ("half", "fract(x, &f)", -0.0, -0.0),
    ("float", "fmod(x, -x)", float.fromhex("-0x1.e63eb4p-127"), -0.0),
    ("float", "fmod(x, -x)", float.fromhex("0x1.79fb8ap-126"), 0.0),
    ("float", "lgamma(x)", -INF, INF),
    ("float", "erfc(x)", BELOW_EIGHT, gmpy2.erfc(BELOW_EIGHT)),
    ("float", "rootn(x, 1)", 2e-38, 2e-38),
    ("float2", "fma(x.xx, x.yy, x.yy)", (-1, 0), 0.0),
    ("float2", "nextafter(x.xx, x.yy)", (0.0, -0.0), -0.0),
    ("float2", "remainder(x.xx, x.yy)", (-0.0, 2.0**-149), -0.0),
    ("double8", "(frexp(x, &n), convert_double8(n.s11111111))", MIXED, 2),
    ("double8", "pow(x, (double8)0.5)", MIXED, gmpy2.sqrt(MIXED[0])),
    ("double8", "powr(x, (double8)0.5)", MIXED, gmpy2.sqrt(MIXED[0])),
    ("double8", "pown(x, (int8)1)", MIXED, MIXED[0]),
    ("double8", "rootn(x, (int8)2)", MIXED, gmpy2.sqrt(MIXED[0])),
    *(
        (kind, expression, x, expected)
        for kind in ("float", "double")
        for expression, x, expected in (
            ("sinpi(x)", 1, 0.0),
            ("cospi(x)", 0.5, 0.0),
            ("tanpi(x)", 1, -0.0),
            ("tanpi(x)", -2, -0.0),
            ("tanpi(x)", -0.0, -0.0),
            ("atanpi(x)", -0.0, -0.0),
            ("fract(x, &f)", -0.0, -0.0),
            ("fract(x, &f)", -INF, -0.0),
            ("(lgamma_r(x, &n), n)", -2, 0),
            ("(lgamma_r(x, &n), n)", 3, 1),
            ("(lgamma_r(x, &n), n)", 1.5, 1),
            ("(lgamma_r(x, &n), n)", -0.5, -1),
        )
    ),
]

for platform in {each.version: each for each in cl.get_platforms()}.values():
    print(platform.version)
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)
    for kind, expression, x, expected in CALLS:
        scalar = kind.rstrip("0123456789")
        dtype, extension = TYPES[scalar]
        if extension not in context.devices[0].extensions:
            continue
        width = kind.removeprefix(scalar)
        source = f"#pragma OPENCL EXTENSION {extension} : enable\n" if extension else ""
        source += f"""__kernel void run(__global {kind} *p) {{
            {kind} x = *p, f; int{width} n = 99; *p = {expression}; }}"""
        lanes = 4 if width == "3" else int(width or 1)  # A vector of 3 has the size of one of 4.
        values = np.resize(x, lanes).astype(dtype)
        buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
        cl.Program(context, source).build().run(queue, (1,), None, buffer).wait()
        cl.enqueue_copy(queue, values, buffer)
        wanted = values.dtype.type(float(expected))
        if str(wanted) != str(values[0]):
            print(f"  {kind} {expression} at {x}: expected {wanted!s}, got {values[0]!s}")
