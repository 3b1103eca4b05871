"""Python's own records and enums, for the extension to make and to read."""

import dataclasses
import enum
import functools
from collections.abc import Mapping
from typing import Any, NamedTuple


class State(NamedTuple):
    """An instance's publishers and subscribers over all nodes. Times are the shortest asked for, in seconds."""

    publishers: int
    subscribers: int
    interval: float | None
    batch_latency: float
    every_sample: bool


class Topic(NamedTuple):
    """One instance of a topic. `origin` is the node of its latest publisher, if it has had one."""

    name: str
    instance: int
    origin: str | None
    state: State


class _Variant(enum.IntEnum):
    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        # Another process cannot import its class, and so makes that again.
        return _member, (tuple((name, int(member)) for name, member in type(self).__members__.items()), self._name_)


def _member(variants: tuple[tuple[str, int], ...], name: str) -> int:
    return enum_members(variants)[list(dict(variants)).index(name)]


@functools.lru_cache(maxsize=256)
def enum_members(variants: tuple[tuple[str, int], ...]) -> list[int]:
    """The members of an `IntEnum`, or plain numbers if Python reserves one of the names."""
    # Python gives a meaning of its own to names with an underscore first, and a peer has chosen these.
    named = [(name, value) for name, value in variants if not name.startswith("_")]
    make: Any = _Variant
    try:
        members = make("Variant", named).__members__
    except (TypeError, ValueError):
        return [value for _, value in variants]
    return [members.get(name, value) for name, value in variants]


def fields_of(value: Any) -> dict[str, object] | None:
    """The fields of a mapping, a dataclass, a named tuple or a row of a structured array."""
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value))
    names = getattr(getattr(value, "dtype", None), "names", None)
    return names and {name: value[name] for name in names}
