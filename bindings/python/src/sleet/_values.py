"""Python's values as the library takes them: options as text, times as integers."""

import operator
import os
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta, timezone
from typing import Union

from ._errors import InvalidError

Option = Union[int, str, "os.PathLike[str]", timedelta, datetime, Iterable[int], None]

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MICROSECOND = timedelta(microseconds=1)


def from_unix_ms(unix_ms: int) -> datetime:
    return _UNIX_EPOCH + timedelta(0, 0, 0, unix_ms)


def unix_us(time: datetime) -> int:
    if not isinstance(time, datetime):
        raise TypeError(f"expected a datetime, not {time!r}")
    if time.utcoffset() is None:
        raise InvalidError(f"{time} has no time zone: give an aware datetime")
    return (time - _UNIX_EPOCH) // _MICROSECOND


def unix_ns(time: Union[datetime, int]) -> int:
    found = unix_us(time) * 1000 if isinstance(time, datetime) else operator.index(time)
    if found.bit_length() > 63:
        raise InvalidError(f"{time} is out of range: expected a time from 1678 to 2261")
    return found


def _text(name: str, value: Option) -> str:
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, timedelta):
        return f"{value // _MICROSECOND}us"
    if isinstance(value, datetime):
        return str(unix_us(value) // 1000)
    if isinstance(value, (int, float)):
        return str(value)  # the library says what it expects instead of True or 1.5
    if isinstance(value, Iterable) and not isinstance(value, (bytes, bytearray)):
        return ",".join(map(str, value))
    raise TypeError(f"{name} is a {type(value)}: expected int, str, path, timedelta or datetime")


def layout_options(options: Mapping[str, Option]) -> dict[str, Option]:
    return {name: options.get(name) for name in ("layout", "epoch", "tick")}


def option_string(options: Mapping[str, Option]) -> bytes:
    pairs = []
    for name, value in options.items():
        if value is None:
            continue
        if not name.isidentifier():
            raise InvalidError(f"{name!r} is no option's name")
        text = _text(name, value)
        if "\0" in text:
            raise InvalidError(f"{name}: a value cannot hold a NUL")
        escaped = text.replace("\\", "\\\\").replace("'", "\\'")
        pairs.append(f"{name}='{escaped}'")
    return os.fsencode(" ".join(pairs))
