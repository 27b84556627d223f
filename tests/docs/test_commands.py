"""The manual's commands are ones that the tools take."""

import configparser
import re
import shlex
import tomllib

import pytest

from docs.manual import PAGES, ROOT
from kernelgate.backends import descriptors
from kernelgate.cli.parser import make_parser
from kernelgate.matrix import load_matrix
from kernelgate.nvcc.flags import Flags

#: What a command's outline has in place of a value.
_PLACEHOLDER = re.compile(r"\$?[A-Z][A-Z_]+")


def _commands(program):
    """The arguments of each use of `program`, from code blocks and code spans."""
    start = re.compile(rf"(?:\w+=\S+ |rerun: |\S*/)*{program} ([^─]+)")  # Not a diagram.
    found = []
    for page in PAGES:
        code = "\n".join([block.text for block in page.blocks("sh", "")] + page.spans)
        for line in re.split(r"\n| && ", code.replace("\\\n", " ")):
            if match := start.fullmatch(line.strip()):
                words = shlex.split(match[1], comments=True)
                found.append(pytest.param(words, id=f"{page}: {' '.join(words)}"))
    assert found, program
    return found


@pytest.mark.parametrize("words", _commands("kernelgate"))
def test_kernelgate_takes_the_command(words, tmp_path):
    # Prose names a command without its arguments.
    if len(words) == 1:
        with pytest.raises(SystemExit, match=r"^0$"):
            make_parser().parse_args([*words, "--help"])
        return
    if words[0] == "nvcc":
        Flags.parse(words[1:])
        return
    arguments = make_parser().parse_args(words)
    if arguments.command != "run":
        return

    def real(*names):
        return [name for name in names if name and not _PLACEHOLDER.fullmatch(name.strip("[]"))]

    config = next(iter(real(arguments.config)), None)
    if config and "/" in config and (ROOT / config).is_file():
        config = str(ROOT / config)
    paths = [suite for suite in arguments.suite if "/" in suite]
    assert all((ROOT / path).exists() for path in paths if path.startswith("suites/"))
    # The backend that docs/contributing.md adds is not installed here.
    targets = real(*(name for name in arguments.target if name != "noisy"))
    suites = real(*(suite for suite in arguments.suite if suite not in paths))
    flags = {"targets": targets, "suites": suites, "bundled_known": False}
    load_matrix(config, descriptors(), **flags, environ={}, cwd=tmp_path)


@pytest.mark.parametrize("words", _commands("pytest"))
def test_pytest_takes_the_options(words, pytestconfig):
    assert pytestconfig._parser.parse_known_and_unknown_args(words)[1] == []


@pytest.mark.parametrize("words", _commands("tox(?= -e)"))
def test_tox_has_the_environments(words):
    tox = configparser.ConfigParser(interpolation=None)
    tox.read(ROOT / "tox.ini")
    names = {name for section in tox for name in re.findall(r"[\w-]+", section.partition(":")[2])}
    assert set(words[1].split(",")) <= names


def test_the_extras_that_are_installed_exist():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    text = "\n".join(page.text for page in PAGES)
    named = ",".join(re.findall(r"(?:'\.|'kernelgate|\.whl)\[([\w,]+)\]", text))
    assert set(named.split(",")) <= extras.keys()


@pytest.mark.parametrize("words", _commands("python(?= (?:benchmarks|tools|examples)/)"))
def test_the_scripts_exist_and_have_the_flags(words):
    source = (ROOT / words[0]).read_text()
    assert [word for word in words if word.startswith("--") and f'"{word}"' not in source] == []
