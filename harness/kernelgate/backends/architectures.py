"""The launch limits of NVIDIA's and AMD's architectures. This loads no driver.

NVIDIA's figures are from the CUDA programming guide's table of technical specifications, and
the way that registers are allocated is from the toolkit's cuda_occupancy.h. AMD's are from ROCm's
table of GPU hardware specifications and HIP's guide to launches.
"""

from dataclasses import dataclass, replace

from kernelgate.backends.groups import Grid, Limits, plan_launch, round_up
from kernelgate.backends.protocol import Geometry, KernelNeeds

_KIB = 1024


@dataclass(frozen=True)
class Registers:
    """A count of 32-bit registers."""

    per_thread: int = 255
    per_block: int = 64 * _KIB
    #: A warp gets a multiple of this many.
    warp_granularity: int = 256
    #: A block is charged for a multiple of this many warps.
    block_granularity: int = 4

    def max_threads(self, registers: int, warp_size: int) -> int:
        """The largest block of a kernel that needs `registers` for each thread."""
        if registers > self.per_thread:
            return 0
        warps = self.per_block // round_up(registers * warp_size, self.warp_granularity)
        return (warps - warps % self.block_granularity) * warp_size


@dataclass(frozen=True)
class GpuArchitecture:
    name: str
    #: "NVIDIA" or "AMD".
    vendor: str
    warp_size: int
    #: Its `local_memory` is the most, which on NVIDIA a kernel must opt in to.
    limits: Limits
    #: Bytes of shared memory for a block with no opting in, and the most for static arrays.
    shared_memory: int
    #: None on AMD, whose compiler spills until the kernel's largest block fits.
    registers: Registers | None = None

    def plan_launch(
        self,
        kernel: str,
        geometry: Geometry,
        needs: KernelNeeds,
        local_bytes: int = 0,
        *,
        opt_in: bool,
    ) -> Grid:
        """The launch's groups, or a `LaunchError` that names the limit that it is over.

        `local_bytes` is what its `__local` arguments take. The cuda backend opts in to more shared
        memory for CUDA source, and not for OpenCL C.
        """
        limits = self.limits if opt_in else replace(self.limits, local_memory=self.shared_memory)
        return plan_launch(kernel, geometry, limits, self.with_registers(needs), local_bytes)

    def with_registers(self, needs: KernelNeeds) -> KernelNeeds:
        """The same needs, with a lower limit on a block if the kernel's registers set one."""
        if not (self.registers and needs.registers):
            return needs
        most = self.registers.max_threads(needs.registers, self.warp_size)
        if most >= (needs.max_group_size or self.limits.items):
            return needs
        origin = (
            f"it uses {needs.registers} registers a thread, and {self.name} has "
            f"{self.registers.per_block:,} for a block; use smaller blocks or __launch_bounds__"
        )
        return replace(needs, max_group_size=most, max_group_size_origin=origin)


#: KiB of shared memory for a block that opts in.
_NVIDIA = {
    **dict.fromkeys(("sm_50", "sm_52", "sm_53", "sm_60", "sm_61", "sm_62"), 48),
    **dict.fromkeys(("sm_70", "sm_72"), 96),
    "sm_75": 64,
    **dict.fromkeys(("sm_80", "sm_87"), 163),
    **dict.fromkeys(("sm_86", "sm_88", "sm_89", "sm_120", "sm_121"), 99),
    **dict.fromkeys(("sm_90", "sm_100", "sm_101", "sm_103", "sm_107", "sm_110"), 227),
}
_HALF_THE_REGISTERS = ("sm_53", "sm_62")
_AMD_NUMBERS = (
    "700 701 702 703 704 705 801 802 803 805 810 900 902 904 906 908 909 90a 90c 940 941 942 950 "
    "1010 1011 1012 1013 1030 1031 1032 1033 1034 1035 1036 "
    "1100 1101 1102 1103 1150 1151 1152 1153 1200 1201"
)
#: KiB of LDS for a block.
_AMD = {f"gfx{number}": 64 for number in _AMD_NUMBERS.split()}
_AMD |= {"gfx950": 160, "gfx1250": 320}


def nvidia(name: str) -> GpuArchitecture:
    """`name` is as NVRTC spells it: sm_90a. One newer than the table gets the table's most."""
    plain = name.rstrip("af")
    most = _NVIDIA.get(plain, max(_NVIDIA.values())) * _KIB
    limits = Limits(1024, (1024, 1024, 64), (2**31 - 1, 65535, 65535), most, 48 * _KIB, origin=name)
    registers = Registers(per_block=(32 if plain in _HALF_THE_REGISTERS else 64) * _KIB)
    return GpuArchitecture(name, "NVIDIA", 32, limits, 48 * _KIB, registers)


def amd(name: str) -> GpuArchitecture:
    """`name` may have features: gfx90a:xnack-. One newer than the table gets the table's most."""
    plain = name.partition(":")[0]
    most = _AMD.get(plain, max(_AMD.values())) * _KIB
    # A dispatch holds the number of work-items along each axis in 32 bits, not that of blocks.
    longest = 2**32 - 1
    limits = Limits(
        1024, (1024,) * 3, (2**31 - 1, longest, longest), most, global_size=longest, origin=name
    )
    # From gfx10 on, HIP compiles for waves of 32.
    return GpuArchitecture(name, "AMD", 64 if len(plain) < len("gfx1010") else 32, limits, most)


def find_architecture(name: str) -> GpuArchitecture:
    """One that the tables have, by its compiler's spelling. Raises `ValueError` for any other."""
    if name.rstrip("af") in _NVIDIA:
        return nvidia(name)
    if name.partition(":")[0] in _AMD:
        return amd(name)
    names = _AMD if name.startswith("gfx") else sorted(_NVIDIA, key=lambda each: int(each[3:]))
    raise ValueError(f"the limits of {name!r} are not known; those of {', '.join(names)} are")
