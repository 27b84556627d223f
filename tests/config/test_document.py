"""`Document` reads any model, not only a config."""

from enum import StrEnum
from typing import Literal

import pytest

from kernelgate.config.document import Document, Section
from kernelgate.errors import ConfigError


class Size(StrEnum):
    SMALL = "small"
    LARGE = "extra-large"


class Item(Section):
    title: str
    size: Size = Size.SMALL
    colour: Literal["red", "green"] = "red"


class Order(Section):
    items: tuple[Item, ...]


@pytest.fixture
def document(tmp_path):
    def write(text):
        (tmp_path / "order.yaml").write_text(text)
        return Document(tmp_path / "order.yaml")

    return write


def test_a_scalar_stays_the_text_that_was_written(document):
    titles = ["3.10", "0755", "no", "2024-01-02", "1:30", "1e3", "12"]
    order = document("items:\n" + "".join(f"- Title: {t}\n" for t in titles)).validate(Order)
    assert [item.title for item in order.items] == titles


def test_a_list_may_be_the_whole_file(document):
    assert document("- title: a").validate(list[Item]) == [Item(title="a")]


@pytest.mark.parametrize(
    ("item", "fault"),
    [
        ("size: small", "3: an item of 'items' lacks the key 'title'"),
        ("titel: b", "3: unknown key 'titel'; did you mean 'title'?"),
        ("title: b\n  size: big", "4: 'size' must be 'small' or 'extra-large', not 'big'"),
        ("title: b\n  colour: blue", "4: 'colour' must be 'red' or 'green', not 'blue'"),
    ],
)
def test_a_fault_is_worded_with_its_line(document, tmp_path, item, fault):
    with pytest.raises(ConfigError) as raised:
        document(f"items:\n- title: a\n- {item}").validate(Order)
    assert str(raised.value) == f"{tmp_path}/order.yaml:{fault}"


def test_a_key_that_is_absent_takes_the_line_of_what_would_hold_it(document):
    order = document("items:\n- title: a\n- title: b\n  size: small")
    assert order.line(("items", 1, "size")) == 4
    assert order.line(("items", 1, "colour")) == 3
