"""Intel's CPU runtime 2026.22 cannot link some geometric built-ins of half. PyOpenCL alone."""

import pyopencl as cl

SOURCE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global const T *x, global half *out) {
    size_t i = get_global_id(0);
    out[i] = CALL;
}"""

context = cl.create_some_context(interactive=False)
for call in ("dot(x[i],x[i])", "length(x[i])"):
    for name in ("half", "half2", "half3", "half4"):
        try:
            cl.Program(context, SOURCE.replace("CALL", call)).build(f"-DT={name}")
            print(f"{call} of {name}: builds")
        except cl.Error as error:
            print(f"{call} of {name}:", *(x for x in str(error).splitlines() if "not found" in x))
