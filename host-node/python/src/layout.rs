//! A type, taken out of its schema once, with the Python objects that stand for its parts.

use numpy::{PyArrayDescr, PyArrayDescrMethods};
use orbus_host::Field as _;
use orbus_host::schema::values::{declared_fields, in_use, integer, range};
use orbus_host::schema::{FieldInfo, Kind, Scalar, Schema, Type};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyTuple};
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// Text and vectors begin with their length.
pub const LENGTH: usize = u16::SIZE;

/// From this many bytes, filling a buffer twice costs more than keeping one.
pub const LARGE: usize = 4096;

pub struct Layout {
    pub form: Form,
    /// The value of a field that is left out: zeros, but for enums without such a variant.
    pub blank: Vec<u8>,
    /// Whether any bytes are a value of it.
    is_plain: bool,
    dtype: PyOnceLock<Py<PyArrayDescr>>,
    /// With its index in [`Layout::parts_of`] that schema, this lets another process make it again.
    pub schema: Arc<[u8]>,
    pub index: usize,
    /// It is never waited for, so a fork may leave it locked.
    spare: Mutex<Vec<u8>>,
}

pub enum Form {
    Scalar(Scalar),
    Enum(Enum),
    Text,
    /// C text, which ends at a zero or with its room.
    Chars,
    Array(Arc<Layout>),
    List(Arc<Layout>),
    Struct(Vec<Field>),
}

pub struct Enum {
    pub scalar: Scalar,
    pub variants: Vec<(String, i128)>,
    /// What Python sees for each variant.
    pub members: PyOnceLock<Vec<Py<PyAny>>>,
}

impl Enum {
    pub fn position(&self, number: i128) -> Option<usize> {
        self.variants.iter().position(|(_, value)| *value == number)
    }
}

pub struct Field {
    /// Interned, as attribute names and keywords are.
    pub name: Py<PyString>,
    pub unit: String,
    pub place: Range<usize>,
    pub layout: Arc<Layout>,
}

impl Layout {
    /// This runs no Python code, so it may be called with a handle locked.
    pub fn of(py: Python, schema: Schema) -> Arc<Self> {
        Self::part(py, &schema.as_bytes().into(), schema.root(), &mut Vec::new())
    }

    /// Those of all types in a schema.
    pub fn parts_of(py: Python, schema: Schema) -> Vec<Arc<Self>> {
        let mut parts = Vec::new();
        Self::part(py, &schema.as_bytes().into(), schema.root(), &mut parts);
        parts
    }

    fn part(py: Python, schema: &Arc<[u8]>, ty: Type, parts: &mut Vec<Arc<Self>>) -> Arc<Self> {
        let mut inner = |ty| Self::part(py, schema, ty, parts);
        let mut blank = vec![0; ty.size()];
        let (form, is_plain) = match ty.kind() {
            Kind::Scalar(Scalar::Char) => (Form::Chars, true),
            Kind::Array(_, item) if matches!(item.kind(), Kind::Scalar(Scalar::Char)) => (Form::Chars, true),
            Kind::List(_, item) if matches!(item.kind(), Kind::Scalar(Scalar::Char)) => (Form::Text, false),
            Kind::Scalar(scalar) => (Form::Scalar(scalar), true),
            Kind::Text(_) => (Form::Text, false),
            Kind::List(_, item) => (Form::List(inner(item)), false),
            Kind::Array(length, item) => {
                let item = inner(item);
                blank = item.blank.repeat(length);
                (Form::Array(item.clone()), item.is_plain)
            }
            Kind::Enum(scalar, variants) => {
                // A schema holds the upper half of a `u64` as negative numbers.
                let widen = |value: i64| if *range(scalar).start() < 0 { value.into() } else { (value as u64).into() };
                let variants = variants.map(|(name, value)| (name.to_owned(), widen(value))).collect();
                let names = Enum { scalar, variants, members: PyOnceLock::new() };
                if let (None, Some((_, first))) = (names.position(0), names.variants.first()) {
                    blank.copy_from_slice(&first.to_le_bytes()[..scalar.size()]);
                }
                (Form::Enum(names), false)
            }
            Kind::Struct(_) => {
                let fields: Vec<_> =
                    declared_fields(ty).into_iter().map(|field| Field::of(py, inner(field.ty), field)).collect();
                fields.iter().for_each(|field| blank[field.place.clone()].copy_from_slice(&field.layout.blank));
                let is_plain = fields.iter().all(|field| field.layout.is_plain);
                (Form::Struct(fields), is_plain)
            }
        };
        let (schema, index) = (schema.clone(), parts.len());
        let layout =
            Arc::new(Self { form, blank, is_plain, dtype: PyOnceLock::new(), schema, index, spare: Mutex::default() });
        parts.push(layout.clone());
        layout
    }

    pub fn size(&self) -> usize {
        self.blank.len()
    }

