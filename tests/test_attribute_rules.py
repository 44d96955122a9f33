"""What the fixtures cannot show: messages, and files that are broken or changed by a fix."""

ENUM = (
    "cdef enum Unit:\n    METRE\n    FOOT\n    YARD\n    INCH\n    MILE\n    ROD\n    UNIT_COUNT\n"
)


def test_missing_members_are_named_without_the_sentinel(workspace):
    table = "SCALE = {METRE: 1, FOOT: 2, YARD: 3, INCH: 4}\n"
    workspace.write({"a.pyx": ENUM + table})
    (finding,) = workspace.findings("--select", "ATT")
    assert finding["message"] == "dispatch on `Unit` misses `MILE` and `ROD`"


def test_a_broken_pxd_leaves_the_attributes_unknown(workspace):
    workspace.write(
        {
            "a.pyx": "cdef class A:\n    def get(self):\n        return self.total\n",
            "a.pxd": "cdef class A:\n    cdef int total (\n",
        }
    )
    assert workspace.findings("--select", "ATT007", "a.pyx") == []


def test_an_attribute_is_declared_once_in_the_pxd(workspace):
    body = "    def set(self):\n        self.total = 1\n        self.total = 2\n"
    workspace.write({"a.pyx": f"cdef class A:\n{body}", "a.pxd": "cdef class A:\n    cdef int n\n"})
    assert workspace.run("--select", "ATT007", "--fix", "--unsafe-fixes").exit_code == 0
    assert workspace.read("a.pxd") == "cdef class A:\n    cdef int n\n    cdef object total\n"


def test_a_width_that_is_wrong_on_one_platform_says_which(workspace):
    cast = "cdef long native\ncdef long long* wide = <long long*>&native\n"
    workspace.write({"a.pyx": cast})
    (finding,) = workspace.findings("--select", "ATT")
    assert finding["message"].endswith("8 bytes against 4 on 64-bit Windows")
