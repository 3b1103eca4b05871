//! Turns a Rust type's description into schema bytes, at compile time.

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
    /// Whether its `u64`s are times of the local clock.
    pub is_time: bool,
    /// Its type.
    pub tree: &'static TypeTree,
}

/// Counts bytes, and keeps those that fit.
struct Output<const N: usize> {
    bytes: [u8; N],
    len: usize,
}

impl<const N: usize> Output<N> {
    const fn byte(&mut self, byte: u8) {
        if self.len < N {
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
        assert!(count > 0, "a message cannot hold an array, text, vector, struct or enum of length 0");
        assert!(code == ARRAY || count <= u16::MAX as usize, "text and vectors in a message hold at most 65535 items");
        self.byte(code);
        self.varint(count as u64);
    }

    const fn tree(&mut self, tree: &TypeTree, is_time: bool, depth: usize) {
        assert!(depth <= MAX_NESTING, "structs, arrays and vectors in a message nest at most 8 deep");
        let mut at = 0;
        match *tree {
            TypeTree::Array(length, item) | TypeTree::List(length, item) => {
                self.head(if matches!(tree, TypeTree::Array(..)) { ARRAY } else { LIST }, length);
                self.tree(item, is_time, depth + 1);
            }
            TypeTree::Scalar(Scalar::U64) if is_time => self.byte(Scalar::Time as u8),
            _ if is_time => panic!("a time field must be a u64 of microseconds, or an array of them"),
            TypeTree::Scalar(scalar) => self.byte(scalar as u8),
            TypeTree::Text(capacity) => self.head(TEXT, capacity),
            TypeTree::Struct(fields) => {
                self.head(STRUCT, fields.len());
                while at < fields.len() {
                    self.text(fields[at].name);
                    self.text(fields[at].unit);
                    self.byte(fields[at].position);
                    self.tree(fields[at].tree, fields[at].is_time, depth + 1);
                    at += 1;
                }
            }
            TypeTree::Enum(scalar, variants) => {
                self.head(ENUM, variants.len());
                self.byte(scalar as u8);
                while at < variants.len() {
                    let (name, value) = variants[at];
                    self.text(name);
                    self.varint((value << 1 ^ value >> 63) as u64);
                    at += 1;
                }
            }
        }
    }
}

impl TypeTree {
    /// The length of the schema of a message of `size` bytes. Past a limit, it fails the build.
    pub const fn schema_len(&self, size: usize) -> usize {
        let mut output = Output { bytes: [], len: 0 };
        output.tree(self, false, 0);
        assert!(size <= MAX_SAMPLE, "a message holds at most 256 KiB (MAX_SAMPLE)");
        assert!(output.len <= MAX_SCHEMA, "a message's names and units take at most 16 KiB (MAX_SCHEMA)");
        output.len
    }

    /// The schema, where `N` is [`TypeTree::schema_len`].
    pub const fn schema<const N: usize>(&self) -> [u8; N] {
        let mut output = Output { bytes: [0; N], len: 0 };
        output.tree(self, false, 0);
        output.bytes
    }
}
