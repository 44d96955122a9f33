"""Hand each docstring's faults to the rules of this family."""

from collections.abc import Iterator

from cylint.docstrings.autodoc import Owner
from cylint.docstrings.check import faults_of
from cylint.docstrings.faults import AnyFault, Fault
from cylint.docstrings.literal import read_literal
from cylint.findings import Edit, Finding, Fix, Span
from cylint.rules.context import Context
from cylint.rules.registry import deriver
from cylint.syntax import nodes
from cylint.syntax.walk import dotted_name, last_name

Documented = (
    nodes.Module
    | nodes.ClassDef
    | nodes.FunctionDef
    | nodes.PropertyDef
    | nodes.EnumDef
    | nodes.CDeclaration
)


@deriver
def docstring_faults(node: Documented, ctx: Context) -> Iterator[AnyFault]:
    if node.doc:
        literal = read_literal(ctx.source.text, node.doc.at, node.doc.end)
        yield from faults_of(literal, owner_of(node), ctx.options.docstrings)


def owner_of(node: Documented) -> Owner:
    match node:
        case nodes.Module():
            return Owner("module")
        case nodes.ClassDef():
            bases = map(last_name, node.bases)
            return Owner("class", frozenset({node.name, "__init__", *bases}))
        case nodes.EnumDef():
            return Owner("class", frozenset({node.name or ""}))
        case nodes.CDeclaration():
            return Owner("attribute", frozenset(each.name for each in node.variables))
        case nodes.FunctionDef() if "property" not in map(dotted_name, node.decorators):
            return Owner("function", frozenset({node.name}))
    return Owner("attribute", frozenset({node.name}))


def report(fault: Fault, ctx: Context, message: str, help: str = "") -> Finding:
    path, fix = ctx.source.path, None
    if repair := fault.repair:
        edits = tuple(Edit(Span(path, each.start, each.end), each.text) for each in repair.changes)
        fix = Fix(repair.message, edits, repair.safe)
    return Finding(Span(path, fault.start, fault.end), message, help, fix=fix)


def in_plain_words(complaint: str) -> str:
    """A message of docutils as one clause."""
    text = " ".join(complaint.split()).rstrip(".").replace('"', "`")
    return text[:1].lower() + text[1:200]
