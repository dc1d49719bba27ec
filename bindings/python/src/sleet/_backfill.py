"""IDs for old rows, made as `sleet backfill` makes them.

The times are sorted and replayed through a generator with a manual clock. The registry then gives
that stretch of the machine ID's past to this call for good, and only then are the IDs returned.
"""

from __future__ import annotations

import itertools
import os
import warnings
from collections.abc import Iterable
from datetime import datetime
from time import time_ns
from typing import NamedTuple

from . import _native, _values
from ._errors import BusyError, ExhaustedError, InvalidError
from ._values import Option

_NS_PER_MS = 1_000_000
# As nanoseconds, this is in 1973. The present is below it in every coarser unit.
_LEAST_NS = 10**17
_FREE, _RESERVED = 0, 2  # of sleet_node_state
_ADVISED_MAX = 8


class _Node(NamedTuple):
    state: int
    mark_ms: int
    label: str

    def may_have_foreign_ids(self) -> bool:
        """The registry knows nothing of what another library minted under a reservation."""
        label = self.label.lower()
        return self.state == _RESERVED and "backfill" not in label and "back-fill" not in label

    def would_do(self, first_ms: int) -> bool:
        is_available = self.state in (_FREE, _RESERVED) and not self.may_have_foreign_ids()
        return is_available and self.mark_ms < max(first_ms, 1)


_UNUSED = _Node(_FREE, 0, "")


def _check_options(options: dict[str, Option]) -> None:
    if options.get("registry") is None:
        options["registry"] = os.environ.get("SLEET_REGISTRY")
    if options["registry"] in (None, "", "none"):
        raise InvalidError(
            "name the registry of your live generators, in registry= or $SLEET_REGISTRY: "
            "only it can keep these IDs apart from theirs"
        )
    if "auto" in (options["machine"], options["datacenter"]) or options["machine"] is None:
        raise InvalidError("give the machine ID by number, as in machine=31")
    if options.get("machines") not in (None, 1, "1"):
        raise InvalidError("a back-fill uses one machine ID: leave machines out")


def _read_times(times: Iterable[datetime | int], from_ms: int, until_ms: int) -> list[int]:
    found: list[int] = []
    now_ns = time_ns()
    for index, time in enumerate(times):
        try:
            unix_ns = _values.unix_ns(time)
        except TypeError:
            raise TypeError(
                f"times[{index}] is {time!r}: expected an aware datetime or Unix nanoseconds"
            ) from None
        except ValueError as error:  # also from pandas' NaT
            raise InvalidError(f"times[{index}]: {error}") from None

        if unix_ns > now_ns:
            now_ns = time_ns()  # a table may still be growing while it is read
        if unix_ns < _LEAST_NS and not isinstance(time, datetime):
            fault = "is too small for Unix nanoseconds: convert it, or give a datetime"
        elif unix_ns > now_ns:
            fault = "is in the future"
        elif unix_ns < from_ms * _NS_PER_MS:
            fault = f"is before {_values.from_unix_ms(from_ms)}, where the layout's time starts"
        elif unix_ns >= until_ms * _NS_PER_MS:
            fault = f"is past {_values.from_unix_ms(until_ms)}, where the layout's time ends"
        else:
            found.append(unix_ns)
            continue
        raise InvalidError(f"times[{index}]: {time} {fault}")
    return found


def _advice(nodes: dict[int, _Node], machines: int, first_ms: int) -> str:
    # The highest first, since machine=auto takes them last.
    fitting = (n for n in reversed(range(machines)) if nodes.get(n, _UNUSED).would_do(first_ms))
    advised = ", ".join(map(str, itertools.islice(fitting, _ADVISED_MAX)))
    if advised:
        return f"these machine IDs would do: {advised}"
    return "no machine ID of this datacenter would do: try another datacenter"


def _claim(options: bytes, layout: object, first_id: int, last_id: int) -> None:
    first_ms, datacenter, machine, _ = _native.decode(layout, first_id)
    last_ms = _native.decode(layout, last_id)[0]
    rows = _native.registry_nodes(options)
    nodes = {row[1]: _Node(*row[2:]) for row in rows if row[0] == datacenter}
    own = nodes.get(machine, _UNUSED)
    # Before the claim, so that a warning which is turned into an error uses up nothing.
    if own.may_have_foreign_ids():
        warnings.warn(
            f"machine {machine} is reserved with the label {own.label!r}. If another generator "
            "has used it, these IDs may repeat that generator's",
            RuntimeWarning,
            stacklevel=3,
        )
    try:
        _native.registry_backfill(options, datacenter, machine, first_ms, last_ms)
    except BusyError as error:
        advice = _advice(nodes, _native.machine_count(layout), first_ms)
        raise BusyError(f"{error}; {advice}") from None


def backfill(
    times: Iterable[datetime | int], *, machine: int, datacenter: int = 0, **options: Option
) -> list[int]:
    """An ID for each time, in the same order. A time is an aware datetime or Unix nanoseconds.

    The IDs rise with time, and equal times rise in the order given. They collide neither with live
    IDs nor with another back-fill's, so give the registry and the layout of your live generators.
    The machine ID must be free or reserved, and unused since the earliest time.
    """
    node: dict[str, Option] = {"datacenter": datacenter, "machine": machine}
    options.update(node)
    _check_options(options)
    text = _values.option_string(options)
    layout = _native.open_layout(text)
    from_ms, until_ms = _native.registry_span(text)
    ids = _read_times(times, from_ms, until_ms)
    if not ids:
        return ids

    replay = _native.Generator(
        _values.option_string({"clock": "manual", **node, **_values.layout_options(options)})
    )
    for index in sorted(range(len(ids)), key=ids.__getitem__):
        replay._set_time_ns(ids[index])
        ids[index] = replay.next()
    last_id = max(ids)
    if _native.decode(layout, last_id)[0] >= until_ms:
        end = _values.from_unix_ms(until_ms)
        raise ExhaustedError(f"so many rows spill past {end}, where the layout's time ends")
    _claim(text, layout, min(ids), last_id)
    return ids
