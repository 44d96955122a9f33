"""Exact ranges of nodes, worked out from the text when a finding needs one."""

import re

from cylint.findings import Span
from cylint.syntax import nodes
from cylint.syntax.nodes import Node
from cylint.syntax.source import SourceFile
from cylint.syntax.walk import blocks, walk

_BRACKET = re.compile(r"[][(){}]")
_HEADER_TOKEN = re.compile(r"[][(){}:]")
_STATEMENT_TOKEN = re.compile(r"[][(){};]|(?<!\\)\n")
_BLANK = r"(?:\s|\\\n)*"
_WORD = re.compile(r"\w+|.", re.DOTALL)
_STRING = re.compile(r'\w{0,2}"_*"?')
_CLAUSE = re.compile(r"(?:elif|else|except|finally|ELIF|ELSE)\b")
_NEXT_CODE = re.compile(r"\n(?:[ \t\f]*\n)*+([ \t]*+)(?=\S)")
_TYPE_WORD = r"(?:unsigned|signed|long|short|int|char|float|double|complex)\b"
# What a node's own token looks like, where it is more than one word or character.
_OWN_TOKEN: dict[type[Node], re.Pattern[str]] = {
    nodes.Attribute: re.compile(rf"\.{_BLANK}\w+"),
    nodes.Number: re.compile(r"0[xX]\w+|(?:[eE][-+]|[\w.])+"),
    nodes.Constant: re.compile(r"\w+|\.\.\."),
    nodes.SizeOf: re.compile(rf"sizeof{_BLANK}\("),
    nodes.NamedType: re.compile(rf"{_TYPE_WORD}(?:\s+{_TYPE_WORD})*|[\w.]+"),
    nodes.Alias: re.compile(rf"(?:\*|[\w.]+)(?:{_BLANK}\bas\b{_BLANK}\w+)?"),
}


def span_of(source: SourceFile, node: Node) -> Span:
    """Without enclosing parentheses, except a tuple's or a generator's own."""
    if isinstance(node, nodes.Docstring):
        return Span(source.path, node.at, node.end)
    if isinstance(node, nodes.Module):
        return Span(source.path, 0, len(source.text))
    if isinstance(node, nodes.Stmt):
        return Span(source.path, *_statement_range(source, node))
    if isinstance(node, nodes.Branch | nodes.Handler | nodes.Case):
        start = _line_code_start(source, node.at)
        return Span(source.path, start, suite_end(source, start))
    return Span(source.path, *_expression_range(source, node))


def header_span(source: SourceFile, node: Node) -> Span:
    """A compound statement or a clause, up to its colon."""
    start = _line_code_start(source, node.at)
    return Span(source.path, start, max(start, header_end(source, start) - 1))


def name_span(source: SourceFile, node: Node) -> Span:
    """Just the name of a definition, an attribute, a parameter or a declarator."""
    name = getattr(node, "name", None)
    if not name:
        return span_of(source, node)
    word = rf"(?<!\w){re.escape(name)}(?!\w)"
    if isinstance(node, nodes.FunctionDef):
        word = (
            rf"(?<=def ){word}|(?<![@.]){word}(?=\s*[(\"])"
            if node.kind == "def"
            else rf"{word}(?=\s*[(\"])"
        )
    found = re.compile(word).search(_code_at(source, node.at), node.at, node.at + 20_000)
    return Span(source.path, *found.span()) if found else Span(source.path, node.at, node.at)


def header_end(source: SourceFile, start: int) -> int:
    """The offset after the colon that ends the header which starts at `start`."""
    return _find_outside_brackets(_HEADER_TOKEN, source.skeleton, start) + 1


def suite_end(source: SourceFile, start: int) -> int:
    """The end of the logical line at `start`, and of the lines indented under it."""
    indent = len(source.indentation(start))
    end = _logical_line_end(source.skeleton, start)
    while (line := _NEXT_CODE.match(source.skeleton, end)) and len(line[1]) > indent:
        end = _logical_line_end(source.skeleton, line.end())
    return _skip_back(source.skeleton, end)


def _find_outside_brackets(token: re.Pattern[str], code: str, start: int) -> int:
    depth = 0
    for match in token.finditer(code, start):
        if match[0] in "([{":
            depth += 1
        elif match[0] in ")]}":
            depth -= 1
        elif depth <= 0:
            return match.start()
    return len(code)


def _logical_line_end(code: str, start: int) -> int:
    end = _find_outside_brackets(_STATEMENT_TOKEN, code, start)
    while code[end : end + 1] == ";":
        end = _find_outside_brackets(_STATEMENT_TOKEN, code, end + 1)
    return end


def _line_code_start(source: SourceFile, offset: int) -> int:
    return source.line_start(offset) + len(source.indentation(offset))


def _skip_back(code: str, offset: int) -> int:
    while offset > 0 and code[offset - 1] in " \t\n\f\\":
        offset -= 1
    return offset


def _skip(code: str, offset: int) -> int:
    while offset < len(code) and code[offset] in " \t\n\f\\":
        offset += 1
    return offset


