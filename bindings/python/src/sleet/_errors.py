"""An exception for each SLEET_E code."""


class Error(Exception):
    """Carries the library's message. `code` is the negative SLEET_E code."""

    code: int


class InvalidError(Error, ValueError):
    """A wrong option or argument, or a closed generator."""

    code = -1


class WouldWaitError(Error):
    """The tick is full, and `timeout` ends before the next one."""

    code = -2


class BusyError(Error):
    """The machine ID is held, or none is free."""

    code = -3


class ClockError(Error):
    """The clock is behind, stands still or stepped past `max_skew`; or a time given is ahead."""

    code = -4


class LeaseError(Error):
    """The registry cannot be written, or the machine ID was lost. Minting resumes by itself."""

    code = -5


class ForkedError(Error):
    """The generator belongs to the parent process, and is not shared."""

    code = -6


class ExhaustedError(Error):
    """The layout's time bits are used up, or its cut-over has passed."""

    code = -7


class RegistryError(Error):
    """The registry or the system failed."""

    code = -8


_CLASSES = {each.code: each for each in Error.__subclasses__()}


def class_of(code: int) -> type[Error]:
    return _CLASSES.get(code, Error)
