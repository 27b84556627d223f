from pathlib import Path

import pytest

from kernelgate import LaunchError

KERNELS = Path(__file__).with_name("kernels") / "divergence.cl"


def barrier(comment):
    lines = KERNELS.read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))
    return f"stopped at the barrier at divergence.cl:{number}"


def report(kernel, *args, **sizes):
    with pytest.raises(LaunchError) as caught:
        kernel(*args, **sizes)
    return str(caught.value).splitlines()


def test_an_early_return_is_reported_with_its_group_line_and_items(device):
    kernel = device.build(KERNELS).early_return
    assert report(kernel, 2, global_size=32, local_size=8) == [
        "kernel early_return: barrier divergence in group 2",
        f"  5 of 8 work-items {barrier('after the return')}: 0 to 4",
        "  3 of 8 work-items finished: 5 to 7",
    ]
    kernel(99, global_size=32, local_size=8)  # Nothing of that launch is left over.


def test_waiting_at_different_barriers_is_divergence(device):
    assert report(device.build(KERNELS).two_branches, global_size=(3, 2), local_size=(3, 2)) == [
        "kernel two_branches: barrier divergence in group (0, 0)",
        f"  3 of 6 work-items {barrier('first branch')}: (0, 0) to (2, 0)",
        f"  3 of 6 work-items {barrier('second branch')}: (0, 1) to (2, 1)",
    ]


def test_one_more_round_of_a_loop_is_divergence(device):
    assert report(device.build(KERNELS).uneven_loop, global_size=8, local_size=8)[1:] == [
        "  7 of 8 work-items finished: 0 to 2, 4 to 7",
        f"  1 of 8 work-items {barrier('in the helper')}: 3",
    ]
