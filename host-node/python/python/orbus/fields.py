"""The types of a topic's fields, beside names such as "f32" and dicts for nested messages."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Array:
    """Exactly `length` items: Rust's `[T; N]`."""

    item: Type
    length: int


@dataclass(frozen=True)
class Vector:
    """Up to `capacity` items: Rust's `heapless::Vec<T, N>`."""

    item: Type
    capacity: int


@dataclass(frozen=True)
class Text:
    """Up to `capacity` bytes of UTF-8: Rust's `heapless::String<N>`."""

    capacity: int


@dataclass(frozen=True)
class Enum:
    """An integer whose values have names. Both are part of the type."""

    variants: type[enum.IntEnum] | Mapping[str, int]
    integer: str = "u8"

    def _pairs(self) -> list[tuple[str, int]]:
        if isinstance(self.variants, Mapping):
            return list(self.variants.items())
        return [(member.name, member.value) for member in self.variants]


@dataclass(frozen=True)
class Unit:
    """A field with a unit, which is no part of its type."""

    type: Type
    unit: str


Type: TypeAlias = "str | Array | Vector | Text | Enum | Fields"
Fields: TypeAlias = Mapping[str, "Type | Unit"]
