"""What holds for each of our backends, whether or not it can run here."""

import pytest

from kernelgate.backends import descriptors
from kernelgate.backends.common_gates import BUNDLED_GATES


@pytest.mark.parametrize("name", descriptors())
def test_a_backend_has_the_gates_that_the_contract_asks_of_others(name):
    assert descriptors()[name].gates.keys() == BUNDLED_GATES
