"""Which mutants a text has. Nothing is built."""

import pytest

from kernelgate.mutation.mutants import find_mutants
from kernelgate.results.coverage import FileCoverage


def mutants_of(text, lines=None):
    lines = lines or range(1, text.count("\n") + 2)
    return find_mutants([FileCoverage("k.cu", text, dict.fromkeys(lines, 1))])


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("a = b * c;", ["a = b / c;"]),
        ("a = -b % (T)-c;", ["a = -b / (T)-c;"]),
        ("a = n - 1;", ["a = n;"]),
        ("a = x[i];", ["a = x[i + 1];"]),
        ("a = x[c ? i : j];", ["a = x[(c ? i : j) + 1];"]),
        ("*p = a;", ["(void)0;"]),
        ("if (a) return;", ["if (false) return;"]),
        ("if (a) { f(); }", ["if (true) { f(); }"]),
        ("if (a<b) f(); else g();", ["if (a<=b) f(); else g();"]),
        ("m = a > b ? a : b;", ["m = a < b ? a : b;"]),
        ("if (a > m) m = a;", ["if (true) m = a;", "if (a < m) m = a;"]),
        ("for (i = 0; c; i += 2) f();", ["for (i = 1; c; i += 2) f();"]),
        ("__syncthreads();", ["(void)0;"]),
        ("cg::sync(block); block.sync();", ["(void)0; block.sync();", "cg::sync(block); (void)0;"]),
        ("atomicAdd(&sum, v);", ["sum += v;"]),
        ("i = get_group_id(1);", ["i = get_local_id(1);", "i = get_group_id(0);"]),
        ("i = blockDim.x;", ["i = gridDim.x;", "i = blockDim.y;"]),
        ("f(); // a + b", []),
        ('/* a + b */ printf("%d + 1", a + b);', []),
        ("Tile<N + 1, Row<T>> *tile = get<N>(p);", []),
        ("__shared__ float a[N][N + 1], b[N];", []),
        ("const Cell *p = (Cell *)q; Cell &r = s;", []),
        ("void f(Cell *a, Cell b[2]) {}", []),
        ("#if A + 1 > B", []),
    ],
)
def test_a_line_has_these_mutants(code, expected):
    assert [each.applied_to(code) for each in mutants_of(code)] == expected


def test_lines_without_device_code_have_none():
    text = "a = b + c;\nd = e + f;\n"
    assert [each.lines[0] for each in mutants_of(text, lines=[2])] == [2]


def test_a_macro_acts_where_it_is_used():
    text = "#define SUM(a) (a + a)\n#define USE(a) SUM(a)\n#define IDLE(a) (a * a)\nx = USE(y);\n"
    [mutant] = mutants_of(text, lines=[4])
    assert (mutant.lines[0], mutant.acts_at) == (1, {("k.cu", 4)})


def test_later_lines_keep_their_numbers():
    text = "*p =\n    a;\nf();\n"
    [mutant] = mutants_of(text)
    assert mutant.applied_to(text).split("\n")[2] == "f();"
    assert mutant.diff == ("*p = a;", "(void)0;")
