"""OpenCL C's scalar types, and the vectors of them."""

#: Each type with numpy's code for it, which is its kind and then its size in bytes.
SCALARS = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "half": "f2",
    "float": "f4",
    "double": "f8",
}
#: A regular expression for a scalar or vector type. Its groups are the scalar and any width.
TYPE_PATTERN = rf"({'|'.join(SCALARS)})(2|3|4|8|16)?"
SCALAR_SIZES = {name: int(code[1]) for name, code in SCALARS.items()}
#: A vector of three takes the room of four.
VECTOR_SIZES = {
    f"{scalar}{width}": size * (4 if width == 3 else width)
    for scalar, size in SCALAR_SIZES.items()
    for width in (2, 3, 4, 8, 16)
}
