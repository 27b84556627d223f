"""Opens a hip target. Only device processes import this."""

from kernelgate.backends.hip import Options
from kernelgate.backends.hip.compile import Compiler
from kernelgate.backends.hip.discover import INSTALL_HIPCC, facts_of, find_toolchain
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
    version = toolchain.hip_version
    facts = facts_of(arch, toolchain.instruction_sets, version)
    driver = f"HIP {version}, clang {toolchain.clang_version}"
    device = DeviceInfo(arch, "gpu", driver, "HIP", str(version), facts)
    return Connection(Discovery(device), Compiler(toolchain, facts.features))
