//! A type as a flat list of named values.

use super::quote;
use orbus_core::schema::values::{Cell, for_each_cell};
use orbus_core::schema::{Kind, Scalar, Schema, Type};
use std::collections::HashMap;

/// The bytes of a text's or a vector's length.
pub const LENGTH: usize = size_of::<u16>();

#[derive(Clone)]
pub enum Content {
    /// With the names of its values, if it is an enum.
    Number(Scalar, Vec<(String, i64)>),
    /// C text in this many bytes.
    Chars(usize),
    /// A length, and this many bytes of room.
    Text(usize),
}

#[derive(Clone)]
pub struct Column {
    /// As pyulog has it: `esc[0].rpm`.
    pub path: String,
    /// As NuttX has it: `esc0.rpm`.
    pub label: String,
    pub unit: String,
    pub offset: usize,
    pub content: Content,
    /// For each vector that it is in, where that one's length is and how long it must be to hold this.
    pub vectors: Vec<(usize, u16)>,
}

pub fn length_at(sample: &[u8], offset: usize) -> u16 {
    u16::from_le_bytes([sample[offset], sample[offset + 1]])
}

/// A name as an identifier, so that `esc[0].rpm` and `esc0_rpm` are alike.
pub fn flat_name(name: &str) -> String {
    name.replace(['[', ']'], "").replace(['.', ' ', '-'], "_")
}

/// The columns in the order of their declaration.
pub fn columns(schema: Schema) -> Vec<Column> {
    let mut columns = Vec::new();
    for_each_cell(schema, |cell, ty| columns.push(column(cell, ty)));
    let mut uses = HashMap::<_, usize>::new();
    columns.iter().for_each(|column| *uses.entry(key(&column.path)).or_default() += 1);
    // `a1[0]` and `a[10]` keep their brackets.
    for column in columns.iter_mut().filter(|column| uses[&key(&column.path)] > 1) {
        column.label.clone_from(&column.path);
    }
    columns
}

fn column(Cell { path, unit, offset, vectors }: Cell, ty: Type) -> Column {
    let content = match ty.kind() {
        Kind::Enum(scalar, names) => Content::Number(scalar, names.map(|(name, value)| (name.into(), value)).collect()),
        Kind::Scalar(scalar) if scalar != Scalar::Char => Content::Number(scalar, Vec::new()),
        Kind::Text(capacity) | Kind::List(capacity, _) => Content::Text(capacity),
        _ => Content::Chars(ty.size()),
    };
    Column { label: path.replace(['[', ']'], ""), path, unit, offset, content, vectors }
}

fn key(name: &str) -> String {
    flat_name(name).to_ascii_lowercase()
}

/// The field that one of NuttX's format strings means by a label that is not the field's name.
fn nuttx_field(label: &str) -> Option<String> {
    let stem = label.trim_end_matches(|letter: char| letter.is_ascii_digit());
    Some(match (stem, &label[stem.len()..]) {
        ("firmware_version", "") => "firmware_ver".into(),
        ("status", "") => "stat".into(),
        ("eng", index) => format!("voltage[{index}]"),
        ("svid" | "elevation" | "azimuth" | "snr", index) => format!("info[{index}].{stem}"),
        _ => return None,
    })
}

/// The first few names.
pub fn listed(mut names: impl Iterator<Item = impl ToString>) -> String {
    let shown: Vec<_> = names.by_ref().take(12).map(|name| name.to_string()).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Finds columns by the names that files and users give them.
pub struct Finder {
    columns: Vec<Column>,
    by_path: HashMap<String, usize>,
    /// `None` where two columns are alike.
    by_key: HashMap<String, Option<usize>>,
    is_taken: Vec<bool>,
}

impl Finder {
    pub fn new(schema: Schema) -> Self {
        let (columns, mut by_key) = (columns(schema), HashMap::new());
        for (index, column) in columns.iter().enumerate() {
            by_key.entry(key(&column.path)).and_modify(|found| *found = None).or_insert(Some(index));
        }
        let by_path = columns.iter().map(|column| column.path.clone()).zip(0..).collect();
        Self { is_taken: vec![false; columns.len()], columns, by_path, by_key }
    }

    fn find(&self, name: &str) -> Option<usize> {
        let exact = |path: &str| self.by_path.get(path).copied();
        exact(name).or_else(|| *self.by_key.get(&key(name))?).or_else(|| exact(&nuttx_field(name)?))
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    pub fn unknown(&self, name: &str) -> String {
        format!(
            "the type has no field {}, only {}",
            quote(name),
            listed(self.columns.iter().map(|column| &column.label))
        )
    }

    /// Each column can be taken once.
    pub fn take(&mut self, name: &str) -> Result<Column, String> {
        let index = self.find(name).ok_or_else(|| self.unknown(name))?;
        match std::mem::replace(&mut self.is_taken[index], true) {
            true => Err(format!("{} is given twice", quote(name))),
            false => Ok(self.columns[index].clone()),
        }
    }

    /// The columns that every sample has, and that have not been taken.
    pub fn left(&self) -> impl Iterator<Item = &Column> {
        let columns = self.columns.iter().zip(&self.is_taken);
        columns.filter(|(column, is_taken)| !**is_taken && column.vectors.is_empty()).map(|(column, _)| column)
    }
}
