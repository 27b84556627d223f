"""The nvcc that a system finds: the stand-in on llvm, and NVIDIA's on cuda."""

import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from kernelgate.backends.cuda import nvcc as nvidia
from kernelgate.config.model import System, Target
from kernelgate.errors import KernelgateError, ToolchainError
from kernelgate.nvcc import counts, settings
from kernelgate.nvcc.library import cache_name
from kernelgate.nvcc.notices import NOTICES
from kernelgate.recording import cupti
from kernelgate.recording.counts import STAND_IN_API
from kernelgate.recording.watch import FOLDER_VARIABLE
from kernelgate.results.coverage import FileCoverage, project_root
from kernelgate.run.coverage import Files
from kernelgate.systems.launches import api_of
from kernelgate.systems.process import ProcessSetup
from kernelgate.toolchain.cache import cache_folder
from kernelgate.toolchain.source import Language, Source

#: Build files look for the compiler, and for its toolkit, under each of these names.
_COMPILERS = ("CUDACXX", "NVCC")
_ROOTS = ("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDA_BIN_PATH", "CUDAToolkit_ROOT")
_FIRST_FLAGS = "NVCC_PREPEND_FLAGS"
_POLL_SECONDS = 0.2
_TIMINGS = "nvcc-timings"


class Nvcc:
    """For one system on one target. `watched` is the watch folder."""

    def __init__(self, target: Target, watched: Path) -> None:
        self._target = target
        self._api = api_of(target)
        self._watched = watched
        #: Why an llvm target has no stand-in. Its systems run all the same.
        self.lacking = ""
        self.measures_coverage = target.coverage and self._api == STAND_IN_API
        if self.measures_coverage:
            (watched / counts.FOLDER).mkdir()

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        """Nothing is built here, so a system that never calls nvcc pays nothing."""
        # A program that the stand-in built must not pass under another target's name.
        env = {**_without_stand_in(base), settings.VARIABLE: settings.OTHER_BACKEND}
        if self._api == cupti.API:
            return self._with_nvidias(env)
        return self._with_stand_in(env) if self._api == STAND_IN_API else env

    def _with_stand_in(self, env: dict[str, str]) -> dict[str, str]:
        from kernelgate.nvcc import toolkit  # It is slow to import, and few runs need it.

        own = settings.Settings.of(self._target)
        env |= own.to_environment() | ({counts.VARIABLE: "1"} if self.measures_coverage else {})
        if own.gpu and own.gpu.is_amd:
            self.lacking = f"it runs as {own.arch}, and whole programs run only as NVIDIA's GPUs"
            return env
        try:
            root = toolkit.prepare(own)
        except (KernelgateError, OSError) as error:
            self.lacking = str(error)
            return env
        return {
            **env,
            **_naming(root / "bin" / "nvcc", root),
            "PATH": os.pathsep.join([str(root / "bin"), *os.get_exec_path(env)]),
            FOLDER_VARIABLE: str(self._watched),
        }

    def _with_nvidias(self, env: dict[str, str]) -> dict[str, str]:
        """The user's own choices stay."""
        if not (found := nvidia.find_for_system(env)):
            return env
        compiler, root = found
        path = dict.fromkeys([*os.get_exec_path(env), str(compiler.parent)])
        archs = ";".join(each.removeprefix("sm_") for each in self._target.options.arch)
        defaults = _naming(compiler, root) | ({"CUDAARCHS": archs} if archs else {})
        if (
            root
            and not any(root.glob("lib*/libcudart.so"))
            and any(root.glob("lib/libcudart.so.*"))
        ):
            defaults["CMAKE_LIBRARY_PATH"] = str(_with_plain_names(root / "lib"))
        return {**defaults, **env, "PATH": os.pathsep.join(path)}

    @contextmanager
    def showing_notices(self, show: Callable[[str], None]) -> Iterator[None]:
        """The stand-in's one-time build must not look like a hang."""
        ended = threading.Event()

        def follow() -> None:
            shown, is_last = 0, False
            while not is_last:
                is_last = ended.wait(_POLL_SECONDS)
                with suppress(OSError):
                    *lines, _ = (self._watched / NOTICES).read_text(errors="replace").split("\n")
                    for line in lines[shown:]:
                        show(line)
                    shown = len(lines)

        (follower := threading.Thread(target=follow, daemon=True)).start()
        try:
            yield
        finally:
            ended.set()
            follower.join()

    def coverage(self, root: Path) -> Iterator[FileCoverage]:
        """Of the programs so far. Ends with `ToolchainError` if some could not be measured."""
        files, uncounted = Files(Source("", Language.CUDA), project_root(root)), set()
        try:
            for counters, counted in counts.read_counts(self._watched):
                if isinstance(counters, str):
                    uncounted.add(counters)
                else:
                    yield from files.covered(counters, counted)
        except (OSError, ValueError) as error:
            raise ToolchainError(f"a program's coverage was lost: {error}") from None
        if uncounted:
            raise ToolchainError(
                f"some device code was built without coverage, such as that of {min(uncounted)}:"
                f" delete what the build made and run again, or build it with {counts.VARIABLE}=1"
            )

    def before_build(self, system: System, setup: ProcessSetup) -> Mapping[str, str]:
        """The build's environment.

        `make` finds the stand-in's objects up to date. On a compile-only target no program runs
        and objects to that, so a stamp marks the builds that the stand-in was the last to do.
        """
        own = {name: setup.env[name] for name in system.env[setup.target]}
        self._stamp = _own_path("built", str([setup.folder, setup.command(system.build), own]))
        if self._api != cupti.API or not os.path.exists(self._stamp):  # noqa: PTH110
            return setup.env
        # The file shows that NVIDIA's nvcc ran, by whatever path it was called.
        flags = f"--time={self._watched / _TIMINGS} {setup.env.get(_FIRST_FLAGS, '')}"
        return {**setup.env, _FIRST_FLAGS: flags.strip()}

    def after_build(self, succeeded: bool) -> None:
        """Raises `ToolchainError` if it succeeded only by leaving the stand-in's work in place."""
        with suppress(OSError):
            if (self._watched / NOTICES).exists():
                self._stamp.touch()
            elif (self._watched / _TIMINGS).exists():
                self._stamp.unlink()
        if succeeded and self._api == cupti.API and os.path.exists(self._stamp):  # noqa: PTH110
            raise ToolchainError(
                "its build did not call NVIDIA's nvcc, and what it made last was for llvm: give"
                " each target a build folder of its own, as in `build-{target}`"
            )


