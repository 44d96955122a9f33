"""The `ownership` table of the settings: what users declare about their own libraries."""

from msgspec import Struct


class OwnershipOptions(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    # Each allocator, with the function that releases what it gives.
    allocators: dict[str, str] = {}
    # Functions that release their first argument.
    releasers: tuple[str, ...] = ()
    # Functions whose result points into their first argument.
    borrowers: tuple[str, ...] = ()
    # Functions that keep the pointers they are given after they return.
    retainers: tuple[str, ...] = ()

    def __hash__(self) -> int:
        return hash((*self.allocators, self.releasers, self.borrowers, self.retainers))
