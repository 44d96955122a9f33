"""The `[tool.cylint.docstrings]` table."""

from typing import Literal

from msgspec import Struct

Style = Literal["auto", "both", "numpy", "google", "plain"]


class DocstringOptions(
    Struct, frozen=True, cache_hash=True, rename="kebab", forbid_unknown_fields=True
):
    """How the project's documentation reads its docstrings."""

    # Which kinds of section napoleon rewrites; "plain" is reStructuredText alone.
    # "auto" is "both", less what numpydoc accepts.
    style: Style = "auto"
    # The project's own names. Without a list, only a misspelt standard name is reported.
    roles: tuple[str, ...] | None = None
    directives: tuple[str, ...] | None = None
