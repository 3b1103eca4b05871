//! Turns a Rust type's description into schema bytes, at compile time, or a tool's at run time.

use super::{ARRAY, ENUM, LIST, MAX_NESTING, MAX_SAMPLE, MAX_SCHEMA, STRUCT, Scalar, TEXT};

/// A type as the derives describe it. Only its schema bytes reach the binary.
#[derive(Clone, Copy)]
pub enum TypeTree {
    /// A number or a bool.
    Scalar(Scalar),
    /// Text with a capacity in bytes.
    Text(usize),
    /// An array with a length.
    Array(usize, &'static TypeTree),
    /// A vector with a capacity.
    List(usize, &'static TypeTree),
    /// Fields in the order of the sample's bytes.
    Struct(&'static [FieldTree]),
    /// An integer type, and the names of its values.
    Enum(Scalar, &'static [(&'static str, i64)]),
}

/// A field as the derives describe it.
#[derive(Clone, Copy)]
pub struct FieldTree {
    /// Its name.
    pub name: &'static str,
    /// Its unit, or nothing.
    pub unit: &'static str,
    /// Its place in the declaration.
    pub position: u8,
    /// [`Scalar::Time`] if its `u64`s are times of the local clock, or [`Scalar::Char`] if its `u8`s are text.
    pub mark: Option<Scalar>,
    /// Its type.
    pub tree: &'static TypeTree,
}

/// Writes a schema piece by piece. It counts all bytes, and keeps those that fit.
pub struct SchemaWriter<'a> {
    bytes: &'a mut [u8],
    len: usize,
}

impl<'a> SchemaWriter<'a> {
    /// Writes to the start of `bytes`. Check the result with [`Schema::parse`](super::Schema::parse).
    pub const fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, len: 0 }
    }

    /// How many bytes the schema has so far.
    pub const fn written(&self) -> usize {
        self.len
    }

    /// A whole type without parts.
    pub const fn scalar(&mut self, scalar: Scalar) {
        self.byte(scalar as u8);
    }

    /// An array, of at least one item. Its items' type follows.
    pub const fn begin_array(&mut self, length: usize) {
        self.head(ARRAY, length);
    }

    /// Text of 1 to 65535 bytes.
    pub const fn bounded_text(&mut self, capacity: usize) {
        self.head(TEXT, capacity);
    }

    /// A vector of 1 to 65535 items. Its items' type follows.
    pub const fn begin_list(&mut self, capacity: usize) {
        self.head(LIST, capacity);
    }

    /// An enum of an integer type, with at least one variant. Its variants follow.
    pub const fn begin_enum(&mut self, scalar: Scalar, variants: usize) {
        self.head(ENUM, variants);
        self.scalar(scalar);
    }

    /// One of an enum's variants.
    pub const fn variant(&mut self, name: &str, value: i64) {
        self.text(name);
        self.varint((value << 1 ^ value >> 63) as u64);
    }

    /// A struct, of at least one field. Its fields follow: `timestamp`, and then the others in order of name.
    pub const fn begin_struct(&mut self, fields: usize) {
        self.head(STRUCT, fields);
    }

    /// A field with its place in the declaration. Its type follows.
    pub const fn begin_field(&mut self, name: &str, unit: &str, position: u8) {
        self.text(name);
        self.text(unit);
        self.byte(position);
    }

    const fn byte(&mut self, byte: u8) {
        if self.len < self.bytes.len() {
            self.bytes[self.len] = byte;
        }
        self.len += 1;
    }

    const fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.byte(value as u8 | 0x80);
            value >>= 7;
        }
        self.byte(value as u8);
    }

    const fn text(&mut self, text: &str) {
        self.varint(text.len() as u64);
        let mut at = 0;
        while at < text.len() {
            self.byte(text.as_bytes()[at]);
            at += 1;
        }
    }

    const fn head(&mut self, code: u8, count: usize) {
        self.byte(code);
        self.varint(count as u64);
    }

    const fn checked_head(&mut self, code: u8, count: usize) {
        assert!(count > 0, "a message cannot hold an array, text, vector, struct or enum of length 0");
        assert!(code == ARRAY || count <= u16::MAX as usize, "text and vectors in a message hold at most 65535 items");
        self.head(code, count);
    }

    const fn tree(&mut self, tree: &TypeTree, mark: Option<Scalar>, depth: usize) {
        assert!(depth <= MAX_NESTING, "structs, arrays and vectors in a message nest at most 8 deep");
        let mut at = 0;
        match *tree {
            TypeTree::Array(length, item) | TypeTree::List(length, item) => {
                self.checked_head(if matches!(tree, TypeTree::Array(..)) { ARRAY } else { LIST }, length);
                self.tree(item, mark, depth + 1);
            }
            TypeTree::Scalar(Scalar::U64) if matches!(mark, Some(Scalar::Time)) => self.scalar(Scalar::Time),
            TypeTree::Scalar(Scalar::U8) if matches!(mark, Some(Scalar::Char)) => self.scalar(Scalar::Char),
            _ if matches!(mark, Some(Scalar::Time)) => {
                panic!("a time field must be a u64 of microseconds, or an array of them")
            }
            _ if mark.is_some() => panic!("a text field must be a u8, or an array of them"),
            TypeTree::Scalar(scalar) => self.scalar(scalar),
            TypeTree::Text(capacity) => self.checked_head(TEXT, capacity),
            TypeTree::Struct(fields) => {
                self.checked_head(STRUCT, fields.len());
                while at < fields.len() {
                    self.begin_field(fields[at].name, fields[at].unit, fields[at].position);
                    self.tree(fields[at].tree, fields[at].mark, depth + 1);
                    at += 1;
                }
            }
            TypeTree::Enum(scalar, variants) => {
                self.checked_head(ENUM, variants.len());
                self.byte(scalar as u8);
                while at < variants.len() {
                    self.variant(variants[at].0, variants[at].1);
                    at += 1;
                }
            }
        }
    }
}

impl TypeTree {
    /// The length of the schema of a message of `size` bytes. Past a limit, it fails the build.
    pub const fn schema_len(&self, size: usize) -> usize {
        let mut output = SchemaWriter::new(&mut []);
        output.tree(self, None, 0);
        assert!(size <= MAX_SAMPLE, "a message holds at most 256 KiB (MAX_SAMPLE)");
        assert!(output.len <= MAX_SCHEMA, "a message's names and units take at most 16 KiB (MAX_SCHEMA)");
        output.len
    }

    /// The schema, where `N` is [`TypeTree::schema_len`].
    pub const fn schema<const N: usize>(&self) -> [u8; N] {
        let mut bytes = [0; N];
        SchemaWriter::new(&mut bytes).tree(self, None, 0);
        bytes
    }
}
