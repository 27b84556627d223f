"""docker/run against stand-in engines. docker/check is the test with a real one."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ENGINES = ["docker", "podman", "buildah"]

# Logs its call, one line with a tab after each argument.
RECORDER = r"""#!/bin/sh
{ printf '%s\t' "${0##*/}" "$@"; echo; } >> "$CALLS"
case $1 in
--version) echo "${VERSION:-Docker version 27}" ;;
info) echo "$SECURITY_OPTIONS" ;;
from) echo working-container ;;
build) exit "${BUILD_EXIT:-0}" ;;
run) exit "${RUN_EXIT:-0}" ;;
esac
"""


class Host:
    """A machine with only the installed engines, and a caller of any id."""

    def __init__(self, folder):
        self.bin = folder / "bin"
        self.project = folder / "my project"
        self.log = folder / "calls"
        self.bin.mkdir()
        self.project.mkdir()
        self.log.touch()
        for tool in ["bash", "cat", "dirname", "mkdir", "realpath"]:
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.install("id", script='#!/bin/sh\necho "${CALLER:-1234}"\n')
        self.install("chown")

    def install(self, *names, script=RECORDER):
        for name in names:
            (self.bin / name).write_text(script)
            (self.bin / name).chmod(0o755)

    def run(self, *arguments, **variables):
        environment = {"PATH": str(self.bin), "CALLS": str(self.log), **variables}
        command = [ROOT / "docker/run", *arguments]
        return subprocess.run(
            command, cwd=self.project, env=environment, capture_output=True, text=True
        )

    def calls(self, *start):
        calls = [line.split("\t")[:-1] for line in self.log.read_text().splitlines()]
        return [call for call in calls if tuple(call[: len(start)]) == start]


def values(call, option):
    return [call[i + 1] for i, word in enumerate(call) if word == option]


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)


@pytest.mark.parametrize("first", range(3))
def test_takes_the_first_engine_that_is_installed(host, first):
    host.install(*ENGINES[first:])
    assert host.run().returncode == 0
    assert [call[0] for call in host.calls() if call[1] == "run"] == [ENGINES[first]]


def test_variable_chooses_the_engine(host):
    host.install(*ENGINES)
    host.run(ENGINE="buildah")
    assert {call[0] for call in host.calls()} == {"buildah"}


def test_podman_under_dockers_name_is_treated_as_podman(host):
    host.install("docker", "podman")
    host.run(VERSION="podman version 4.3.1")
    assert host.calls("podman", "run")


@pytest.mark.parametrize("engine", ENGINES)
def test_run_is_confined_and_gets_its_arguments_unchanged(host, engine):
    host.install(engine)
    host.run("cpu", "-k", "a or $(b) *")
    [call] = host.calls(engine, "run")
    assert values(call, "--network") == ["none"]
    assert values(call, "--volume") == [
        f"{host.project}:/src:ro",
        f"{host.project}/reports/docker-cpu:/reports",
    ]
    assert call[-6:] == ["run", "--out", "/reports", "cpu", "-k", "a or $(b) *"]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("code", [0, 1, 3])
def test_exit_code_comes_through(host, engine, code):
    host.install(engine)
    assert host.run(RUN_EXIT=str(code), CALLER="0").returncode == code


@pytest.mark.parametrize(
    ("engine", "security", "user", "namespace"),
    [
        ("docker", "[name=seccomp]", "1234:1234", []),
        ("docker", "[name=seccomp name=rootless]", "0:0", []),
        ("podman", "", "1234:1234", ["keep-id"]),
        ("buildah", "", "0:0", []),
    ],
)
def test_container_user_maps_to_the_caller(host, engine, security, user, namespace):
    host.install(engine)
    host.run(SECURITY_OPTIONS=security)
    [call] = host.calls(engine, "run")
    assert (values(call, "--user"), values(call, "--userns")) == ([user], namespace)


def test_root_runs_as_another_user_and_cleans_up_after_a_red_run(host):
    host.install("buildah")
    host.run(CALLER="0", RUN_EXIT="1")
    assert values(*host.calls("buildah", "run"), "--user") == ["1000:1000"]
    assert [call[2] for call in host.calls("chown")] == ["1000:1000", "0:0"]
    assert host.calls("buildah", "rm", "working-container")


def test_chroot_isolation_warns_if_the_network_cannot_be_hidden(host):
    host.install("buildah")
    assert "network stays visible" in host.run(BUILDAH_ISOLATION="chroot").stderr


@pytest.mark.parametrize(
    ("engine", "option", "value"),
    [("docker", "--gpus", "all"), ("podman", "--device", "nvidia.com/gpu=all")],
)
def test_nvidia_image_gets_its_bases_and_the_gpus(host, engine, option, value):
    host.install(engine)
    host.run("--nvidia", BASE="small", BUILD_BASE="large")
    [build] = host.calls(engine, "build")
    assert values(build, "--file") == [str(ROOT / "docker/nvidia.Dockerfile")]
    assert values(build, "--build-arg") == ["BASE=small", "BUILD_BASE=large"]
    assert values(*host.calls(engine, "run"), option) == [value]


@pytest.mark.parametrize(("flags", "stage"), [([], "cpu"), (["--tools"], "tools")])
def test_each_cpu_image_is_its_own_stage_with_its_own_tag(host, flags, stage):
    host.install("podman")
    host.run(*flags)
    [build], [run] = host.calls("podman", "build"), host.calls("podman", "run")
    assert values(build, "--file") == [str(ROOT / "docker/cpu.Dockerfile")]
    assert (values(build, "--target"), values(build, "--tag")) == ([stage], [f"kernelgate-{stage}"])
    assert f"kernelgate-{stage}" in run
    assert f" AS {stage}\n" in (ROOT / "docker/cpu.Dockerfile").read_text()


def test_no_build_only_runs(host):
    host.install("podman")
    host.run("--no-build")
    assert [call[1] for call in host.calls()] == ["run"]


@pytest.mark.parametrize(
    ("installed", "arguments", "variables", "cause"),
    [
        ([], [], {}, "PATH has no docker, podman or buildah"),
        (["docker"], [], {"ENGINE": "podman"}, "PATH has no podman"),
        (["docker"], [], {"ENGINE": "doker"}, "ENGINE is 'doker'"),
        (["docker"], [], {"BUILD_EXIT": "1"}, "could not build"),
        (["buildah"], ["--nvidia"], {}, "cannot pass a GPU in"),
    ],
)
def test_own_fault_is_named_and_is_not_a_red_run(host, installed, arguments, variables, cause):
    host.install(*installed)
    result = host.run(*arguments, **variables)
    assert result.returncode == 125
    assert cause in result.stderr
    assert not [call for call in host.calls() if call[1] == "run"]
