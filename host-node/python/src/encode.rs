//! From Python's values to a sample's bytes. A value that does not fit its field is an error, and is never cut.

use crate::arrays::copy_out;
use crate::layout::{Enum, Form, LARGE, LENGTH, Layout};
use crate::sample::{Sample, dict_of};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use orbus_host::Field;
use orbus_host::schema::Scalar;
use orbus_host::schema::values::range;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PySequence, PyString, PyType};
use pyo3::{PyTypeInfo, intern};

/// Why a value cannot go into a sample.
pub enum Misfit {
    Value {
        path: String,
        complaint: String,
        raise: fn(String) -> PyErr,
    },
    /// The value's own code has raised this.
    Raised(PyErr),
}

impl From<PyErr> for Misfit {
    fn from(error: PyErr) -> Self {
        Self::Raised(error)
    }
}

impl Misfit {
    pub fn new<E: PyTypeInfo>(complaint: String) -> Self {
        Self::Value { path: String::new(), complaint, raise: PyErr::new::<E, String> }
    }

    fn wrong_type(wanted: &str, value: &Bound<PyAny>) -> Self {
        let found = value.get_type().name().map(|name| name.to_string()).unwrap_or_default();
        Self::new::<PyTypeError>(format!("takes {wanted}, not {found}"))
    }

    /// Puts a field or an index before the path to the value.
    pub fn within(mut self, step: std::fmt::Arguments) -> Self {
        if let Self::Value { path, .. } = &mut self {
            path.insert_str(0, &step.to_string());
        }
        self
    }

    pub fn about(self, topic: &str) -> PyErr {
        match self {
            Self::Value { path, complaint, raise } => raise(format!("`{topic}{path}` {complaint}")),
            Self::Raised(error) => error,
        }
    }
}

type Fit<T = ()> = Result<T, Misfit>;

/// Writes all of `bytes`, whatever they held.
pub fn encode(layout: &Layout, value: &Bound<PyAny>, bytes: &mut [u8]) -> Fit {
    match &layout.form {
        Form::Scalar(Scalar::F64) => float(value)?.encode(bytes),
        Form::Scalar(Scalar::F32) => narrow(float(value)?)?.encode(bytes),
        Form::Scalar(scalar) => put_integer(whole(*scalar, value)?, bytes),
        Form::Enum(names) => put_integer(variant(names, value)?, bytes),
        Form::Text | Form::List(_) | Form::Struct(_) if put_row(layout, value, bytes)? => {}
        Form::Chars => {
            // A batch gives C text as bytes.
            let text = value.cast::<PyBytes>().map_or_else(|_| utf8(value), |text| Ok(text.as_bytes()))?;
            if put_text(text, bytes).map(|len| bytes[..len].contains(&0))? {
                return Err(Misfit::new::<PyValueError>("is C text, which cannot hold a zero".into()));
            }
        }
        Form::Text => (put_text(utf8(value)?, &mut bytes[LENGTH..])? as u16).encode(bytes),
        Form::Array(item) => drop(items(item, value, bytes, true)?),
        Form::List(item) => (items(item, value, &mut bytes[LENGTH..], false)? as u16).encode(bytes),
        Form::Struct(_) => put_struct(layout, &fields_of(value)?, bytes)?,
    }
    Ok(())
}

/// Writes these fields of a struct, and makes the others blank.
pub fn put_struct(layout: &Layout, fields: &Bound<PyDict>, bytes: &mut [u8]) -> Fit {
    if layout.size() < LARGE {
        bytes.copy_from_slice(&layout.blank);
    } else {
        for field in layout.fields() {
            if field.layout.size() < LARGE || !fields.contains(&field.name)? {
                bytes[field.place.clone()].copy_from_slice(&field.layout.blank);
            }
        }
    }
    set_fields(layout, fields, bytes)
}

