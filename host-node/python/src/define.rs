//! From a dict of fields to the schema that a Rust or C type with those fields has.

use crate::arguments::choice;
use orbus_host::schema::values::{is_time_name, range};
use orbus_host::schema::{Invalid, MAX_NESTING, MAX_SCHEMA, Scalar, SchemaWriter};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyString};

const SCALARS: [(&str, Scalar); 13] = [
    ("bool", Scalar::Bool),
    ("u8", Scalar::U8),
    ("u16", Scalar::U16),
    ("u32", Scalar::U32),
    ("u64", Scalar::U64),
    ("i8", Scalar::I8),
    ("i16", Scalar::I16),
    ("i32", Scalar::I32),
    ("i64", Scalar::I64),
    ("f32", Scalar::F32),
    ("f64", Scalar::F64),
    ("char", Scalar::Char),
    ("time", Scalar::Time),
];
const MAX_FIELDS: usize = 256;

struct Definer<'a, 'py> {
    writer: SchemaWriter<'a>,
    /// `orbus.fields`
    classes: Bound<'py, PyModule>,
}

/// The bus checks the rest, such as names and the size of a sample, when the topic is advertised.
pub fn schema_of(topic: &str, fields: &Bound<PyAny>) -> PyResult<Vec<u8>> {
    let (py, mut bytes) = (fields.py(), vec![0; MAX_SCHEMA]);
    let message = PyDict::new(py);
    message.set_item("timestamp", "u64")?;
    message.update(fields.cast().map_err(|_| PyTypeError::new_err("fields must be a dict of names and types"))?)?;
    let mut definer = Definer { writer: SchemaWriter::new(&mut bytes), classes: py.import("orbus.fields")? };
    definer.write(topic, &message, 0)?;
    let len = definer.writer.written();
    bytes.truncate(len);
    Ok(bytes)
}

fn invalid(path: &str, complaint: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("cannot define `{path}`: {complaint}"))
}

fn count(path: &str, ty: &Bound<PyAny>, name: &str, most: usize) -> PyResult<usize> {
    let given = ty.getattr(name)?;
    let count = given.extract().ok().filter(|count| (1..=most).contains(count));
    count.ok_or_else(|| invalid(path, format_args!("its {name} is from 1 to {most}, not {given:?}")))
}

fn scalar(path: &str, name: &str) -> PyResult<Scalar> {
    choice(&format!("the type of `{path}`"), name, &SCALARS)
}

impl<'py> Definer<'_, 'py> {
    fn is(&self, ty: &Bound<'py, PyAny>, class: &str) -> PyResult<bool> {
        ty.is_instance(&self.classes.getattr(class)?)
    }

    fn write(&mut self, path: &str, ty: &Bound<'py, PyAny>, depth: usize) -> PyResult<()> {
        if depth > MAX_NESTING {
            return Err(invalid(path, "dicts, arrays and vectors nest at most 8 deep (MAX_NESTING)"));
        }
        if let Ok(name) = ty.cast::<PyString>() {
            let is_time = path.rsplit_once('.').is_some_and(|(_, field)| is_time_name(field));
            match scalar(path, name.to_str()?)? {
                Scalar::U64 if is_time => self.writer.scalar(Scalar::Time),
                Scalar::Time if path.ends_with(".timestamp_utc") => {
                    return Err(invalid(path, "it is no time of the local clock, so links must not convert it"));
                }
                scalar => self.writer.scalar(scalar),
            }
        } else if let Ok(fields) = ty.cast::<PyMapping>() {
            self.write_struct(path, fields, depth)?;
        } else if self.is(ty, "Text")? {
            self.writer.bounded_text(count(path, ty, "capacity", u16::MAX.into())?);
        } else if self.is(ty, "Array")? {
            self.writer.begin_array(count(path, ty, "length", orbus_host::schema::MAX_SAMPLE)?);
            self.write(path, &ty.getattr("item")?, depth + 1)?;
        } else if self.is(ty, "Vector")? {
            self.writer.begin_list(count(path, ty, "capacity", u16::MAX.into())?);
            self.write(path, &ty.getattr("item")?, depth + 1)?;
        } else if self.is(ty, "Enum")? {
            self.write_enum(path, ty)?;
        } else {
            let types = "a name such as \"f32\", a dict, or orbus's Array, Vector, Text or Enum";
            return Err(PyTypeError::new_err(format!("the type of `{path}` is {types}, not {ty:?}")));
        }
        if self.writer.written() > MAX_SCHEMA { Err(invalid(path, Invalid::TooLarge)) } else { Ok(()) }
    }

    fn write_struct(&mut self, path: &str, fields: &Bound<'py, PyMapping>, depth: usize) -> PyResult<()> {
        if !(1..=MAX_FIELDS).contains(&fields.len()?) {
            return Err(invalid(path, format_args!("a message has from 1 to {MAX_FIELDS} fields")));
        }
        let mut fields: Vec<_> =
            fields.items()?.extract::<Vec<(String, Bound<PyAny>)>>()?.into_iter().zip(0..=u8::MAX).collect();
        fields.sort_by_key(|((name, _), _)| (name != "timestamp", name.clone()));
        self.writer.begin_struct(fields.len());
        for ((name, mut ty), position) in fields {
            let mut unit = String::new();
            if self.is(&ty, "Unit")? {
                (unit, ty) = (ty.getattr("unit")?.extract()?, ty.getattr("type")?);
            }
            self.writer.begin_field(&name, &unit, position);
            self.write(&format!("{path}.{name}"), &ty, depth + 1)?;
        }
        Ok(())
    }

    fn write_enum(&mut self, path: &str, ty: &Bound<'py, PyAny>) -> PyResult<()> {
        let integer: String = ty.getattr("integer")?.extract()?;
        let scalar = choice(&format!("the integer of `{path}`"), &integer, &SCALARS[1..=8])?;
        let variants: Vec<(String, i128)> = ty.call_method0("_pairs")?.extract()?;
        if variants.is_empty() {
            return Err(invalid(path, "an enum needs a variant"));
        }
        self.writer.begin_enum(scalar, variants.len());
        for (name, value) in variants {
            if !range(scalar).contains(&value) {
                return Err(invalid(path, format_args!("{name} is {value}, which does not fit {integer}")));
            }
            self.writer.variant(&name, value as i64);
        }
        Ok(())
    }
}
