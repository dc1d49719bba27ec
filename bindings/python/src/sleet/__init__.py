"""Snowflake IDs, minted inside your process.

Keyword arguments are the options of sleet-options(7).
"""

from __future__ import annotations

import functools
from datetime import datetime, timedelta
from typing import NamedTuple, NoReturn, TypeVar

from . import _native, _values
from ._errors import (
    BusyError,
    ClockError,
    Error,
    ExhaustedError,
    ForkedError,
    InvalidError,
    LeaseError,
    RegistryError,
    WouldWaitError,
)
from ._native import format, parse, shard
from ._values import Option

__all__ = [
    "BusyError",
    "ClockError",
    "Error",
    "ExhaustedError",
    "ForkedError",
    "Generator",
    "InvalidError",
    "Layout",
    "LeaseError",
    "Option",
    "Parts",
    "RegistryError",
    "WouldWaitError",
    "decode",
    "format",
    "id_range",
    "parse",
    "shard",
]
__version__ = _native.version

_Generator = TypeVar("_Generator", bound="Generator")


class Parts(NamedTuple):
    """An ID's fields. `time` is the start of its tick, in UTC."""

    time: datetime
    datacenter: int
    machine: int
    sequence: int


_open_layout = functools.lru_cache(maxsize=16)(_native.open_layout)


class Layout:
    """Reads IDs, with no generator and no registry. Uses `layout`, `epoch` and `tick`."""

    __slots__ = ("_handle",)

    def __init__(self, **options: Option) -> None:
        self._handle = _open_layout(_values.option_string(options))

    def decode(self, id: int, /) -> Parts:
        unix_ms, datacenter, machine, sequence = _native.decode(self._handle, id)
        return Parts(_values.from_unix_ms(unix_ms), datacenter, machine, sequence)

    def id_range(self, start: datetime, stop: datetime, /) -> range:
        """The IDs whose time is start <= t < stop."""
        start_us, stop_us = _values.unix_us(start), _values.unix_us(stop)
        if start_us > stop_us:
            raise InvalidError(f"the range starts at {start}, after its end at {stop}")
        # Ticks start on whole milliseconds, so rounding both ends up selects the same ones.
        found = _native.id_range(self._handle, -(-start_us // 1000), -(-stop_us // 1000))
        return range(found[0], found[1] + 1) if found else range(0)


def decode(id: int, /, **options: Option) -> Parts:
    """An ID's fields: Layout(**options).decode(id)."""
    return Layout(**options).decode(id)


def id_range(start: datetime, stop: datetime, /, **options: Option) -> range:
    """The IDs whose time is start <= t < stop: Layout(**options).id_range(start, stop)."""
    return Layout(**options).id_range(start, stop)


class Generator(_native.Generator):
    """Mints IDs. Threads may share one, and with `share` so may forked processes."""

    __slots__ = ("layout", "__weakref__")

    def __init__(self, **options: Option) -> None:
        super().__init__(_values.option_string(options))
        self.layout = Layout(**{name: options.get(name) for name in ("layout", "epoch", "tick")})

    def next_at(self, time: datetime | int, /) -> int:
        """An ID for an event with a timestamp: an aware datetime, or Unix nanoseconds."""
        return self._next_at_ns(_values.unix_ns(time))

    def set_time(self, time: datetime | int, /) -> None:
        """With clock="manual": raises the generator's time."""
        self._set_time_ns(_values.unix_ns(time))

    def maintain(self) -> timedelta:
        """With keeper="manual": does the keeper's work, and tells how soon it is due again."""
        return timedelta(microseconds=self._maintain_ns() // 1000)

    def __enter__(self: _Generator) -> _Generator:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            'a generator cannot be pickled or copied: open it with share="host", '
            "before a fork or in each process"
        )
