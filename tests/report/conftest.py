import io

import pytest
from rich.console import Console


@pytest.fixture
def printed():
    """Call a function with a console of 80 columns, and return what it wrote."""

    def capture(write, encoding="utf-8", terminal=False, colours=None):
        stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding, write_through=True)
        options = {"color_system": colours, "_environ": {"TERM": "xterm"}}
        write(Console(file=stream, width=80, force_terminal=terminal, **options))
        return stream.buffer.getvalue().decode(encoding)

    return capture