def _naming(compiler: Path, root: Path | None) -> dict[str, str]:
    return dict.fromkeys(_COMPILERS, str(compiler)) | dict.fromkeys(_ROOTS * bool(root), str(root))


def _with_plain_names(libraries: Path) -> Path:
    """A wheel holds no links, and CMake finds libcudart.so.13 only as libcudart.so."""
    folder = _own_path("libraries", str(libraries))
    for library in libraries.iterdir():
        for name in (library.name, re.sub(r"(?<=\.so)\..*", "", library.name)):
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                (folder / name).symlink_to(library)
    return folder


def _own_path(kind: str, identity: str) -> Path:
    return cache_folder().absolute() / "nvcc" / f"{kind}-{cache_name(identity)}"


def _without_stand_in(env: Mapping[str, str]) -> dict[str, str]:
    """One that was set up by hand, or by a Kernelgate around this one."""
    programs = {name: Path(env[name]) for name in _COMPILERS if name in env}
    programs |= {name: Path(env[name], "bin", "nvcc") for name in _ROOTS if name in env}
    inherited = {name for name, program in programs.items() if nvidia.is_stand_in(program)}
    kept = {name: value for name, value in env.items() if name not in inherited}
    return kept | ({"PATH": os.pathsep.join(nvidia.search_path(env))} if "PATH" in env else {})
