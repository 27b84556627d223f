"""Kernels' resources, from NVRTC through results, shards and `--resume` to `diff`."""

import pytest

from kernelgate.results.file import load_results
from project import Project

CONFIG = "targets: [{backend: cuda, compile_only: true, arch: sm_75}]\nsuites: [./mine]\n"
KERNEL = """
__global__ void turn(int *x) {
    __shared__ int tile[N * SCALE];
    tile[threadIdx.x] = x[0];
    __syncthreads();
    x[threadIdx.x] = tile[x[1]];
}
"""
TESTS = """
@pytest.mark.parametrize("again", [0, 1])
@pytest.mark.parametrize("n", [32, 64])
def test_turn(device, n, again):
    program = device.build(Path(__file__).parents[1] / "turn.cu", {"N": n})
    program.turn(device.zeros(32, np.int32), global_size=32)
"""


def write_project(project, scale):
    project.write("kernelgate.yaml", CONFIG)
    project.write("turn.cu", KERNEL.replace("SCALE", str(scale)))
    project.tests(TESTS)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    write_project(project := Project(tmp_path_factory.mktemp("resources")), 1)
    return project


@pytest.fixture(scope="module")
def ran(home):
    ran = home.run()
    if reason := ran.results["targets"][0]["reason"]:
        pytest.skip(reason)
    return ran


def test_each_build_of_a_kernel_is_stored_once(ran):
    kernels = load_results(ran.out).kernels
    assert [(k.program, k.options, k.name, k.shared_memory) for k in kernels] == [
        ("turn.cu", "-DN=32", "turn", 128),
        ("turn.cu", "-DN=64", "turn", 256),
    ]
    assert all(each.registers > 0 for each in kernels)
    page, summary = ((ran.out / name).read_text() for name in ("index.html", "summary.md"))
    assert all("256 of shared memory" in text for text in (ran.output, page, summary))
    assert "turn.cu -DN=64" in page


def test_shards_and_a_resumed_run_give_the_same_records(home, ran):
    shards = [home.run("--shard", f"{n}/2", "--out", f"shard{n}").out for n in (1, 2)]
    merged = home.command("report", *shards, "--out", "merged")
    assert merged.results["kernels"] == ran.results["kernels"]
    first = load_results(shards[0])
    resumed = load_results(home.run("--shard", "1/2", "--out", "shard1", "--resume").out)
    assert (resumed.cases, resumed.kernels) == (first.cases, first.kernels)


def test_diff_shows_what_grew_in_another_checkout(project, ran):
    write_project(project, 2)
    later = project.run().out
    grew = project.command("diff", ran.out, later, "--out", "diff.html")
    assert grew.code == 0
    assert "turn in turn.cu -DN=64 on cuda" in grew.output
    assert "shared memory 256 -> 512 bytes" in grew.output
    assert "shared memory 256 -&gt; 512 bytes" in grew.out.read_text()
    assert "shared memory" not in project.command("diff", later, ran.out).output
