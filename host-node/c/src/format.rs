//! uORB's format strings, such as `timestamp:%lu,x:%hf`, and the structs that they describe.

use orbus_host::schema::Scalar;
use orbus_msg::{Field, Struct, Type, c};
use std::collections::HashSet;

/// One `%` and the text before it.
pub struct Conversion<'a> {
    pub text: &'a str,
    /// Its flags, width and precision.
    pub style: &'a str,
    pub letter: char,
    pub scalar: Scalar,
    /// The bytes of a `%16s`.
    pub length: Option<usize>,
}

pub struct Format<'a> {
    pub conversions: Vec<Conversion<'a>>,
    /// What follows them. It has a conversion only if that is not understood.
    pub tail: &'a str,
}

fn scalar(modifier: &str, letter: char) -> Option<Scalar> {
    use Scalar::*;
    match (modifier, letter) {
        ("hh", 'b') => Some(Bool),
        ("", 'c' | 's') => Some(Char),
        ("h", 'f' | 'e' | 'g' | 'E' | 'G') => Some(F32),
        ("" | "l", 'f' | 'e' | 'g' | 'E' | 'G') => Some(F64),
        (_, 'o') => scalar(modifier, 'u'),
        ("j", _) => scalar("ll", letter),
        ("z" | "t", _) => c::integer("l", letter, size_of::<usize>()),
        _ => c::integer(modifier, letter, size_of::<libc::c_long>()),
    }
}

fn split_leading<'a>(text: &'a str, letters: &str) -> (&'a str, &'a str) {
    text.split_at(text.len() - text.trim_start_matches(|letter| letters.contains(letter)).len())
}

fn first_percent(text: &str) -> Option<usize> {
    let mut percents = text.match_indices('%').map(|(at, _)| at).peekable();
    loop {
        let at = percents.next()?;
        if percents.next_if_eq(&(at + 1)).is_none() {
            return Some(at);
        }
    }
}

impl<'a> Conversion<'a> {
    /// The first one, and what follows it.
    fn first_in(format: &'a str) -> Option<(Self, &'a str)> {
        let (text, rest) = format.split_at(first_percent(format)?);
        let (style, rest) = split_leading(&rest[1..], "-+ #.0123456789");
        let (modifier, rest) = split_leading(rest, "hljzt");
        let letter = rest.chars().next()?;
        let scalar = scalar(modifier, letter)?;
        let length = match letter {
            's' => Some(style.rsplit(['.', '-']).next()?.parse::<u16>().ok().filter(|length| *length > 0)?.into()),
            _ => None,
        };
        Some((Self { text, style, letter, scalar, length }, &rest[1..]))
    }

    /// The word before it, as in `x:`, `x = ` or `esc[0].rpm:0x`.
    pub fn path(&self) -> &'a str {
        let label = self.text.rsplit_once([':', '=']).map_or("", |(label, _)| label.trim_end());
        label.rsplit(|letter: char| !letter.is_ascii_alphanumeric() && !"_.[]".contains(letter)).next().unwrap_or("")
    }

    fn field(&self, name: &str) -> Field {
        let scalar = if name == "timestamp" && self.scalar == Scalar::I64 { Scalar::U64 } else { self.scalar };
        Field::new(name, Type::Scalar(scalar), self.length)
    }
}

/// Conversions, each with what is left of its path.
type Paths<'a> = [(&'a str, &'a Conversion<'a>)];

fn after<'a>(prefix: &str, paths: &Paths<'a>) -> Option<Vec<(&'a str, &'a Conversion<'a>)>> {
    paths.iter().map(|(path, conversion)| Some((path.strip_prefix(prefix)?, *conversion))).collect()
}

fn field(name: &str, paths: &Paths) -> Option<Field> {
    if let [("", conversion)] = paths {
        return Some(conversion.field(name));
    }
    if let Some(members) = after(".", paths) {
        return Some(Field::new(name, Type::Struct(nested(&members)?.into()), None));
    }
    let items = paths.chunk_by(|(one, _), (other, _)| one.split(']').next() == other.split(']').next());
    let items = items.enumerate().map(|(index, item)| field(name, &after(&format!("[{index}]"), item)?));
    let items: Vec<_> = items.collect::<Option<_>>()?;
    let first = items.first().filter(|first| first.length.is_none() && items.iter().all(|item| item == *first))?;
    Some(Field { length: Some(items.len()), ..first.clone() })
}

fn nested(paths: &Paths) -> Option<Struct> {
    fn name(path: &str) -> &str {
        path.split(['.', '[']).next().unwrap_or(path)
    }
    let groups = paths.chunk_by(|(one, _), (other, _)| name(one) == name(other));
    let fields = groups.map(|group| field(name(group[0].0), &after(name(group[0].0), group)?));
    Some(Struct { fields: fields.collect::<Option<_>>()?, ..Struct::default() })
}

/// Adds the field that every message has, unless it is there.
pub fn with_timestamp(mut layout: Struct) -> Struct {
    if !layout.fields.iter().any(|field| field.name == "timestamp") {
        layout.fields.push(Field::new("timestamp", Type::Scalar(Scalar::U64), None));
    }
    layout
}

impl<'a> Format<'a> {
    pub fn parse(mut tail: &'a str) -> Self {
        let mut conversions = Vec::new();
        while let Some((conversion, rest)) = Conversion::first_in(tail) {
            conversions.push(conversion);
            tail = rest;
        }
        Self { conversions, tail }
    }

    pub fn is_understood(&self) -> bool {
        first_percent(self.tail).is_none()
    }

    /// Its fields in the order of the conversions. `v[0]` and `v[1]` make an array, and `p.x` and `p.y` a struct.
    pub fn layout(&self) -> Struct {
        let paths: Vec<_> = self.conversions.iter().map(|conversion| (conversion.path(), conversion)).collect();
        nested(&paths).filter(|layout| with_timestamp(layout.clone()).schema().is_ok()).unwrap_or_else(|| self.flat())
    }

    /// uORB only prints a format, so its names may be missing or repeated. Those get their place as a number.
    fn flat(&self) -> Struct {
        let mut taken = HashSet::new();
        let fields = self.conversions.iter().enumerate().map(|(index, conversion)| {
            let mut name = conversion.path().replace(['.', '['], "_").replace(']', "");
            if !name.starts_with(|first: char| !first.is_ascii_digit()) {
                name = format!("field_{index}");
            }
            let is_no_time = conversion.field("timestamp").ty != Type::Scalar(Scalar::Time);
            while (name == "timestamp" && is_no_time) || !taken.insert(name.clone()) {
                name = format!("{name}_{index}");
            }
            conversion.field(&name)
        });
        Struct { fields: fields.collect(), ..Struct::default() }
    }
}
