//! Samples as text: NuttX's recordings and sample lines, and tables with a header row. `docs/csv.md` has the formats.
//!
//! A file holds one topic. [`Header::read`] tells what the file knows of it, and [`Header::samples`] reads it as a type
//! that the caller has chosen.

mod cell;
mod columns;
mod header;
mod pairs;
mod print;
mod row;
mod table;

pub use header::{Fit, Header};
pub use pairs::parse_sample;
pub use print::{Printer, Writer};

/// The most bytes in a row, and before the end of the header.
pub const MAX_ROW: u64 = 8 << 20;

const TOO_LONG: &str = "a row is over 8 MiB (MAX_ROW); is a quote left open?";

fn fault(line: u64, cause: impl std::fmt::Display) -> crate::Error {
    crate::Error::content(format!("line {line}: {cause}"))
}

/// Text from a file, fit for a message.
fn quote(text: &str) -> String {
    let shown: String = text.chars().take(60).collect();
    format!("`{}{}`", shown.escape_debug(), if shown.len() < text.len() { "…" } else { "" })
}
