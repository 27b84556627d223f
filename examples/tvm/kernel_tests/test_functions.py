import numpy as np
import pytest
import tvm
from tvm import te

import kernelgate
import kernelgate.tvm
from kernelgate.numerics.bounds import sum_bound


def row_sums(x):
    k = te.reduce_axis((0, x.shape[1]))
    return te.compute((x.shape[0],), lambda i: te.sum(x[i, k], axis=k))


def test_a_tensor_expression_with_the_default_schedule(device, rng):
    x = rng.random((5, 300), np.float32)
    (y,) = kernelgate.tvm.run(device, row_sums, x)
    kernelgate.assert_close(y, x.sum(1, np.float64), bound=sum_bound(x, 1))


@pytest.mark.parametrize("threads", [32, 64])
def test_a_schedule_of_your_own(device, rng, threads):
    def doubled(x):
        y = te.compute(x.shape, lambda i: x[i] * 2, name="y")
        schedule = tvm.s_tir.Schedule(te.create_prim_func([x, y]))
        (loop,) = schedule.get_loops(schedule.get_sblock("y"))
        outer, inner = schedule.split(loop, [None, threads])
        if "gpu" in tvm.target.Target.current().keys:
            schedule.bind(outer, "blockIdx.x")
            schedule.bind(inner, "threadIdx.x")
        return schedule.mod["main"].with_attr("tirx.is_scheduled", True)

    x = rng.random(1000, np.float32)
    (y,) = kernelgate.tvm.run(device, doubled, x)
    kernelgate.assert_close(y, 2 * x, ulp=0)
