"""sleet from Python, through ctypes. The argument is the generator's options.

    python3 mint.py "datacenter=3 machine=9"
"""

from __future__ import annotations

import ctypes
import sys


class _Error(ctypes.Structure):
    _fields_ = [("code", ctypes.c_int), ("message", ctypes.c_char * 256)]


# Without these, ctypes would cut pointers and IDs down to 32 bits.
_library = ctypes.CDLL("libsleet.so.0")
_library.sleet_open.argtypes = [ctypes.c_char_p, ctypes.POINTER(_Error)]
_library.sleet_open.restype = ctypes.c_void_p
_library.sleet_close.argtypes = [ctypes.c_void_p]
_library.sleet_close.restype = None
_library.sleet_next.argtypes = [ctypes.c_void_p]
_library.sleet_next.restype = ctypes.c_int64
_library.sleet_next_batch.argtypes = [
    ctypes.c_void_p,
    ctypes.POINTER(ctypes.c_int64),
    ctypes.c_size_t,
]
_library.sleet_next_batch.restype = ctypes.c_int64
_library.sleet_strerror.argtypes = [ctypes.c_int]
_library.sleet_strerror.restype = ctypes.c_char_p


class SleetError(Exception):
    """`code` is one of the negative SLEET_E codes."""

    def __init__(self, code: int, message: bytes) -> None:
        super().__init__(message.decode(errors="replace"))
        self.code = code


def _checked(result: int) -> int:
    if result < 0:
        raise SleetError(result, _library.sleet_strerror(result))
    return result


class Generator:
    """Threads may share one, but must be done with it before it is closed."""

    def __init__(self, options: str) -> None:
        error = _Error()
        self._handle: int | None = _library.sleet_open(options.encode(), ctypes.byref(error))
        if self._handle is None:
            raise SleetError(error.code, error.message)

    def next(self) -> int:
        return _checked(_library.sleet_next(self._handle))

    def batch(self, count: int) -> list[int]:
        """Up to `count` IDs, for the price of one foreign call."""
        ids = (ctypes.c_int64 * count)()
        return ids[: _checked(_library.sleet_next_batch(self._handle, ids, count))]

    def close(self) -> None:
        handle, self._handle = self._handle, None
        _library.sleet_close(handle)

    def __enter__(self) -> Generator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def main() -> None:
    try:
        with Generator(sys.argv[1] if len(sys.argv) > 1 else "datacenter=3 machine=9") as ids:
            print(ids.next(), *ids.batch(4), sep="\n")
    except SleetError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
