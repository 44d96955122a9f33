import pytest


@pytest.mark.parametrize(
    ("first", "link"),
    [
        ("ctypedef int t0\n", "ctypedef t{0} *t{1}\n"),
        ("cdef class t0:\n    pass\n", "cdef class t{1}(t{0}):\n    pass\n"),
    ],
)
@pytest.mark.parametrize(("length", "codes"), [(90, []), (6000, ["SYN003"])])
def test_a_chain_of_declarations(workspace, first, link, length, codes):
    links = "".join(link.format(index, index + 1) for index in range(length))
    use = f"cdef f(t{length} value):\n    return <void *>value, value.missing()\n"
    workspace.write({"a.pyx": first + links + use})
    assert [each["code"] for each in workspace.findings("--select", "AGG,OWN,ATT005")] == codes
