//! Tables for people and JSON for scripts.

use serde::Serialize;
use std::io::{self, Write};

/// Writes one line of JSON that is also safe on a terminal.
pub fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let line = serde_json::to_string(value)?;
    // JSON lets DEL and the 8-bit controls stand in strings, and terminals obey some of them.
    for piece in line.split_inclusive(char::is_control) {
        match piece.char_indices().next_back().filter(|(_, last)| last.is_control()) {
            Some((at, control)) => write!(out, "{}\\u{:04x}", &piece[..at], u32::from(control))?,
            None => out.write_all(piece.as_bytes())?,
        }
    }
    writeln!(out)
}

/// Writes rows in aligned columns.
pub fn table<const N: usize>(out: &mut impl Write, head: [&str; N], rows: Vec<[String; N]>) -> io::Result<()> {
    let rows: Vec<_> = std::iter::once(head.map(String::from)).chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    rows.iter().try_for_each(|row| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())
    })
}

/// Tells the user something that is no part of a command's result.
pub fn note(text: impl std::fmt::Display) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}
