"""The manual's pages, parsed: their code, links and headings."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    #: The last kernel file that the paragraph before it names, if any.
    label: str


@dataclass(frozen=True)
class Page:
    path: Path

    def __str__(self):
        return str(self.path.relative_to(ROOT))

    @cached_property
    def text(self):
        return self.path.read_text(encoding="utf-8")

    @cached_property
    def _tokens(self):
        return MarkdownIt().enable("table").parse(self.text)

    def _inline(self, *kinds):
        children = (child for token in self._tokens for child in token.children or ())
        return [child for child in children if child.type in kinds]

    @property
    def spans(self):
        return [each.content for each in self._inline("code_inline")]

    @property
    def links(self):
        found = self._inline("link_open", "image")
        return [each.attrs.get("href") or each.attrs["src"] for each in found]

    @property
    def anchors(self):
        """As GitHub makes them from headings."""
        pairs = zip(self._tokens, self._tokens[1:], strict=False)
        titles = [title.content for start, title in pairs if start.type == "heading_open"]
        titles = [re.sub(r"\]\(.*?\)", "", title).lower() for title in titles]
        return {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}

    def blocks(self, *languages):
        found, label = [], ""
        for token in self._tokens:
            if token.type == "fence" and token.info in languages:
                found.append(Block(token.info, token.content, label))
            if token.type in ("inline", "fence"):
                names = re.findall(r"`(?:[^`]*/)?(\w+\.(?:cl|cu))`", token.content)
                label = names[-1] if names else ""
        return found


_PATTERNS = (
    "README.md",
    "docs/*.md",
    "examples/README.md",
    "examples/*/README.md",
    "reports/reference/README.md",
)
PAGES = [Page(path) for pattern in _PATTERNS for path in sorted(ROOT.glob(pattern))]
each_page = pytest.mark.parametrize("page", PAGES, ids=str)


def page_at(path):
    return next(page for page in PAGES if page.path == ROOT / path)
