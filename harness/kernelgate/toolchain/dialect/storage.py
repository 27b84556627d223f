"""Rewrites declarations: address spaces, enumerations and initialisers."""

from kernelgate.toolchain.dialect import names
from kernelgate.toolchain.dialect.declarations import Declaration, Declarator, Outline, Place
from kernelgate.toolchain.dialect.tokens import Kind, Tokens
from kernelgate.toolchain.scalars import VECTOR_SIZES


def rewrite_declarations(tokens: Tokens, outline: Outline, local_references: bool = False) -> None:
    _constant_to_const(tokens)
    _rewrite_enums(tokens)
    _keep_tags_apart(tokens)
    _give_loop_bodies_a_scope(tokens)
    before_label = _statements_before_labels(tokens)
    for declaration in outline.declarations:
        if declaration.specifiers.start in before_label:
            _initialise_by_assignment(tokens, declaration)
        _place_in_local_memory(tokens, declaration, local_references)
        _place_in_constant_memory(tokens, declaration)
        for declarator in declaration.declarators:
            _refuse_flat_vector_list(tokens, declarator)


def _constant_to_const(tokens: Tokens) -> None:
    """C++ allows one `const` in a run of specifiers."""
    has_const = False
    for token in tokens:
        if token.kind is not Kind.NAME:
            has_const = False
        elif token.text == "const" or token.text in names.CONSTANT:
            token.output = "" if has_const else "const"
            has_const = True


def _place_in_constant_memory(tokens: Tokens, declaration: Declaration) -> None:
    if (
        declaration.place is Place.PROGRAM
        and declaration.words & names.CONSTANT
        and "typedef" not in declaration.words
        and all(declarator.parameters is None for declarator in declaration.declarators)
    ):
        for index in tokens.outer(declaration.specifiers):
            if tokens[index].output == "const":
                tokens[index].output = ""
        tokens[declaration.specifiers.start].before += "KG_CONSTANT "


def _place_in_local_memory(tokens: Tokens, declaration: Declaration, as_reference: bool) -> None:
    """A `__local` variable is shared by the group. A pointer to one is an ordinary pointer."""
    first = tokens[declaration.specifiers.start]
    shared = [d for d in declaration.declarators if _is_local(tokens, declaration, d)]
    if not shared or declaration.place is Place.PARAMETER:
        return
    if "typedef" in declaration.words:
        raise first.refusal(
            "a typedef of a __local type is not in the portable subset: put __local on the variable"
        )
    if declaration.place is not Place.KERNEL:
        raise first.refusal("a __local variable must be declared in a kernel")
    if len(shared) < len(declaration.declarators):
        raise first.refusal(
            "a __local variable and a pointer in one declaration are not in the portable subset: "
            "declare them apart"
        )
    if any(declarator.initialiser is not None for declarator in shared):
        raise first.refusal("a __local variable cannot have an initialiser")
    first.before += "typedef " if as_reference else "KG_SHARED "
    for declarator in shared if as_reference else ():
        name = next(tokens[i] for i in declarator.span if tokens[i].text == declarator.name)
        variable, name.output = name.output, f"kg_local_{name.output}"
        tokens[shared[-1].span.stop].after += f" KG_SHARED_REFERENCE({name.output}, {variable});"


def _is_local(tokens: Tokens, declaration: Declaration, declarator: Declarator) -> bool:
    if not declarator.has_star:
        return bool(declaration.words & names.LOCAL)
    texts = tokens.texts(declarator.span)
    if declarator.name in texts:
        texts = texts[: texts.index(declarator.name)]
    after_last_star = " ".join(texts).rpartition("*")[2].split()
    return not names.LOCAL.isdisjoint(after_last_star)


