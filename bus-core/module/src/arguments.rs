//! The words after `start` or a command.

use crate::Failure;
use core::fmt::Display;
use core::str::FromStr;

/// The most words that a module is given.
pub const MAX_WORDS: usize = 32;

/// Words that a module takes out one by one: its flags and options first, and then those that go by position.
#[derive(Debug)]
pub struct Arguments<'a>(heapless::Vec<Option<&'a str>, MAX_WORDS>);

impl<'a> Arguments<'a> {
    /// These words, as a module's own tests may want them.
    pub fn new(words: impl IntoIterator<Item = &'a str>) -> Result<Self, Failure> {
        let mut all = heapless::Vec::new();
        let fit = words.into_iter().all(|word| all.push(Some(word)).is_ok());
        fit.then_some(Self(all)).ok_or_else(|| Failure::new("a command has at most 32 arguments (MAX_WORDS)"))
    }

    /// Takes a flag such as `--fast`, and says whether it was there.
    pub fn flag(&mut self, name: &str) -> bool {
        self.0.iter_mut().filter_map(|word| word.take_if(|word| *word == name)).count() > 0
    }

    /// Takes an option, written as `--rate 10` or `--rate=10`.
    pub fn option<T: FromStr<Err: Display>>(&mut self, name: &str) -> Result<Option<T>, Failure> {
        self.text_option(name)?.map(|text| parse(name, text)).transpose()
    }

    /// [`Arguments::option`] as it was typed.
    pub fn text_option(&mut self, name: &str) -> Result<Option<&'a str>, Failure> {
        let (mut words, mut found) = (self.0.iter_mut(), None);
        while let Some(word) = words.next() {
            let value = match word.and_then(|word| word.strip_prefix(name)) {
                Some("") => words.next().and_then(|next| next.take_if(|next| !next.starts_with("--"))),
                Some(rest) if rest.starts_with('=') => rest.get(1..),
                _ => continue,
            };
            *word = None;
            let value = value.ok_or_else(|| Failure::new(format_args!("{name} needs a value")))?;
            if found.replace(value).is_some() {
                return Err(Failure::new(format_args!("{name} is given twice")));
            }
        }
        Ok(found)
    }

    /// Takes the next word, which must be there. An error calls it `name`.
    pub fn word<T: FromStr<Err: Display>>(&mut self, name: &str) -> Result<T, Failure> {
        parse(name, self.text().ok_or_else(|| Failure::new(format_args!("{name} is missing: see `help`")))?)
    }

    /// Takes the next word as it was typed, if there is one.
    pub fn text(&mut self) -> Option<&'a str> {
        self.0.iter_mut().find_map(Option::take)
    }

    /// Fails if a word has not been taken.
    pub fn finish(&self) -> Result<(), Failure> {
        let left = self.0.iter().flatten().next();
        left.map_or(Ok(()), |word| Err(Failure::new(format_args!("it does not take `{word}`: see `help`"))))
    }
}

fn parse<T: FromStr<Err: Display>>(name: &str, text: &str) -> Result<T, Failure> {
    text.parse().map_err(|cause| Failure::new(format_args!("{name} cannot be `{text}`: {cause}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(line: &str) -> Arguments<'_> {
        Arguments::new(line.split(' ')).unwrap()
    }

    #[test]
    fn words_are_taken_in_any_order() {
        let mut arguments = of("left --rate=10 --fast --rates --offset -3 7");
        assert_eq!(arguments.option("--offset"), Ok(Some(-3)));
        assert_eq!(arguments.option("--rate"), Ok(Some(10)));
        assert_eq!(arguments.option::<u8>("--absent"), Ok(None));
        assert!(arguments.flag("--fast") && arguments.flag("--rates") && !arguments.flag("--fast"));
        assert_eq!(arguments.finish(), Err(Failure::new("it does not take `left`: see `help`")));
        assert_eq!((arguments.text(), arguments.word("COUNT")), (Some("left"), Ok(7)));
        assert_eq!(arguments.finish(), Ok(()));
    }

    #[test]
    fn each_mistake_is_named() {
        for (line, message) in [
            ("--rate", "--rate needs a value"),
            ("--rate --fast", "--rate needs a value"),
            ("--rate 1 --rate=2", "--rate is given twice"),
            ("--rate 300", "--rate cannot be `300`: number too large to fit in target type"),
        ] {
            assert_eq!(of(line).option::<u8>("--rate"), Err(Failure::new(message)));
        }
        assert!(Arguments::new(["a"; MAX_WORDS]).is_ok() && Arguments::new(["a"; MAX_WORDS + 1]).is_err());
    }
}
