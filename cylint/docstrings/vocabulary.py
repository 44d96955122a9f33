"""The roles and directives of docutils, Sphinx and well-known extensions."""

from functools import lru_cache
from typing import Literal, NamedTuple

from cylint.docstrings.options import DocstringOptions

_DOMAIN_ROLES = {
    "py": "attr class const data deco exc func meth mod obj type",
    "std": "confval doc envvar keyword numref option ref term token",
    "c": "data enum enumerator expr func macro member struct texpr type union var",
    "cpp": "any class concept enum enumerator expr func member struct texpr type union var",
    "js": "attr class data func meth mod",
    "rst": "dir role",
    "math": "numref",
}
_DOMAIN_DIRECTIVES = {
    "py": "attribute class classmethod currentmodule data decorator decoratormethod exception "
    "function method module property staticmethod type",
    "std": "cmdoption confval envvar glossary option productionlist program",
    "c": "alias enum enumerator function macro member namespace namespace-pop namespace-push "
    "struct type union var",
    "cpp": "alias class concept enum enum-class enum-struct enumerator function member namespace "
    "namespace-pop namespace-push struct type union var",
    "js": "attribute class data function method module",
    "rst": "directive directive:option role",
}
_ROLES = """ab abbr abbreviation ac acronym any code command cve cwe dfn download emphasis eq file
    guilabel index kbd literal mailheader makevar manpage math menuselection mimetype newsgroup
    pep pep-reference program regexp rfc rfc-reference samp strong sub subscript sup superscript
    t title title-reference"""
_DIRECTIVES = """acks autoattribute autoclass autodata autodecorator autoexception autofunction
    automethod automodule autoproperty autosummary autotype centered codeauthor contents cssclass
    csv-table date default-domain default-role describe digraph footer graph graphviz header
    highlight ifconfig include index inheritance-diagram line-block literalinclude meta
    moduleauthor object raw role rst-class section-numbering sectionauthor sectnum tabularcolumns
    target-notes title toctree todolist"""
_EXTENSION_ROLES = """arxiv autolink cite cite:p cite:t commit date doi footcite footcite:p
    footcite:t gh ghissue ghpull issue meta mode mpltype node octicon path pr pull pypi rc source
    team user wiki wikipedia"""
_EXTENSION_DIRECTIVES = """autoenum bibliography button-link card click currentclass doxygenclass
    doxygenenum doxygenfunction doxygenstruct dropdown figtable footbibliography grid
    grid-item-card group-tab code-tab ipython jupyter-execute legacy mermaid minigallery node plot
    tab tab-item tab-set tabs testcase tikz try_examples uml"""
# What people write for a standard name, further from it than a slip of the finger.
_MISTAKEN = {
    "role": {"attribute": "attr", "cls": "class", "exception": "exc", "function": "func"}
    | {"method": "meth", "module": "mod", "object": "obj"},
    "directive": {"see": "seealso", "warn": "warning", "deprecate": "deprecated"},
}


class Shape(NamedTuple):
    """What a directive accepts. No `options` means that any are accepted."""

    required: int = 0
    optional: int = 0
    # The last argument may hold spaces.
    free_text: bool = True
    content: Literal["markup", "verbatim", "none"] = "markup"
    needs_content: bool = False
    options: frozenset[str] | None = None


def _shapes(names: str, shape: Shape) -> dict[str, Shape]:
    return dict.fromkeys(names.split(), shape)


_BOX_OPTIONS = frozenset({"class", "collapsible", "name"})
_CODE_OPTIONS = "caption class dedent emphasize-lines force lineno-start linenos name number-lines"
ADMONITION = Shape(needs_content=True, options=_BOX_OPTIONS)
VERSION_NOTE = Shape(1, 1, options=frozenset())
CODE = Shape(0, 1, False, "verbatim", options=frozenset(_CODE_OPTIONS.split()))
# For a directive whose content may be anything.
OPAQUE = Shape(content="verbatim", options=frozenset())
SHAPES = {
    **_shapes("attention caution danger error hint important note seealso tip todo", ADMONITION),
    **_shapes("warning", ADMONITION),
    **_shapes("deprecated versionadded versionchanged versionremoved", VERSION_NOTE),
    **_shapes("version-added version-changed version-deprecated version-removed", VERSION_NOTE),
    **_shapes("code code-block sourcecode", CODE),
    **_shapes("admonition topic", Shape(1, needs_content=True, options=_BOX_OPTIONS)),
    **_shapes("attribute class data exception function method only property", Shape(1)),
    **_shapes("compound epigraph highlights hlist pull-quote", Shape()),
    **_shapes("container sidebar", Shape(0, 1, needs_content=True)),
    **_shapes(
        "doctest math testcleanup testcode testoutput testsetup", Shape(0, 1, True, "verbatim")
    ),
    **_shapes("image rubric", Shape(1, content="none")),
    **_shapes("figure", Shape(1)),
}
# These read nothing outside the docstring, so docutils' own versions run.
FROM_DOCUTILS = {"list-table", "parsed-literal", "replace", "table", "unicode"}


def _qualified(domains: dict[str, str]) -> set[str]:
    names = {f"{domain}:{name}" for domain, each in domains.items() for name in each.split()}
    return names | {*domains["py"].split(), *domains["std"].split()}


_STANDARD = {
    "role": _qualified(_DOMAIN_ROLES) | {*_ROLES.split()},
    "directive": _qualified(_DOMAIN_DIRECTIVES) | {*_DIRECTIVES.split(), *SHAPES, *FROM_DOCUTILS},
}
_EXTENSIONS = {"role": {*_EXTENSION_ROLES.split()}, "directive": {*_EXTENSION_DIRECTIVES.split()}}


@lru_cache(maxsize=1024)
def correction(
    kind: Literal["role", "directive"], name: str, options: DocstringOptions
) -> str | None:
    """None if the name may exist; otherwise the name that was meant, or "" if none is near."""
    name = name.lower()
    declared = options.roles if kind == "role" else options.directives
    if name in _STANDARD[kind] or name.startswith(("external:", "external+")):
        return None
    if name in (_EXTENSIONS[kind] if declared is None else map(str.lower, declared)):
        return None
    domain, _, short = name.rpartition(":")
    if meant := _MISTAKEN[kind].get(short):
        meant = f"{domain}:{meant}".lstrip(":")
        if meant in _STANDARD[kind]:
            return meant
    near = [each for each in sorted(_STANDARD[kind]) if _is_misspelling(name, each)]
    if near:
        return max(near, key=lambda each: sorted(each) == sorted(name))
    return "" if declared is not None else None


def _is_misspelling(name: str, standard: str) -> bool:
    if name.replace("_", "").replace("-", "") == standard.replace("-", ""):
        return True
    # One letter in front, as in `cfunc`, is how projects name their own variants.
    if len(standard) < 3 or len(name) < 3 or (name[1:] == standard and name[0] != name[1]):
        return False
    start = next(
        (n for n, pair in enumerate(zip(name, standard, strict=False)) if len({*pair}) > 1), None
    )
    start = min(len(name), len(standard)) if start is None else start
    typed, meant = name[start:], standard[start:]
    swapped = typed[1::-1] + typed[2:] == meant
    if len(standard) == 3:
        return swapped or (typed[1:] == meant and name[start] == name[start - 1])
    return swapped or typed[1:] == meant or meant[1:] in (typed, typed[1:])
