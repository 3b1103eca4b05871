//! Why a log, or one topic in it, cannot be read.

use std::io;

use crate::formats::{MAX_FORMAT_TEXT, MAX_NESTING};

/// Why a log cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The underlying reader or writer failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file ends before its header does.
    #[error("not a ULog file: it has {0} bytes, and the header alone takes 16")]
    TooShort(usize),
    /// The file is of another kind.
    #[error("not a ULog file: it does not begin with \"ULog\" and the bytes 01 12 35")]
    NotUlog,
    /// The file is an archive, made by the named program.
    #[error("this is a {0} archive: unpack it first")]
    Compressed(&'static str),
    /// The log says that it cannot be read without a feature that this reader lacks.
    #[error("the log needs a newer ULog reader: it sets the incompatible flags {0:#x}")]
    IncompatibleFlags(u64),
    /// The log's definitions are far larger than any real log's.
    #[error("the log defines more than {MAX_FORMAT_TEXT} bytes of formats")]
    TooManyFormats,
    /// A topic that was asked for has an unusable definition.
    #[error(transparent)]
    Format(#[from] FormatError),
    /// The log holds no whole sample of a topic that was asked for.
    #[error("the log has no samples of {topic}{}", damage_note(*.skipped_bytes))]
    NoSamples {
        /// The topic's name.
        topic: &'static str,
        /// How much of the file was damaged or cut short.
        skipped_bytes: u64,
    },
    /// A topic lacks a field that was asked for, or gives it another type.
    #[error("the log's {topic} has no field `{field}`")]
    MissingField {
        /// The topic's name.
        topic: &'static str,
        /// The field that was expected, with its type.
        field: String,
    },
}

fn damage_note(skipped_bytes: u64) -> String {
    match skipped_bytes {
        0 => String::new(),
        _ => format!(" ({skipped_bytes} bytes of it are damaged or cut short)"),
    }
}

/// Why one type has no layout. Topics of other types can still be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// The named type is used but has no format.
    #[error("the log uses the type {0} without defining it")]
    Undefined(String),
    /// A field's declaration cannot be parsed.
    #[error("the format of {format} has `{field}` where `type name` or `type[N] name` belongs")]
    BadField {
        /// The type that holds the field.
        format: String,
        /// The declaration as the log has it.
        field: String,
    },
    /// The named type is nested too deeply, perhaps in itself.
    #[error("the type {0} contains itself, or is nested more than {MAX_NESTING} deep")]
    TooDeep(String),
    /// A sample of the named type would not fit in a ULog message.
    #[error("the type {0} is larger than a ULog message can be")]
    TooLarge(String),
}
