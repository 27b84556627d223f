"""Each tool's way of writing JUnit and of ending a run. To add one, write a module and list it."""

from xml.etree.ElementTree import Element

from kernelgate.systems.junit_dialects.base import Dialect
from kernelgate.systems.junit_dialects.catch2 import Catch2
from kernelgate.systems.junit_dialects.ctest import CTest
from kernelgate.systems.junit_dialects.gtest import GoogleTest
from kernelgate.systems.junit_dialects.nextest import Nextest
from kernelgate.systems.junit_dialects.pytest import Pytest
from kernelgate.systems.junit_dialects.surefire import Surefire

#: The first that recognises a file reads it. The last takes any.
_DIALECTS = (GoogleTest, Catch2, Nextest, Pytest, Surefire, CTest, Dialect)


def dialect_of(root: Element) -> type[Dialect]:
    return next(dialect for dialect in _DIALECTS if dialect.recognises(root))
