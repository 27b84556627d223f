"""A target's long-lived device process: started on demand, and replaced when it is lost."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from kernelgate.backends import descriptors
from kernelgate.backends.protocol import Discovery, Reset
from kernelgate.config.model import Target
from kernelgate.config.relaxations import under_options
from kernelgate.device.messages import Built
from kernelgate.device.output import shortened
from kernelgate.device.process import DeviceProcess
from kernelgate.errors import BuildError, DeviceCrash, DeviceTimeout, MissingTool, ToolchainError
from kernelgate.toolchain.compiler import machine_fault, ran_out_of_memory
from kernelgate.toolchain.source import Source

#: A time-out that suits small kernels would be too short for a driver's start on a busy machine.
_START_SECONDS = 30.0
_REMEMBERED_PROGRAMS = 512
_REMEMBERED_CASES = 20
#: Of a build's log. It fits a case's message, which would else be cut a second time.
_LOG_CHARACTERS = 60_000
_DROP_TARGET = "name the targets to use, as in `--target llvm` or KERNELGATE_TARGETS=llvm"
_CHECK_DRIVER = "try the driver alone, with `clinfo` or `nvidia-smi`, and reinstall it if it fails"


class DeviceHost:
    process_type = DeviceProcess

    def __init__(self, target: Target) -> None:
        self.target = target
        #: Told the seconds that a request has waited for another process's build.
        self.on_wait: Callable[[float], None] = lambda seconds: None
        self._recent_cases: deque[str] = deque(maxlen=_REMEMBERED_CASES)
        self._case_count = 0
        self._isolated = self._killed = False
        self._process: DeviceProcess | None = None
        self._early: DeviceProcess | None = None
        self._discovery: Discovery | None = None
        self._programs: dict[str, Built | BuildError] = {}
        #: The programs with variables that have been used since the last case began.
        self._used: dict[str, Reset] = {}

    def start_early(self) -> None:
        """Let the next process load its driver while the caller does something else."""
        if not (self.target.unavailable or self.running or self._early):
            with suppress(ToolchainError):  # `discovery` tries again, and reports it.
                self._early = self._spawn()

    @property
    def discovery(self) -> Discovery:
        """What the first process found."""
        if self._discovery is None:
            self._discovery = self._start()
        return self._discovery

    @property
    def process(self) -> DeviceProcess:
        first = self.discovery
        if first.device is None:
            raise ToolchainError(f"{self.target.name} is unavailable: {first.reason}")
        if not self.running:
            again = self._start()
            if again.device is None or again.device.name != first.device.name:
                self.stop()
                why = f"it chose {again.device.name}" if again.device else again.reason
                raise ToolchainError(f"a new device process did not get {first.device.name}: {why}")
        assert self._process
        return self._process

    def build(self, key: str, source: Source) -> Built:
        process = self.process
        if key not in self._programs:
            if len(self._programs) >= _REMEMBERED_PROGRAMS:
                oldest = next(iter(self._programs))
                del self._programs[oldest]
                process.ask("releasing a program", "release", [], [oldest])
            try:
                built: Built = process.ask(f"building {source.name}", "build", key, source)
                self._programs[key] = replace(built, log=shortened(built.log, _LOG_CHARACTERS))
            except BuildError as error:
                self._programs[key] = BuildError(shortened(str(error), _LOG_CHARACTERS))
            except DeviceCrash as error:
                self._blame_memory(error)
                raise
        # Moved to the end, so that the first is the one unused for longest.
        result = self._programs[key] = self._programs.pop(key)
        if isinstance(result, BuildError):
            raise BuildError(str(result))
        if result.reset is not Reset.NOTHING and not self.target.compile_only:
            self._used[key] = result.reset
        return result

    def begin_case(self) -> None:
        """Forget the programs that have variables, so that no case sees another's values."""
        used, self._used = self._used, {}
        if Reset.NEW_PROCESS in used.values():
            self.stop()
        elif used and self.running:
            for key in used:
                self._programs.pop(key, None)
            self.process.ask("releasing a program", "release", [], list(used))

    def _blame_memory(self, error: DeviceCrash) -> None:
        """For compilers that are libraries, and so live and die with the device process."""
        message = str(error)
        if message.startswith("the device process was killed by SIGKILL") and not self._killed:
            what = "the compiler was killed, most likely for lack of memory"
            raise machine_fault(what, message) from None
        if not self.running and ran_out_of_memory(message):
            raise machine_fault("the compiler ran out of memory", message) from None

    def note_case(self, name: str) -> None:
        """Remember that the present process served this case."""
        self._recent_cases.append(name)
        self._case_count += 1

    @property
    def running(self) -> bool:
        return bool(self._process and self._process.alive and self._process is not self._early)

    @property
    def history(self) -> str:
        """The cases that the present process has served, a line each. Empty if it is fresh."""
        if not self.running:
            return ""
        older = self._case_count - len(self._recent_cases)
        lines = [*([f"{older:,} earlier cases, then"] if older else []), *self._recent_cases]
        return "\n".join(f"  {line}" for line in lines)

    def kill(self) -> None:
        """End it, and start no other. Safe to call from another thread."""
        self._killed = True
        if self._process:
            self._process.kill()

    def stop(self) -> None:
        self._early = None
        if self._process:
            self._process.stop()

    def _start(self) -> Discovery:
        if self.target.unavailable:
            return Discovery(None, self.target.unavailable, _DROP_TARGET)
        self._programs.clear()
        self._used.clear()
        self._recent_cases.clear()
        self._case_count = 0
        try:
            found = self._connect()
        except Exception as error:  # A driver can fail in any way at all.
            reason = "\n".join([str(error), *getattr(error, "__notes__", ())])
            found = Discovery(None, reason, self._remedy_for(error))
        if found.device is None:
            self.stop()
            return found
        facts = under_options(found.device.facts, self.target.build_options)
        return replace(found, device=replace(found.device, facts=facts))

    @staticmethod
    def _remedy_for(error: Exception) -> str:
        """For a process that failed before its backend could say what to do."""
        if isinstance(error, MissingTool):
            return error.remedy
        if isinstance(error, DeviceTimeout):
            return f"raise `timeout`, if the driver is only slow to start; else {_CHECK_DRIVER}"
        suspects = "check the target's `env` and `wrapper`, and run `pip check`"
        return f"{suspects}; then {_CHECK_DRIVER}"

    def _connect(self) -> Discovery:
        process, self._early = self._early or self._spawn(), None
        try:
            found: Discovery = process.wait(max(self.target.timeout, _START_SECONDS))
        except (DeviceCrash, DeviceTimeout):
            if self._isolated or self._killed:
                raise
            self._isolated = True
            return self._connect()
        return found

    def _spawn(self) -> DeviceProcess:
        if self._killed:
            raise ToolchainError("the device process was ended for good")
        descriptor = descriptors()[self.target.backend]
        target = descriptor.prepare(self.target) if descriptor.prepare else self.target
        self._process = self.process_type(target)
        self._process.on_wait = self.on_wait
        self._process.tell(
            "looking for a device", "connect", descriptor.driver, target, self._isolated
        )
        return self._process
