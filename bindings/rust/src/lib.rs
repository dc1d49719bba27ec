//! Snowflake IDs that never repeat, minted inside your process. This crate links libsleet.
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
mod statistics;

pub use error::{Error, ErrorKind};
pub use generator::{Generator, Stream};
pub use ids::{format, parse, shard, Form, Layout, Parts};
pub use statistics::Statistics;