    /// Exchanges `bytes` with those that it keeps for the next large value. Either may be empty.
    #[inline(always)]
    pub fn swap_spare(&self, bytes: &mut Vec<u8>) {
        // Out of line, as small samples are in a hurry.
        #[cold]
        #[inline(never)]
        fn swap(spare: &Mutex<Vec<u8>>, bytes: &mut Vec<u8>) {
            if let Ok(mut spare) = spare.try_lock() {
                std::mem::swap(&mut *spare, bytes);
            }
        }
        if self.size() >= LARGE {
            swap(&self.spare, bytes);
        }
    }

    /// Room for a value. It may hold an earlier one, which saves zeroing it.
    #[inline(always)]
    pub fn room(&self) -> Vec<u8> {
        if self.size() < LARGE {
            return Vec::with_capacity(self.size());
        }
        let mut bytes = Vec::new();
        self.swap_spare(&mut bytes);
        bytes
    }

    /// Whether it is a number or an array of them, however deep.
    pub fn is_numeric(&self) -> bool {
        match &self.form {
            Form::Array(item) => item.is_numeric(),
            form => matches!(form, Form::Scalar(_)),
        }
    }

    /// As they were declared, or none if it is no struct.
    pub fn fields(&self) -> &[Field] {
        if let Form::Struct(fields) = &self.form { fields } else { &[] }
    }

    #[inline]
    pub fn field(&self, name: &Bound<PyString>) -> Option<&Field> {
        self.fields().iter().find(|field| field.name.is(name)).or_else(|| {
            let text = name.to_str().ok()?;
            self.fields().iter().find(|field| field.name.bind(name.py()) == text)
        })
    }

    pub fn field_names(&self) -> String {
        self.fields().iter().map(|field| field.name.to_string()).collect::<Vec<_>>().join(", ")
    }

    /// Whether a subscriber in Rust would take these bytes, and not count them as missed.
    pub fn admits(&self, bytes: &[u8]) -> bool {
        let fits = |size: usize| usize::from(u16::decode(bytes)) * size <= bytes.len() - LENGTH;
        let all = |item: &Self, bytes: &[u8]| bytes.chunks_exact(item.size()).all(|bytes| item.admits(bytes));
        self.is_plain
            || match &self.form {
                Form::Scalar(_) | Form::Chars => true,
                Form::Enum(names) => names.position(integer(names.scalar, bytes)).is_some(),
                Form::Text => fits(1) && str::from_utf8(in_use(bytes, 1)).is_ok(),
                Form::Array(item) => all(item, bytes),
                Form::List(item) => fits(item.size()) && all(item, in_use(bytes, item.size())),
                Form::Struct(fields) => fields.iter().all(|field| field.layout.admits(&bytes[field.place.clone()])),
            }
    }

    /// The dtype that has a sample's own bytes, so that a batch needs no conversion.
    #[inline]
    pub fn dtype<'a, 'py>(&'a self, py: Python<'py>) -> PyResult<&'a Bound<'py, PyArrayDescr>> {
        self.dtype.get_or_try_init(py, || self.make_dtype(py).map(Bound::unbind)).map(|dtype| dtype.bind(py))
    }

    /// The dtype of `size` bytes of these items. NumPy would not make two dimensions of an array of arrays by itself.
    fn array_dtype<'py>(&self, py: Python<'py>, size: usize) -> PyResult<Bound<'py, PyArrayDescr>> {
        let item = self.dtype(py)?;
        PyArrayDescr::new(py, (item.base(), PyTuple::new(py, [vec![size / self.size()], item.shape()].concat())?))
    }

    fn make_dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArrayDescr>> {
        let text = |size: usize| PyArrayDescr::new(py, format!("S{size}"));
        let counted = |items| PyArrayDescr::new(py, [("length", PyArrayDescr::new(py, "<u2")?), ("items", items)]);
        match &self.form {
            Form::Scalar(scalar) | Form::Enum(Enum { scalar, .. }) => PyArrayDescr::new(py, type_code(*scalar)),
            Form::Chars => text(self.size()),
            Form::Text => counted(text(self.size() - LENGTH)?),
            Form::Array(item) => item.array_dtype(py, self.size()),
            Form::List(item) => counted(item.array_dtype(py, self.size() - LENGTH)?),
            Form::Struct(fields) => {
                let (parts, formats) = (PyDict::new(py), fields.iter().map(|field| field.layout.dtype(py)));
                parts.set_item("names", fields.iter().map(|field| &field.name).collect::<Vec<_>>())?;
                parts.set_item("formats", formats.collect::<PyResult<Vec<_>>>()?)?;
                parts.set_item("offsets", fields.iter().map(|field| field.place.start).collect::<Vec<_>>())?;
                PyArrayDescr::new(py, parts)
            }
        }
    }
}

impl Field {
    fn of(py: Python, layout: Arc<Layout>, field: FieldInfo) -> Self {
        let (name, place) = (PyString::intern(py, field.name()).unbind(), field.offset..field.offset + field.size);
        Self { name, unit: field.unit().into(), place, layout }
    }
}

fn type_code(scalar: Scalar) -> String {
    let kind = match scalar {
        Scalar::Bool => 'b',
        Scalar::F32 | Scalar::F64 => 'f',
        _ if *range(scalar).start() < 0 => 'i',
        _ => 'u',
    };
    format!("<{kind}{}", scalar.size())
}
