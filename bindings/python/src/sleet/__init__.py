"""Snowflake IDs, minted inside your process.

Keyword arguments are the options of sleet-options(7).
"""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import NoReturn, TypeVar

from . import _native, _values
from ._backfill import backfill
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
from ._layout import Layout, Parts, compose, decode, id_range
from ._native import Stream, format, parse, shard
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
    "Stream",
    "WouldWaitError",
    "backfill",
    "compose",
    "decode",
    "format",
    "id_range",
    "parse",
    "shard",
]
__version__ = _native.version

_Generator = TypeVar("_Generator", bound="Generator")


class Generator(_native.Generator):
    """Mints IDs. Threads may share one, and with `share` so may forked processes."""

    __slots__ = ("layout", "__weakref__")

    def __init__(self, **options: Option) -> None:
        super().__init__(_values.option_string(options))
        self.layout = Layout(**_values.layout_options(options))

    def next_at(self, time: datetime | int, /) -> int:
        """An ID for an event that has just happened, at an aware datetime or Unix nanoseconds.

        A generator never goes back in time. For old rows, use sleet.backfill.
        """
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
