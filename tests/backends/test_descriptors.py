"""What holds for each of our backends, whether or not it can run here."""

from dataclasses import replace

import pytest

from kernelgate.backends import descriptors, exporting
from kernelgate.backends.common_gates import BUNDLED_GATES
from kernelgate.errors import ConfigError


@pytest.mark.parametrize("name", descriptors())
def test_a_backend_has_the_gates_that_the_contract_asks_of_others(name):
    assert descriptors()[name].gates.keys() == BUNDLED_GATES


def test_repro_says_what_a_backend_of_one_file_lacks(monkeypatch):
    bare = replace(descriptors()["llvm"], name="bare", driver="kernelgate.backends.bare")
    monkeypatch.setattr(exporting, "descriptors", lambda: {"bare": bare})
    with pytest.raises(ConfigError, match=r"bare cannot write a repro folder: it needs export\.py"):
        exporting.exporter_of("bare")
