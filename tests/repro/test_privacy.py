"""A repro folder holds the values of drivers' variables only."""

import pytest

from kernelgate.config.privacy import Privacy

CONFIG = """
targets:
  - name: llvm
    env: {SITE: hidden-1, CUDA_LICENSE_KEY: hidden-2, POCL_DEBUG: shown-value}
    wrapper: [env, WRAPPED=hidden-3]
suites: [./mine]
"""
TESTS = """
def test_it(device):
    out = device.empty(8, np.int32)
    device.build(IOTA).iota(out, global_size=8)
    assert out.get()[0] == 1, f"hidden-1 and hidden-3, for {os.environ['CUSTOMER']}"

def test_macro(device):
    out = device.empty(8, np.int32)
    source = f'constant char key[] = "{os.environ["API_TOKEN"]}";' + IOTA
    device.build(source).iota(out, global_size=8)
    assert out.get()[0] == 1
"""


def test_no_other_variables_value_is_in_the_folder(project):
    project.write("kernelgate.yaml", CONFIG)
    project.tests(TESTS)
    env = {"CUSTOMER": "hidden-4", "API_TOKEN": "hidden-5"}
    assert project.run(env=env).code == 1

    def repro(name):
        case = f"mine/test_it.py::{name}"
        return project.command("repro", "reports/latest", case, "--out", name, env=env)

    wrote = repro("test_it")
    assert wrote.code == 0
    assert not [f for f in wrote.out.rglob("*") if f.is_file() and b"hidden-" in f.read_bytes()]
    assert "'POCL_DEBUG': 'shown-value'" in (wrote.out / "repro.py").read_text()
    readme = (wrote.out / "README.md").read_text()
    assert "CUDA_LICENSE_KEY, SITE, WRAPPED" in readme
    assert "${CUSTOMER}" in readme

    refused = repro("test_macro")
    assert (refused.code, refused.out.exists()) == (2, False)
    assert "API_TOKEN" in refused.output


@pytest.mark.parametrize(
    ("wrapper", "told"),
    [
        ("env|A=x y|POCL_DEBUG=all", "env|A=${A}|POCL_DEBUG=all"),
        ("sh|-c|cd . && A='x y' B=z run", 'sh|-c|cd . && A="${A}" B="${B}" run'),
        ("sh|-c|A=x exec run", 'sh|-c|A="${A}" exec run'),
        (
            "box|--env=A=x|--api-key|x|--token=x",
            'box|--env=A="${A}"|--api-key|${API_KEY}|--token=${TOKEN}',
        ),
        ("oclgrind|--data-races|--max-errors=5", "oclgrind|--data-races|--max-errors=5"),
    ],
)
def test_a_wrapper_keeps_its_shape_without_the_values(wrapper, told):
    assert "|".join(Privacy({}, wrapper.split("|"), {}).wrapper) == told
