//! Snowflake IDs that never repeat, minted inside your process.
//!
//! ```
//! let ids = sleet::Generator::open("machine=9 registry=none")?;
//! let order = ids.next_id()?;
//! assert_eq!(ids.layout().decode(order)?.machine, 9);
//! # Ok::<(), sleet::Error>(())
//! ```

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod error;
mod ffi;
mod generator;
mod ids;
mod line;
mod statistics;

pub use error::{Error, ErrorKind};
pub use generator::{Generator, Stream};
pub use ids::{format, format_into, parse, shard, Form, Layout, Parts, TEXT_SIZE};
pub use statistics::Statistics;