/// Writes these fields of a struct, and leaves the others.
pub fn set_fields(layout: &Layout, fields: &Bound<PyDict>, bytes: &mut [u8]) -> Fit {
    for (name, value) in fields {
        let field = name.cast().ok().and_then(|name| layout.field(name)).ok_or_else(|| {
            Misfit::new::<PyTypeError>(format!("has no field {name:?}; it has {}", layout.field_names()))
        })?;
        encode(&field.layout, &value, &mut bytes[field.place.clone()])
            .map_err(|misfit| misfit.within(format_args!(".{}", field.name)))?;
    }
    Ok(())
}

/// A dict of its own, which no other code can change while it is read.
fn fields_of<'py>(value: &Bound<'py, PyAny>) -> Fit<Bound<'py, PyDict>> {
    if let Ok(dict) = value.cast_exact::<PyDict>() {
        Ok(dict.copy()?)
    } else if let Ok(sample) = value.cast::<Sample>() {
        Ok(dict_of(sample, Ok)?)
    } else {
        let fields = value.py().import("orbus._records")?.call_method1("fields_of", (value,))?;
        fields.cast_into().map_err(|_| Misfit::wrong_type("a dict, a dataclass or a sample", value))
    }
}

/// `wrong_type` unless the value is a number too large to convert, or its own code has failed.
fn unconverted(error: PyErr, wanted: &str, value: &Bound<PyAny>) -> Misfit {
    if error.is_instance_of::<PyTypeError>(value.py()) {
        Misfit::wrong_type(wanted, value)
    } else if error.is_instance_of::<PyOverflowError>(value.py()) {
        Misfit::new::<PyValueError>("cannot hold so large a number".into())
    } else {
        error.into()
    }
}

fn float(value: &Bound<PyAny>) -> Fit<f64> {
    value.extract().map_err(|error| unconverted(error, "a number", value))
}

fn narrow(wide: f64) -> Fit<f32> {
    if wide.is_finite() && (wide as f32).is_infinite() {
        return Err(Misfit::new::<PyValueError>(format!("is an f32, which cannot hold {wide:e}")));
    }
    Ok(wide as f32)
}

fn whole(scalar: Scalar, value: &Bound<PyAny>) -> Fit<i128> {
    // NumPy's bool is no integer.
    if let Some(Ok(truth)) = (scalar == Scalar::Bool).then(|| value.extract::<bool>()) {
        return Ok(truth.into());
    }
    // The stable ABI has no quick way to an `i128`.
    let number = value.extract::<i64>().map(i128::from).or_else(|_| value.extract::<u64>().map(i128::from));
    let wanted = if scalar == Scalar::Bool { "a bool" } else { "an integer" };
    let (number, range) = (number.map_err(|error| unconverted(error, wanted, value))?, range(scalar));
    if !range.contains(&number) {
        return Err(Misfit::new::<PyValueError>(format!("holds {} to {}, not {number}", range.start(), range.end())));
    }
    Ok(number)
}

fn put_integer(number: i128, bytes: &mut [u8]) {
    bytes.copy_from_slice(&number.to_le_bytes()[..bytes.len()]);
}

fn variant(names: &Enum, value: &Bound<PyAny>) -> Fit<i128> {
    let position = match value.cast::<PyString>() {
        Ok(name) => names.variants.iter().position(|(own, _)| name == own.as_str()),
        Err(_) => names.position(whole(names.scalar, value)?),
    };
    position.map(|position| names.variants[position].1).ok_or_else(|| {
        let variants: Vec<_> = names.variants.iter().map(|(name, number)| format!("{name} ({number})")).collect();
        Misfit::new::<PyValueError>(format!("is one of {}, not {value:?}", variants.join(", ")))
    })
}

fn utf8<'a>(value: &'a Bound<PyAny>) -> Fit<&'a [u8]> {
    Ok(value.cast::<PyString>().map_err(|_| Misfit::wrong_type("a str", value))?.to_str()?.as_bytes())
}

/// Fills `room`, and returns how many bytes the text has.
fn put_text(text: &[u8], room: &mut [u8]) -> Fit<usize> {
    if text.len() > room.len() {
        return Err(Misfit::new::<PyValueError>(format!("holds {} bytes of UTF-8, not {}", room.len(), text.len())));
    }
    room.fill(0);
    room[..text.len()].copy_from_slice(text);
    Ok(text.len())
}

