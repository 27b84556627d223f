"""What the manual points to exists."""

import pkgutil
import re

from docs.manual import PAGES, ROOT, Page, each_page, page_at

_PACKAGE = ROOT / "harness/kernelgate"
#: Paths that start like the repository's, and that the reader or a run creates.
_ELSEWHERE = re.compile(
    r"tests/test_|.*negate|.*/tensor\.toml|reports/(?!\w+\.schema\.json|reference)"
    r"|\.github/workflows/kernels\.yml"
)


def _resolves(page, link):
    name, _, anchor = link.partition("#")
    path = (page.path.parent / name).resolve() if name else page.path
    return path.exists() and (not anchor or anchor in Page(path).anchors)


@each_page
def test_links_and_anchors_resolve(page):
    relative = [link for link in page.links if "://" not in link]
    assert [link for link in relative if not _resolves(page, link)] == []


@each_page
def test_paths_into_the_repository_exist(page):
    bases = (ROOT, _PACKAGE, ROOT / "suites", page.path.parent)
    folders = {each.name for base in bases for each in base.iterdir() if each.is_dir()}
    paths = [span.partition("::")[0] for span in page.spans]
    paths = [path for path in paths if re.fullmatch(r"[a-z.][\w.-]+/[a-z0-9_./-]*", path)]
    ours = [p for p in paths if p.split("/")[0] in folders and not _ELSEWHERE.match(p)]
    assert [path for path in ours if not any((base / path).exists() for base in bases)] == []


@each_page
def test_dotted_names_import(page):
    for span in page.spans:
        name = re.match(r"kernelgate(\.\w+)+", span)
        if name and not name[0].endswith((".yaml", ".NAME")):
            pkgutil.resolve_name(name[0])


def test_the_readme_lists_each_page():
    table = page_at("README.md").text.partition("## Manual")[2]
    pages = [page for page in PAGES if page.path.parent.name == "docs"]
    assert [str(page) for page in pages if f"]({page})" not in table] == []


def test_the_list_of_examples_has_each_folder():
    folders = {each.name for each in (ROOT / "examples").iterdir() if each.is_dir()}
    assert folders - {"reports"} <= set(page_at("examples/README.md").links)
