"""The PTX that NVVM's intrinsics stand for. Some headers call clang's built-ins for them."""

import re

_PLAIN = {
    r"read\.ptx\.sreg\.warpsize": "mov.u32 %0, WARP_SZ",
    r"read\.ptx\.sreg\.(lanemask)\.(\w+)": r"mov.u32 %0, %\1_\2",
    r"read\.ptx\.sreg\.(clock64|globaltimer)": r"mov.u64 %0, %\1",
    r"read\.ptx\.sreg\.(.*)": r"mov.u32 %0, %\1",
    r"barrier0": "bar.sync 0",
    r"bar(?:rier)?\.(?:sync|n)|barrier\.cta\.sync(?:\.aligned)?\.all": "barrier.sync %0",
    r"barrier\.sync\.cnt|barrier\.cta\.sync(?:\.aligned)?\.count": "barrier.sync %0, %1",
    r"bar\.warp\.sync": "bar.warp.sync %0",
    r"(membar\.\w+)": r"\1",
    r"(shfl\.sync\.\w+)\.[if]32": r"\1.b32 %0, %2, %3, %4, %1",
    r"vote\.ballot\.sync": "vote.sync.ballot.b32 %0, %2, %1",
    r"vote\.(\w+)\.sync": r"vote.sync.\1.pred %0, %2, %1",
    r"match\.any\.sync\.i(\d+)": r"match.any.sync.b\1 %0, %2, %1",
    r"activemask": "activemask.b32 %0",
    r"fns": "fns.b32 %0, %1, %2, %3",
    r"(isspacep\.\w+)": r"\1 %0, %1",
}
_WMMA_ACCESS = re.compile(r"wmma\.(m\w+)\.(load|store)\.([a-d])\.(row|col)\.stride\.(\w+)\.p0")
_WMMA_PRODUCT = re.compile(r"wmma\.(m\w+)\.mma\.(\w+\.\w+)\.(\w+)(?:\.(f16|f32))?(\.satfinite)?")
_BITS = {"s8": 8, "u8": 8, "bf16": 16, "tf32": 32, "f64": 32}


def as_ptx(name: str, results: int, arguments: int) -> str:
    """`name` is without `llvm.nvvm.`. Results are numbered first, as in an `asm` statement."""
    for pattern, text in _PLAIN.items():
        if found := re.fullmatch(pattern, name):
            return found.expand(text)
    if found := _WMMA_ACCESS.fullmatch(name):
        shape, access, matrix, layout, element = found.groups()
        opcode = f"wmma.{access}.{matrix}.sync.aligned.{layout}.{shape}.{element}"
        if access == "load":
            return f"{opcode} {_vector(0, results)}, [%{results}], %{results + 1}"
        return f"{opcode} [%0], {_vector(1, arguments - 1)}, %{arguments - 1}"
    if found := _WMMA_PRODUCT.fullmatch(name):
        return _product(found, results, arguments)
    return f"llvm.nvvm.{name}"


def _product(found: re.Match[str], results: int, arguments: int) -> str:
    shape, layouts, first, second, saturating = found.groups("")
    m, n, k = map(int, re.findall(r"\d+", shape))
    if second:  # Fragments of halves have eight registers in every shape.
        types, a, b = f"{first}.{second}", 8, 8
    else:
        total = {"f64": "f64", "bf16": "f32", "tf32": "f32"}.get(first, "s32")
        types = f"{total}.{first}.{first}.{total}"
        a, b = (side * k * _BITS.get(first, 4) // (32 * 32) for side in (m, n))
    ends = [0, results, results + a, results + a + b, results + arguments]
    fragments = ", ".join(map(_vector, ends, ends[1:]))
    return f"wmma.mma.sync.aligned.{layouts}.{shape}.{types}{saturating} {fragments}"


def _vector(start: int, end: int) -> str:
    return f"{{{', '.join(f'%{each}' for each in range(start, end))}}}"
