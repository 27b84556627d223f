"""The templates in `page/`, all loaded with the same escaping."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kernelgate.report.digest import target_name
from kernelgate.report.text import counted, gist, printable, shorten

if TYPE_CHECKING:
    import jinja2

PAGE = Path(__file__).with_name("page")


def load_template(name: str, **filters: Callable[..., Any]) -> "jinja2.Template":
    """`filters` are the page's own, beside those that every page has."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        # Markup, which is a subclass of str, is the page's own and must stay as it is.
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted,
        thousands="{:,}".format,
        target=target_name,
        gist=lambda text: shorten(gist(text), 300),
        **filters,
    )
    return environment.get_template(name)
