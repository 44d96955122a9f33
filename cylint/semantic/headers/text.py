"""Cut a header's text into the declarations of types, without a preprocessor.

Everything is blanked and nothing removed, so offsets stay those of the file.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_INCLUDE = re.compile(r'^[ \t]*+#[ \t]*+include[ \t]*+["<]([^">\n\0]{1,255})[">]', re.MULTILINE)
_COMMENT_OR_LITERAL = re.compile(
    r"/\*(?:[^*]++|\*(?!/))*+(?:\*/|\Z)|//(?:[^\n\\]++|\\.?)*+"
    r"""|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]|\\.){1,4}'""",
    re.DOTALL,
)
_DIRECTIVE = re.compile(r"^[ \t]*+#[ \t]*+(\w*+)((?:[^\n\\]++|\\.?)*+)", re.MULTILINE | re.DOTALL)
_PUNCTUATION = re.compile(r"[{};]")
_LINKAGE = re.compile(r"\bextern\s*+\Z")
_NAMESPACE = re.compile(r"\bnamespace\s++([\w:]*+)\s*+\Z")
_SIGNATURE_END = re.compile(r"\)(?:\s*+(?:const|noexcept|override)\b)*+\s*+\Z")
_FIRST_KEYWORD = re.compile(r"\b(?:typedef|struct|union|enum|class|template)\b")

_ARGUMENTS = r"\((?:[^()]|\((?:[^()]|\([^()]{0,200}+\)){0,200}+\)){0,200}+\)"
_ATTRIBUTE = re.compile(
    rf"\b(?:__attribute__|__declspec|_Alignas|alignas|__\w+__)\b(?:\s*+{_ARGUMENTS})?"
    r"|\[\[[^\]]{0,200}+\]\]"
)
_OBJECT_MACRO = re.compile(r"\s++(\w++)(?!\()(.*)", re.DOTALL)
# The `API` of `struct API point {`.
_BEFORE_TAG = re.compile(
    rf"(\b(?:struct|union|enum|class)\s++)((?:(?!class\b|struct\b)\w++(?:{_ARGUMENTS})?\s++){{1,4}})"
    r"(?=(?!final\b)\w++\s*+(?:\{|:(?!:)(?!\s*\d)))"
)
# Padding, which tree-sitter's grammar has no rule for.
_UNNAMED_BITS = re.compile(
    r"(?<=[;{])\s*+(?:\w++|(?:(?:unsigned|signed|int|short|long|char)\b\s*+)++)\s*+:\s*+\d++\s*+;"
)
_WORD = re.compile(r"\w+")
# Left where an `#if` or an `#include` stood, which makes the type around it unparsable.
_CONDITIONAL = "@"


@dataclass(frozen=True)
class Declaration:
    start: int
    text: str
    namespace: str


def included_names(text: str) -> list[str]:
    return _INCLUDE.findall(text)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def type_declarations(text: str) -> Iterator[Declaration]:
    """Each `typedef`, and each struct, union or enum with a body, outside functions and classes."""
    code, decorations = _without_directives(_COMMENT_OR_LITERAL.sub(_blank, text))
    for start, end, namespace in _top_level(code):
        keyword = _FIRST_KEYWORD.search(code, start, end)
        if keyword and (keyword[0] == "typedef" or "{" in code[keyword.end() : end]):
            plain = _without_attributes(code[keyword.start() : end], decorations)
            yield Declaration(keyword.start(), plain, namespace)


def _without_directives(code: str) -> tuple[str, set[str]]:
    """Also gives the macros that only ever stand for nothing or for an attribute."""
    is_decoration: dict[str, bool] = {}

    def replace(directive: re.Match[str]) -> str:
        if directive[1] == "define" and (macro := _OBJECT_MACRO.match(directive[2])):
            is_empty = not _ATTRIBUTE.sub("", macro[2]).strip(" \t\n\\")
            is_decoration[macro[1]] = is_empty and is_decoration.get(macro[1], True)
        mark = _CONDITIONAL if directive[1].startswith(("if", "el", "endif", "include")) else ""
        return mark.ljust(len(directive[0]))

    code = _DIRECTIVE.sub(replace, code)
    return code, {name for name, decorates in is_decoration.items() if decorates}


def _without_attributes(text: str, decorations: set[str]) -> str:
    text = _UNNAMED_BITS.sub(_blank, _ATTRIBUTE.sub(_blank, text))
    text = _WORD.sub(lambda word: _blank(word) if word[0] in decorations else word[0], text)
    return _BEFORE_TAG.sub(lambda match: match[1].ljust(len(match[0])), text)


def _top_level(code: str) -> Iterator[tuple[int, int, str]]:
    """The range and namespace of everything that a `;` ends at the top of the file."""
    start = depth = 0
    scopes: list[str] = []
    is_function = False
    for token in _PUNCTUATION.finditer(code):
        if token[0] == "{":
            if depth == 0:
                head = code[start : token.start()][-300:]
                if (namespace := _NAMESPACE.search(head)) or _LINKAGE.search(head):
                    scopes.append(namespace[1] if namespace else "")
                    start = token.end()
                    continue
                is_function = bool(_SIGNATURE_END.search(_ATTRIBUTE.sub("", head)))
            depth += 1
        elif depth == 0:
            if token[0] == ";":
                yield start, token.end(), "".join(f"{name}::" for name in scopes[:20] if name)
            elif scopes:
                scopes.pop()
            start = token.end()
        elif token[0] == "}":
            depth -= 1
            if depth == 0 and is_function:
                start = token.end()