def _statement_range(source: SourceFile, node: nodes.Stmt) -> tuple[int, int]:
    code = source.skeleton
    if blocks(node) or isinstance(node, nodes.StructDef | nodes.EnumDef | nodes.FusedDef):
        header = _line_code_start(source, node.at)
        decorators: list[nodes.Expr] = getattr(node, "decorators", [])
        start = _line_code_start(source, decorators[0].at) if decorators else header
        end = suite_end(source, header)
        while (line := _NEXT_CODE.match(code, _logical_line_end(code, end))) and (
            code[header] == "@"
            or (line[1] == source.indentation(start) and _CLAUSE.match(code, line.end()))
        ):
            header = line.end()
            end = suite_end(source, header)
        return start, end
    match node:
        case nodes.Assign(targets=[first, *_]) | nodes.ExprStatement(value=first):
            start = _expression_range(source, first)[0]
        case nodes.AugAssign(target=first) | nodes.AnnotatedAssign(target=first):
            start = _expression_range(source, first)[0]
        case nodes.Import():
            start = code.rfind("import", 0, node.at) - node.is_cimport
        case nodes.CDeclaration():
            start = _line_code_start(source, node.at)
        case _:
            start = node.at
    while (before := _skip_back(code, start)) > 0 and code[before - 1] == "(":
        start = before - 1
    return start, _skip_back(code, _find_outside_brackets(_STATEMENT_TOKEN, code, start))


def _code_at(source: SourceFile, offset: int) -> str:
    """The skeleton, unless it hides this offset: then the node is inside an f-string."""
    hidden = source.skeleton[offset : offset + 1] == "_" and source.skeleton[offset - 1] in '_"'
    return source.text if hidden else source.skeleton


def _expression_range(source: SourceFile, node: Node) -> tuple[int, int]:
    code = _code_at(source, node.at)
    parts = [
        part
        for part in walk(node, skip=[nodes.FString])
        if not isinstance(part, nodes.Slice)
        and (part is node or not isinstance(part, nodes.Tuple) or not part.items)
    ]
    if isinstance(node, nodes.Tuple) and node.items:
        parts = parts[1:]
    parts = parts or [node]
    start = min(part.at for part in parts)
    last = max(reversed(parts), key=lambda part: part.at)
    start, end = _balanced(
        code, start, max(_token_end(code, part) for part in parts if part.at == last.at)
    )
    if isinstance(last, nodes.String | nodes.FString) and _is_continued(code, start, end):
        end = _strings_end(code, end)
    return _with_own_punctuation(code, node, start, end)


def _token_end(code: str, node: Node) -> int:
    pattern = (
        _STRING
        if isinstance(node, nodes.String | nodes.FString)
        else _OWN_TOKEN.get(type(node), _WORD)
    )
    match = pattern.match(code, node.at) or _WORD.match(code, node.at)
    return match.end() if match else node.at


def _is_continued(code: str, start: int, end: int) -> bool:
    return bool(_STRING.match(code, _skip(code, end)))


def _strings_end(code: str, end: int) -> int:
    """Take in the literals that are concatenated with the one ending at `end`."""
    limit = None
    while literal := _STRING.match(code, _skip(code, end)):
        if "\n" in code[end : literal.start()].replace("\\\n", ""):
            limit = _enclosing_opener(code, end, within=20_000) if limit is None else limit
            if limit < 0:
                break
        end = literal.end()
    return end


def _enclosing_opener(code: str, offset: int, within: int | None = None) -> int:
    """The offset of the innermost bracket that is open at `offset`, or -1."""
    depth = 0
    for index in range(offset - 1, -1 if within is None else max(offset - within, -1), -1):
        if code[index] in ")]}":
            depth += 1
        elif code[index] in "([{":
            if depth == 0:
                return index
            depth -= 1
    return -1


def _balanced(code: str, start: int, end: int) -> tuple[int, int]:
    """Widen a range until every bracket in it has its partner."""
    depth = 0
    for bracket in _BRACKET.findall(code, start, end):
        if bracket in "([{":
            depth += 1
        elif depth:
            depth -= 1
        else:
            start = max(_enclosing_opener(code, start), 0)
    for match in _BRACKET.finditer(code, end) if depth else ():
        depth += 1 if match[0] in "([{" else -1
        if depth == 0:
            return start, match.end()
    return start, end


def _with_own_punctuation(code: str, node: Node, start: int, end: int) -> tuple[int, int]:
    """Add the brackets and stars that the parser gives no position for."""
    match node:
        case nodes.Dict(items=[_, *_]) | nodes.Set() if (
            node.at != start or code[start] != "{" or _starts_with_child(node)
        ):
            opener = _enclosing_opener(code, start)
            while opener > 0 and code[opener] != "{":
                opener = _enclosing_opener(code, opener)
            return _balanced(code, max(opener, 0), end)
        case nodes.Tuple(items=[_, *_]) | nodes.Comprehension(kind="generator"):
            if isinstance(node, nodes.Tuple) and len(node.items) == 1:
                while code[_skip(code, end) : _skip(code, end) + 1] == ")":
                    start, end = _balanced(code, start, _skip(code, end) + 1)
            if code[_skip(code, end) : _skip(code, end) + 1] == ",":
                end = _skip(code, end) + 1
            before, after = _skip_back(code, start), _skip(code, end)
            if code[before - 1 : before] == "(" and code[after : after + 1] == ")":
                return before - 1, after + 1
        case nodes.Starred() | nodes.Keyword(name=None) | nodes.DictItem(key=None):
            before = _skip_back(code, start)
            if code[start] != "*" and code[before - 1] == "*":
                return before - 1 - (code[before - 2] == "*"), end
    return start, end


def _starts_with_child(node: nodes.Dict | nodes.Set) -> bool:
    return node.items[0].at == node.at
