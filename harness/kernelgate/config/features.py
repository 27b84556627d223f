"""The features of a device that the conformance table has rows for."""

from collections.abc import Iterable

#: Their titles, under headings. A feature that has a gate has that gate's name.
GROUPS = {
    "Types": {
        "fp16": "Half precision",
        "half_storage": "Half as storage",
        "fp64": "Double precision",
        "float_subnormals": "Float subnormals",
        "half_subnormals": "Half subnormals",
        "vectors": "Vectors",
        "conversions": "Conversions",
    },
    "Built-in functions": {
        "math_accuracy": "Math accuracy",
        "float_builtins": "Common, geometric, relational",
        "integer_builtins": "Integer built-ins",
        "images": "Images and textures",
        "image3d_writes": "Writes to 3D images",
    },
    "Working together": {
        "barriers": "Barriers and local memory",
        "int32_atomics": "32-bit atomics",
        "int64_atomics": "64-bit atomics",
        "c11_atomics": "C11 atomics",
        "ordered_atomics": "Ordered atomics",
        "subgroups": "Sub-groups and warps",
        "work_group_functions": "Work-group functions",
    },
    "Language and runtime": {
        "control_flow": "Control flow",
        "expressions": "Operators and expressions",
        "memory": "Pointers, structs and copies",
        "front_end": "Preprocessor, errors, C++",
        "work_items": "Work-item ids and limits",
        "runtime": "Buffers, queues and printf",
        "generated": "Generated kernels",
    },
    "Machine learning": {
        "tensor_kernels": "Tensor and network kernels",
        "int8": "int8 dot products",
        "bf16": "bfloat16",
        "fp8": "8-bit floats",
        "tensor_cores": "Tensor cores",
    },
}
TITLES = {name: title for group in GROUPS.values() for name, title in group.items()}
#: They say what a sanitizer can bear, and nothing of a device.
_SANITIZER_GATES = frozenset({"full_size", "partial_writes", "pointer_results"})


def features_of_gates(gates: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(gates) - _SANITIZER_GATES))