def _rewrite_enums(tokens: Tokens) -> None:
    """In C a variable of an enumeration is an integer, and takes `e = 1` and `e++`."""
    for index, keyword in enumerate(tokens):
        if keyword.text != "enum" or tokens[index + 1].text in names.ATTRIBUTE:
            continue
        tag, previous = tokens[index + 1], tokens[index - 1]
        is_tagged = tag.kind is Kind.NAME
        name = f"kg_enum_{tag.text if is_tagged else index}"
        integer = f"::kg::enum_integer<{name}>"
        if is_tagged:
            tag.output = ""
        brace = tokens[index + 1 + is_tagged]
        keyword.output = f"enum {name}" if brace.text == "{" else integer
        if brace.text != "{" or tokens[brace.partner + 1].text in {";", *names.ATTRIBUTE}:
            continue
        if previous.text == "typedef":
            previous.output = ""
            tokens[brace.partner].after += f"; typedef {integer}"
        elif previous.text in (";", "{", "}"):
            tokens[brace.partner].after += f"; {integer}"


def _keep_tags_apart(tokens: Tokens) -> None:
    """In C++ the tag of `struct x` would hide a variable, a function or a typedef named `x`."""
    tags = {i for i, token in enumerate(tokens) if token.text in ("struct", "union")}
    tags = {_after_attributes(tokens, index + 1) for index in tags}
    others = {token.text for index, token in enumerate(tokens) if index not in tags}
    for tag in (tokens[index] for index in tags):
        if tag.kind is Kind.NAME and tag.text in others:
            tag.output = f"kg_tag_{tag.text}"


def _after_attributes(tokens: Tokens, index: int) -> int:
    while tokens[index].text in names.ATTRIBUTE and tokens[index + 1].text == "(":
        index = tokens[index + 1].partner + 1
    return index


def _give_loop_bodies_a_scope(tokens: Tokens) -> None:
    """C lets the body of a `for` declare the counter's name again."""
    for index, token in enumerate(tokens):
        if token.text == "for" and tokens[index + 1].text == "(":
            brace = tokens[tokens[index + 1].partner + 1]
            if brace.text == "{":
                brace.output, tokens[brace.partner].output = "{{", "}}"


def _statements_before_labels(tokens: Tokens) -> set[int]:
    """The indices that a label or a `case` follows in the same block."""
    found: set[int] = set()
    for brace, token in enumerate(tokens):
        if token.text == "{":
            indices = list(tokens.outer(tokens.inside(brace)))
            last = max((index for index in indices if _is_label(tokens, index)), default=brace)
            found.update(index for index in indices if index < last)
    return found


def _is_label(tokens: Tokens, index: int) -> bool:
    previous, token, following = tokens[index - 1 : index + 2]
    return token.text == "case" or (previous.text in (";", "}") and following.text == ":")


def _initialise_by_assignment(tokens: Tokens, declaration: Declaration) -> None:
    """C may jump past `int x = 1;`. C++ may only jump past `int x; x = 1;`."""
    specifiers = [tokens[index].output for index in declaration.specifiers]
    if "{" in specifiers or "static" in specifiers:
        return
    for declarator in declaration.declarators:
        value = declarator.initialiser
        if not value or declarator.type.is_array or tokens[value.start].text == "{":
            continue
        own = [tokens[index].output for index in declarator.span]
        if "const" in (own if declarator.has_star else specifiers):
            continue
        tokens[declarator.span.stop].output = f"; {names.cpp_name(declarator.name)} ="
        if tokens[value.stop].text == ",":
            tokens[value.stop].output = "; " + " ".join(specifiers)


def _refuse_flat_vector_list(tokens: Tokens, declarator: Declarator) -> None:
    """In `int2 a[] = {1, 2}` C fills one vector, and C++ would fill two."""
    initialiser, declared = declarator.initialiser, declarator.type
    if not (initialiser and declared.is_array and declared.base in VECTOR_SIZES):
        return
    if declared.is_pointer or tokens[initialiser.start].text != "{":
        return
    items = tokens.split(tokens.inside(initialiser.start))
    for item in items:
        texts = tokens.texts(item)
        is_number = texts and tokens[item[-1]].kind is Kind.NUMBER and texts[:-1] in ([], ["-"])
        if is_number and (len(items) > 1 or texts != ["0"]):
            raise tokens[item.start].refusal(
                "a flat list of numbers for an array of vectors is not in the portable subset: "
                f"write each element as ({declared.base})(...)"
            )
