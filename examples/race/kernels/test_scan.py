from pathlib import Path

import numpy as np


def test_scan(device):
    values = np.arange(32, dtype=np.int32)
    x = device.array(values)
    device.build(Path(__file__).with_name("scan.cu")).scan(x, grid=1, block=32)
    assert x.get().tolist() == values.cumsum().tolist()
