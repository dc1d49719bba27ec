use std::fmt;

use crate::ffi;

/// A failure, with libsleet's code and message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    code: i32,
    message: String,
}

/// The codes of `sleet.h`, which says how to recover from each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A wrong option or argument.
    Invalid,
    /// No ID became available within the option `timeout`.
    Again,
    /// The machine ID is held or reserved, or none is free.
    Busy,
    /// The clock is behind, stands still or has stepped too far.
    Clock,
    /// The registry cannot be written, or the machine ID was lost. Minting resumes by itself.
    Lease,
    /// The generator belongs to the parent process.
    Forked,
    /// The layout's time is used up.
    Exhausted,
    /// The registry or the system failed.
    Io,
    /// A code that is newer than this crate.
    Other,
}

impl ErrorKind {
    pub(crate) fn of(code: i64) -> Self {
        match code {
            -1 => Self::Invalid,
            -2 => Self::Again,
            -3 => Self::Busy,
            -4 => Self::Clock,
            -5 => Self::Lease,
            -6 => Self::Forked,
            -7 => Self::Exhausted,
            -8 => Self::Io,
            _ => Self::Other,
        }
    }
}

impl Error {
    /// The negative `SLEET_E` number.
    pub fn code(&self) -> i32 {
        self.code
    }

    /// The code, for a `match`.
    pub fn kind(&self) -> ErrorKind {
        ErrorKind::of(self.code.into())
    }

    pub(crate) fn invalid(message: String) -> Self {
        Self { code: -1, message }
    }

    pub(crate) fn reported(error: &ffi::Error) -> Self {
        Self {
            code: error.code,
            message: error.message.read(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
