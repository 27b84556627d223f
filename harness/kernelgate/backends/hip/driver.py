"""Opens a hip target. Only device processes import this."""

from importlib.util import find_spec

from kernelgate.backends.hip import Options
from kernelgate.backends.hip.architecture import facts_of
from kernelgate.backends.hip.builder import Builder
from kernelgate.backends.hip.toolchain import INSTALL_HIPCC, find_toolchain
from kernelgate.backends.protocol import Connection, DeviceInfo, Discovery
from kernelgate.config.model import Target
from kernelgate.errors import DeviceCrash, MissingTool, ToolchainError


def connect(target: Target) -> Connection:
    options = target.options or Options()
    (arch,) = options.arch
    try:
        toolchain = find_toolchain(options.compiler, arch)
    except MissingTool as error:
        return Connection(Discovery(None, str(error), error.remedy))
    except (ToolchainError, DeviceCrash) as error:
        return Connection(Discovery(None, str(error), INSTALL_HIPCC))
    if not find_spec("elftools"):
        reason = "hip needs pyelftools to read kernels' parameters, and it is not installed"
        return Connection(Discovery(None, reason, "pip install 'kernelgate[llvm]'"))
    version = toolchain.hip_version
    facts = facts_of(arch, toolchain.instruction_sets, version)
    driver = f"HIP {version}, clang {toolchain.clang_version}"
    device = DeviceInfo(arch, "gpu", driver, "HIP", str(version), facts)
    return Connection(Discovery(device), Builder(toolchain, facts.features))
