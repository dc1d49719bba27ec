"""From an ID to its fields and back, with no generator and no registry."""

from __future__ import annotations

import functools
import operator
from datetime import datetime
from typing import NamedTuple

from . import _native, _values
from ._errors import InvalidError
from ._values import Option


class Parts(NamedTuple):
    """An ID's fields. `time` is the start of its tick, in UTC."""

    time: datetime
    datacenter: int
    machine: int
    sequence: int


_open_layout = functools.lru_cache(maxsize=16)(_native.open_layout)


def _field(name: str, value: int) -> int:
    number = operator.index(value)
    if number.bit_length() > 63:
        raise InvalidError(f"{name}={number}: no field has that many bits")
    return number


class Layout:
    """Reads IDs, with no generator and no registry. Uses `layout`, `epoch` and `tick`."""

    __slots__ = ("_handle", "_options")

    def __init__(self, **options: Option) -> None:
        self.__setstate__((1, _values.option_string(options)))

    def decode(self, id: int, /) -> Parts:
        unix_ms, datacenter, machine, sequence = _native.decode(self._handle, id)
        return Parts(_values.from_unix_ms(unix_ms), datacenter, machine, sequence)

    def compose(
        self, time: datetime, datacenter: int = 0, machine: int = 0, sequence: int = 0
    ) -> int:
        """The ID with these fields. Nothing makes it unique: for that, use sleet.backfill."""
        return _native.compose(
            self._handle,
            _values.unix_us(time) // 1000,
            _field("datacenter", datacenter),
            _field("machine", machine),
            _field("sequence", sequence),
        )

    def id_range(self, start: datetime, stop: datetime, /) -> range:
        """The IDs whose time is start <= t < stop."""
        start_us, stop_us = _values.unix_us(start), _values.unix_us(stop)
        if start_us > stop_us:
            raise InvalidError(f"the range starts at {start}, after its end at {stop}")
        # Ticks start on whole milliseconds, so rounding both ends up selects the same ones.
        found = _native.id_range(self._handle, -(-start_us // 1000), -(-stop_us // 1000))
        return range(found[0], found[1] + 1) if found else range(0)

    # A pickle holds the version of its format, and the options as text.
    def __getstate__(self) -> tuple[int, bytes]:
        return 1, self._options

    def __setstate__(self, state: tuple[int, bytes]) -> None:
        if state[0] != 1:
            raise InvalidError("this Layout was pickled by a newer sleet: upgrade the package")
        self._options = state[1]
        self._handle = _open_layout(self._options)


# Pickles name a class by its module, and must not depend on a private one.
Parts.__module__ = Layout.__module__ = "sleet"


def decode(id: int, /, **options: Option) -> Parts:
    """An ID's fields: Layout(**options).decode(id)."""
    return Layout(**options).decode(id)


def compose(
    time: datetime, datacenter: int = 0, machine: int = 0, sequence: int = 0, **options: Option
) -> int:
    """The ID with these fields. Nothing makes it unique: for that, use sleet.backfill."""
    return Layout(**options).compose(time, datacenter, machine, sequence)


def id_range(start: datetime, stop: datetime, /, **options: Option) -> range:
    """The IDs whose time is start <= t < stop: Layout(**options).id_range(start, stop)."""
    return Layout(**options).id_range(start, stop)