fn is_bytes(value: &Bound<PyAny>) -> bool {
    value.is_instance_of::<PyBytes>() || value.is_instance_of::<PyByteArray>()
}

/// The value as a C-contiguous array, if it is an array or `bytes` whose items have this type already.
pub fn packed<'py>(item: &Layout, value: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyUntypedArray>>> {
    let (py, dtype) = (value.py(), item.dtype(value.py())?);
    // A subclass, such as a masked array, may mean something else than its bytes.
    let array = match value.cast_exact::<PyUntypedArray>() {
        Ok(array) if array.shape().get(1..) != Some(&dtype.shape()) => return Ok(None),
        Ok(array) if !array.dtype().is_equiv_to(&dtype.base()) => {
            // Only byte order and offsets may differ, as they do after `numpy.concatenate`.
            if !py.import("numpy")?.call_method1("can_cast", (array.dtype(), dtype.base(), "equiv"))?.is_truthy()? {
                return Ok(None);
            }
            array.call_method1("astype", (dtype.base(), "C"))?
        }
        Ok(array) if array.is_c_contiguous() => value.clone(),
        Ok(array) => array.call_method0(intern!(py, "copy"))?,
        Err(_) if matches!(item.form, Form::Scalar(Scalar::U8)) && is_bytes(value) => {
            py.import(intern!(py, "numpy"))?.call_method1(intern!(py, "frombuffer"), (value, dtype))?
        }
        Err(_) => return Ok(None),
    };
    Ok(Some(array.cast_into()?))
}

/// Checks bytes that have come from NumPy as they are.
#[inline]
pub fn admit(layout: &Layout, bytes: &[u8]) -> Fit {
    let complaint = "has a length beyond its capacity, text that is not UTF-8, or a value that its enum lacks";
    if layout.admits(bytes) { Ok(()) } else { Err(Misfit::new::<PyValueError>(complaint.into())) }
}

/// Writes the value if it is a row of a batch, or a part of one, of this type. Returns whether it is.
fn put_row(layout: &Layout, value: &Bound<PyAny>, bytes: &mut [u8]) -> Fit<bool> {
    static ROW: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    if !value.is_exact_instance(ROW.import(value.py(), "numpy", "void")?) {
        return Ok(false);
    }
    let Some(row) = packed(layout, &value.call_method1("reshape", (1,))?)? else { return Ok(false) };
    copy_out(&row, bytes);
    admit(layout, bytes).map(|()| true)
}

/// Fills `room`, and returns how many items there are.
fn items(item: &Layout, value: &Bound<PyAny>, room: &mut [u8], is_exact: bool) -> Fit<usize> {
    let capacity = room.len() / item.size();
    let check = |count: usize| {
        if count == capacity || (count < capacity && !is_exact) {
            return Ok(count);
        }
        let bound = if is_exact { "" } else { "at most " };
        Err(Misfit::new::<PyValueError>(format!("holds {bound}{capacity} items, not {count}")))
    };
    let count;
    if let Some(packed) = item.is_numeric().then(|| packed(item, value)).transpose()?.flatten() {
        count = check(packed.shape()[0])?;
        copy_out(&packed, &mut room[..count * item.size()]);
    } else {
        let is_sequence = value.is_instance_of::<PyUntypedArray>() || value.cast::<PySequence>().is_ok();
        if !is_sequence || value.is_instance_of::<PyString>() {
            return Err(Misfit::wrong_type("a sequence", value));
        }
        // Packed numbers would become one item for each byte.
        if item.size() > 1 && is_bytes(value) {
            return Err(Misfit::wrong_type("a sequence of its items", value));
        }
        count = check(value.len()?)?;
        for (index, bytes) in room.chunks_exact_mut(item.size()).take(count).enumerate() {
            encode(item, &value.get_item(index)?, bytes).map_err(|misfit| misfit.within(format_args!("[{index}]")))?;
        }
    }
    room[count * item.size()..].fill(0);
    Ok(count)
}
