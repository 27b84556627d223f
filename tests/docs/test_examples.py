"""The manual's YAML loads, and its Python and kernels run."""

import re

import pytest
import yaml

import kernelgate.tvm
from docs.manual import PAGES, ROOT, page_at
from kernelgate.backends import descriptors
from kernelgate.matrix import load_matrix

_IMPORTS = "from pathlib import Path\nimport numpy as np\nimport pytest\nimport kernelgate\n"
#: For `def test_it(device): ...`, which only shows markers. An unused device is an error.
_BODY = "): device.zeros(1, np.int32).get()"
_TARGETS = "targets: [llvm, opencl-cpu, {name: cuda, optional: true}]\n"


def _yaml_examples():
    for page in PAGES:
        for number, block in enumerate(page.blocks("yaml"), 1):
            if page.path.name != "ci.md":
                yield pytest.param(block.text, id=f"{page}-{number}")


@pytest.mark.parametrize("text", list(_yaml_examples()))
def test_a_yaml_example_loads(text, project):
    project.write("workarounds.h", "#define WORKAROUND 1\n")
    project.write("kernel_tests/test_scale.py", "")
    if isinstance(entries := yaml.safe_load(text).get("known"), list) and "reason" in entries[0]:
        project.write("known.yaml", text)
        text = "targets: [llvm, cuda, {name: mine, backend: opencl}]\nknown: [known.yaml]\n"
    project.write("kernelgate.yaml", text)
    matrix = load_matrix(None, descriptors(), bundled_known=False, environ={}, cwd=project.root)
    assert matrix.targets


def test_the_example_of_the_action_uses_its_inputs():
    inputs = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    [workflow] = [yaml.safe_load(block.text) for block in page_at("docs/ci.md").blocks("yaml")]
    step = workflow["jobs"]["kernels"]["steps"][-1]
    assert step["with"].keys() <= inputs.keys()


def _python_of(page):
    """Its examples as one test file."""
    # tests/backends/test_plugins.py installs and runs these.
    if page.path.name == "contributing.md":
        return ""
    blocks = [block.text for block in page.blocks("python")]
    if not kernelgate.tvm.installed():
        blocks = [text for text in blocks if "kernelgate.tvm" not in text]
    return "\n".join(blocks).replace("): ...", _BODY)


def _folder(page):
    """Each page has its own, since two may show different kernel files of one name."""
    return re.sub(r"\W", "_", str(page).lower().removeprefix("docs/").removesuffix(".md"))


MODULES = {
    f"{_folder(page)}/test_{_folder(page)}.py": source
    for page in PAGES
    if (source := _python_of(page))
}


@pytest.fixture(scope="module")
def cases(shared_project):
    """The cases of one run of all examples."""
    shared_project.write("kernelgate.yaml", f"{_TARGETS}suites: [./mine]\n")
    for name, source in MODULES.items():
        shared_project.write(f"mine/{name}", _IMPORTS + source)
    for page in PAGES:
        for block in page.blocks("c", "cpp"):
            if block.label:
                shared_project.write(f"mine/{_folder(page)}/{block.label}", block.text)
    return shared_project.run("--no-known").results["cases"]


@pytest.mark.parametrize("name", MODULES)
def test_the_python_of_a_page_runs(name, cases):
    mine = [case for case in cases if case["id"].startswith(f"mine/{name}")]
    assert [case["message"] for case in mine if case["verdict"] not in ("ok", "unavailable")] == []
    passed = {re.split(r"::|\[", case["id"])[1] for case in mine if case["status"] == "pass"}
    tests = set(re.findall(r"^def (test_\w+)", MODULES[name], re.MULTILINE))
    for_a_gpu = re.findall(r'only_on\("cuda", reason.*\ndef (\w+)', MODULES[name])
    assert tests
    assert tests - passed <= set(for_a_gpu)


def test_the_piglit_example_passes(cases):
    wanted = "mine/test_a_driver/halve.cl::test[odd numbers]"
    mine = [case for case in cases if case["id"] == wanted]
    assert [case["status"] for case in mine if case["target"] == "opencl-cpu"] == ["pass"]


def test_the_first_kernel_is_the_one_that_init_writes():
    shown = page_at("docs/test-kernels.md").blocks("c")[0]
    template = ROOT / "harness/kernelgate/cli/template/kernel_tests" / shown.label
    assert shown.text == template.read_text()


def test_the_first_project_ends_as_the_manual_says(project):
    (project.root / "kernelgate.yaml").unlink()
    written = re.findall(r"Wrote (\S+)", project.command("init").output)
    page = page_at("docs/installing.md")
    assert written
    assert set(written) <= set(page.spans)
    ran = project.run()
    assert ran.code == 0


def test_the_readmes_race_is_found_and_a_barrier_mends_it(project):
    example = ROOT / "examples/race/kernels"
    source = (example / "scan.cu").read_text()
    mended = source.replace("tile[t] += left;", "__syncthreads(); tile[t] += left;")
    for folder, kernel in {"racy": source, "mended": mended}.items():
        project.write(f"mine/{folder}/scan.cu", kernel)
        project.write(f"mine/{folder}/test_scan.py", (example / "test_scan.py").read_text())
    project.write("kernelgate.yaml", "targets: [llvm]\nsuites: [./mine]\n")
    cases = {case["id"].split("/")[1]: case for case in project.run().results["cases"]}
    [shown] = page_at("README.md").blocks("")
    assert cases["racy"]["message"] == shown.text.strip()
    assert cases["mended"]["status"] == "pass"
