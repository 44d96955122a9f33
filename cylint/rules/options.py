"""The settings that rules can read."""

from msgspec import Struct, field

from cylint.docstrings.options import DocstringOptions
from cylint.flow.options import OwnershipOptions
from cylint.rules.style_options import StyleOptions


class RuleOptions(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    docstrings: DocstringOptions = field(default_factory=DocstringOptions)
    ownership: OwnershipOptions = field(default_factory=OwnershipOptions)
    style: StyleOptions = field(default_factory=StyleOptions)
