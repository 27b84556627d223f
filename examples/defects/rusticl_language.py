"""Valid kernels that Rusticl 22.3 on llvmpipe gets wrong or dies of. Name one as the argument."""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array

HELPERS = """
typedef struct { int count; int terms[3]; } Table;
Table changed(Table table, int v) { table.terms[v % 3] = 50; return table; }
void wait_for_group(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
#define LESSER(b) *out++ = a < (char)b ? a : (char)b
"""
#: A kernel's body, and what it leaves at the start of x, which holds 0, 1, 2 and so on.
KERNELS = {
    "plus_zero": ("x[i] = signbit(as_float(x[i] << 31) + 0.0f);", [0, 0, 0, 0]),
    "struct_by_value": (
        """Table own = *(global Table *)(x + 16), copy = changed(own, x[i]);
        x[i] = 100 * copy.terms[x[i] / 3 % 3] + own.terms[x[i] % 3];""",
        [5017, 1718, 1719, 1817],
    ),
    "struct_copy": (
        """struct { uchar tag; ulong total; ushort parts[3]; } now = {1, 2, {3, 4, 5}}, old = now;
        uint w = x[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        old = now; now.tag++; now.parts[w % 3] = w;
        barrier(CLK_LOCAL_MEM_FENCE);
        old = now; now.tag++; now.parts[(w + 1) % 3] = w;
        x[i] = 1000 * old.tag + old.parts[0] + old.parts[1] + old.parts[2];""",
        [2009, 2009, 2009, 2012],
    ),
    "unreached_loop": (
        """uint sum = x[i], limit = x[17];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint t = 0; t < i % 8 + 1; t++) {
            for (uint u = 0; u < (limit == 0 ? limit + 1 : 0); u++) wait_for_group();
            sum = 3 * sum + t;
        }
        x[i] = sum;""",
        [0, 10, 59, 261],
    ),
    "fourth_dimension": ("x[i] = get_local_id(3) + get_group_id(3) + get_global_id(3);", [0] * 4),
    "char_minimum": (
        """char a = ((global char *)x)[i];
        global char *out = (global char *)(x + 16) + 10 * i;
        LESSER(0); LESSER(1); LESSER(-1); LESSER(7); LESSER(-128);
        LESSER(127); LESSER(-8); LESSER(9); LESSER(16); LESSER(85);""",
        [0, 1, 2, 3],
    ),
}

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
for name in sys.argv[1:] or KERNELS:
    body, expected = KERNELS[name]
    source = f"""{HELPERS} kernel void k(global uint *x) {{
        uint i = get_local_id(1) * get_local_size(0) + get_local_id(0); {body} }}"""
    x = cl.array.to_device(queue, np.arange(64, dtype=np.uint32))
    cl.Program(context, source).build().k(queue, (5, 3), (5, 3), x.data)
    print(f"{name}: expected {expected}, got {x.get()[:4].tolist()}", flush=True)
