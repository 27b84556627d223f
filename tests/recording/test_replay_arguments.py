"""What the device layer offers for recorded launches: slices, null pointers and global offsets."""

import numpy as np
import pytest

from kernelgate.errors import ArgumentError

IDS = """kernel void ids(global int *out) {
    size_t x = get_global_id(0), y = get_global_id(1);
    out[(y - get_global_offset(1)) * 2 + x - get_global_offset(0)] = 100 * y + x;
}"""


@pytest.mark.parametrize("target", ["llvm", "opencl-cpu"])
def test_a_kernel_writes_its_offset_ids_into_a_slice(device_on, target):
    device = device_on(target)
    whole = device.zeros((4, 64), np.int32)
    device.build(IDS).ids(whole[1:][1:3], global_size=(2, 2), global_offset=(7, 3))
    assert whole[2:].get()[0, :5].tolist() == [307, 308, 407, 408, 0]
    assert not whole[:2].get().any()


def test_setting_a_slice_leaves_the_rest(device_on):
    whole = device_on("llvm").array(np.int16([1, 2, 3, 4]))
    whole[-3:-1].set(np.int16([8, 9]))
    assert whole.get().tolist() == [1, 8, 9, 4]
    assert whole[4:].get().size == 0


@pytest.mark.parametrize("index", [0, slice(0, 4, 2), (slice(1), slice(1))])
def test_only_consecutive_rows_are_a_slice(device_on, index):
    with pytest.raises(ArgumentError, match="slice of its first axis"):
        device_on("llvm").zeros((4, 4), np.int32)[index]


def test_an_offset_has_the_rank_of_the_range(device_on):
    with pytest.raises(ArgumentError, match="differ in rank"):
        device_on("llvm").build(IDS).ids(None, global_size=(2, 2), global_offset=1)
