//! Why a module could not do something, in words for its operator.

use core::fmt::{self, Display, Formatter, Write};
use heapless::string::{String, StringView};

const ELLIPSIS: &str = "…";

/// A message of up to 200 bytes. `?` makes one of any error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Failure(String<200>);

impl Failure {
    /// A failure with this text, such as `format_args!("no {thing}")`. A longer one ends in `…`.
    pub fn new(text: impl Display) -> Self {
        Self::of(&text)
    }

    #[inline(never)]
    fn of(text: &dyn Display) -> Self {
        let mut kept = String::new();
        let _ = write!(Cut(&mut kept, ELLIPSIS), "{text}");
        Self(kept)
    }

    /// The failure for a command that a module does not have.
    pub fn unknown_command(command: &str) -> Self {
        Self::new(format_args!("it has no command `{command}`: see `help`"))
    }
}

impl<E: core::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Fills a text, and ends it with a mark if that leaves something out.
pub(crate) struct Cut<'a>(pub &'a mut StringView, pub &'static str);

impl Write for Cut<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let Self(kept, mark) = self;
        if kept.push_str(text).is_ok() {
            return Ok(());
        }
        let _ = text.chars().try_for_each(|letter| kept.push(letter));
        while kept.push_str(mark).is_err() && kept.pop().is_some() {}
        Err(fmt::Error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_cut_between_letters_and_marked() {
        let Failure(text) = Failure::new(format_args!("a{:é<300}", ""));
        assert_eq!((text.len(), text.chars().count()), (200, 100));
        assert!(text.starts_with("aéé") && text.ends_with("é…"));
    }
}
