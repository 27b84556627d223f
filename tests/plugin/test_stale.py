"""No result outlives what it came from: in `--resume`, in a merge, or in a kernel's variables."""

import json
import shutil

import pytest

from kernelgate.backends.protocol import Reset

KERNEL = "kernel void k(global int *p) { *p = 1; }\n"
BUILDS = """
@pytest.mark.parametrize("name", ["same", "edited", "gone", "shadowed", "macro"])
def test_file(device, name):
    Path("ran", name).touch()
    device.build(Path("src", name + ".cl"), include_dirs=["include"])
"""


def test_resume_runs_again_only_the_cases_whose_kernel_files_changed(project):
    for name in ("same", "edited", "gone"):
        project.write(f"src/{name}.cl", KERNEL)
    project.write("src/shadowed.cl", '#include "k.h"')
    project.write("src/macro.cl", '#define NAME "other.h"\n#include NAME')
    project.write("include/k.h", KERNEL)
    project.write("include/other.h", KERNEL)
    project.tests(BUILDS)
    (ran := project.root / "ran").mkdir()
    assert "include/other.h" in project.run().results["run"]["files"]
    shutil.rmtree(ran)
    ran.mkdir()
    project.write("src/edited.cl", "broken")
    project.write("src/k.h", "broken")
    (project.root / "src/gone.cl").unlink()
    assert project.run("--resume").code == 1
    assert {each.name for each in ran.iterdir()} == {"edited", "gone", "shadowed", "macro"}


def test_resume_sees_data_and_lazy_imports_that_an_earlier_case_loaded(project):
    project.write("lib/lazy.py", "VALUE = 1")
    project.write("value.txt", "1")
    project.tests("""
        from functools import cache
        read = cache(lambda: Path("value.txt").read_text())
        def test_before(device): Path("once").touch(exist_ok=False); check_iota(device)
        @pytest.mark.parametrize("n", range(2))
        def test_data(n): assert read() == "1"
        @pytest.mark.parametrize("n", range(2))
        def test_module(n): assert __import__("lazy").VALUE == 1
    """)
    env = {"PYTHONPATH": str(project.root / "lib")}
    assert project.run(env=env).code == 0
    for name, text, failures in [("lib/lazy.py", "VALUE = 22", 2), ("value.txt", "2", 4)]:
        project.write(name, text)
        ran = project.run("--resume", env=env)
        assert list(ran.statuses(None).values()).count("fail") == failures
        assert ran.statuses() == {"test_before": "pass"}


def test_runs_merge_across_folders_unless_they_saw_other_contents(project, tmp_path_factory):
    installed = "env/site-packages"
    project.write(f"{installed}/kernels.py", f"TEXT = {KERNEL!r}\n")
    project.write(f"{installed}/tool.py", "VERSION = 1\n")
    project.write("data.txt", "1\n")
    project.tests("""
        import kernels, tool
        @pytest.mark.parametrize("n", range(8))
        def test_it(device, n):
            device.build(kernels.TEXT).k(device.empty(1, np.int32), global_size=1)
            Path("scratch").write_text(str(n))
            assert Path("data.txt").read_text() and Path("scratch").read_text()
    """)
    other = type(project)(tmp_path_factory.mktemp("other"))
    shutil.copytree(project.root, other.root, dirs_exist_ok=True)
    other.write(f"{installed}/tool.py", "VERSION = 2\n")
    other.write("data.txt", "1\r\n")

    def shard(where, index):
        env = {"PYTHONPATH": str(where.root / installed)}
        return where.run("--shard", f"{index}/2", env=env).out

    first = shard(project, 1)
    assert project.command("report", first, shard(other, 2), "--out", "all").code == 0
    other.write(f"{installed}/kernels.py", f"TEXT = {KERNEL.replace('1', '22')!r}\n")
    other.write("data.txt", "2\n")
    merged = project.command("report", first, shard(other, 2), "--out", "all")
    assert merged.code != 0
    named = [each.split()[0] for each in merged.results["run"]["problems"]]
    assert named == ["data.txt", "import:kernels.py"]

    old = json.loads((first / "results.json").read_text())
    del old["run"]["files"]
    (first / "results.json").write_text(json.dumps(old))
    assert project.command("report", first, other.root / "reports/latest", "--out", "all").code == 0


COUNTERS = {
    "llvm": [
        "__device__ int n; __global__ void k(int *p) { *p = ++n; }",
        "__global__ void k(int *p) { static int n = 5; *p = ++n - 5; }",
        "template <class T> __device__ T n; __global__ void k(int *p) { *p = ++n<int>; }",
    ],
    "opencl-cpu": ["global int n = 0; kernel void k(global int *p) { *p = ++n; }"],
}


@pytest.mark.parametrize("target", COUNTERS)
def test_a_variable_lasts_for_one_case(project, target):
    how = {"language": "cuda"} if target == "llvm" else {"options": "-cl-std=CL2.0"}
    project.write("kernelgate.yaml", f"targets: [{target}]\nsuites: [./mine]\n")
    project.tests(f"""
        @pytest.mark.parametrize("text", {COUNTERS[target] * 2})
        def test_it(device, text):
            p = device.empty(1, np.int32)
            for count in (1, 2):
                device.build(text, **{how}).k(p, global_size=1)
                assert p.get()[0] == count
    """)
    assert list(project.run().statuses(target).values()) == ["pass"] * 2 * len(COUNTERS[target])


def test_a_program_without_variables_is_not_loaded_again(device_on):
    device = device_on("llvm")
    cuda = """__device__ const int t[] = {1, 2};
        __global__ void k(int *p) { __shared__ int s[2]; s[*p] = t[*p]; printf("%d", s[0]); }"""
    portable = "constant int t[] = {1, 2}; kernel void k(global int *p) { *p = t[*p]; }"
    assert device.build(cuda, language="cuda")._built.reset is Reset.NOTHING
    assert device.build(portable)._built.reset is Reset.NOTHING


IMPORTS = """
os.sys.path.append(os.environ["LIB"])
import lib
@pytest.mark.parametrize("n", range(4))
def test_it(device, n): check_iota(device)
"""


def test_workers_that_saw_other_contents_exit_3(project, tmp_path_factory):
    workers = []
    for name in "ab":
        folder = tmp_path_factory.mktemp(name)
        (folder / "lib.py").write_text(f"NAME = {name!r}")
        workers.append(f"--tx=popen//env:LIB={folder}")
        project.tests(IMPORTS, f"mine/test_{name}.py")
    ran = project.command("run", *workers)
    assert ran.code == 3
    assert "import:lib.py differs between the workers" in ran.output


def test_resume_sees_a_piglit_files_source_and_includes(project):
    project.write("kernelgate.yaml", "targets: [opencl-cpu]\nsuites: [./mine]\n")
    project.write("include/value.h", "#define VALUE 1")
    project.write("src/k.cl", '#include "value.h"\n' + KERNEL.replace("1", "VALUE"))
    project.write(
        "mine/k.program_test",
        """
        [config]
        build_options: -I../include
        program_source_file: ../src/k.cl
        [test]
        name: one
        kernel_name: k
        arg_out: 0 buffer int[1] 1
        """,
    )
    ran = project.run()
    assert ran.code == 0
    assert {"include/value.h", "src/k.cl"} <= set(ran.results["run"]["files"])
    project.write("include/value.h", "#define VALUE 2")
    assert project.run("--resume").code == 1
