import re

import pytest

FILES = ["kernel_tests/scale.cl", "kernel_tests/test_scale.py", "kernelgate.yaml"]


@pytest.fixture
def folder(project):
    (project.root / "new project").mkdir()
    return project.root / "new project"


def contents(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


def test_a_new_project_is_green_until_its_kernel_is_wrong(project, folder):
    assert project.command("init", cwd=folder).code == 0
    assert sorted(contents(folder)) == FILES
    ran = project.run(cwd=folder)
    assert ran.code == 0
    for target in ("llvm", "llvm-sm_75", "llvm-sm_120", "opencl-cpu"):
        assert list(ran.statuses(target).values()) == ["pass"] * 3

    kernel = folder / "kernel_tests/scale.cl"
    kernel.write_text(kernel.read_text().replace("i < count", "i < count - 1"))
    assert set(project.run("--target", "llvm", cwd=folder).statuses().values()) == {"fail"}


def test_the_settings_in_comments_are_valid(project, folder):
    project.command("init", cwd=folder)
    config = folder / "kernelgate.yaml"
    config.write_text(
        re.sub(r"# (expects:|limits:|- {backend|gates:|  big_groups:)", r"\1", config.read_text())
    )
    ran = project.command("devices", "--check", "--target", "opencl-cpu", cwd=folder)
    assert ran.code == 0
    assert "big_groups" in ran.output
    assert project.command("devices", "--check", "--target", "llvm-gfx90a", cwd=folder).code == 0


@pytest.mark.parametrize("name", [*FILES, "kernel_tests"])
def test_a_file_in_the_way_stops_it_and_nothing_is_written(project, folder, name):
    project.write(folder / name, "mine")
    ran = project.command("init", cwd=folder)
    assert ran.code == 2
    assert name in ran.output
    assert contents(folder) == {name: "mine"}


def test_it_does_not_write_through_a_dangling_link(project, folder):
    (folder / "kernelgate.yaml").symlink_to("elsewhere.yaml")
    assert project.command("init", cwd=folder).code == 2
    assert contents(folder) == {}
