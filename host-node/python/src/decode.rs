//! From a sample's bytes to Python's values. A peer may have written anything, and no bytes are an error.

use crate::arrays::view_of;
use crate::layout::{Enum, Form, LENGTH, Layout};
use crate::sample::Sample;
use orbus_host::Field;
use orbus_host::schema::Scalar;
use orbus_host::schema::values::{c_text, in_use, integer};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use std::ops::Range;
use std::sync::Arc;

type Value<'py> = PyResult<Bound<'py, PyAny>>;

/// The value of the field at `place`. Numbers take this way alone.
#[inline]
pub fn decode<'py>(sample: &Bound<'py, Sample>, layout: &Arc<Layout>, place: Range<usize>) -> Value<'py> {
    match layout.form {
        Form::Scalar(scalar) => number(sample.py(), scalar, &sample.get().bytes[place]),
        _ => compound(sample, layout, place),
    }
}

#[inline]
fn number<'py>(py: Python<'py>, scalar: Scalar, bytes: &[u8]) -> Value<'py> {
    match scalar {
        Scalar::F32 => f32::decode(bytes).into_bound_py_any(py),
        Scalar::F64 => f64::decode(bytes).into_bound_py_any(py),
        Scalar::Bool => bool::decode(bytes).into_bound_py_any(py),
        Scalar::U64 | Scalar::Time => u64::decode(bytes).into_bound_py_any(py),
        _ => (integer(scalar, bytes) as i64).into_bound_py_any(py),
    }
}

fn compound<'py>(sample: &Bound<'py, Sample>, layout: &Arc<Layout>, place: Range<usize>) -> Value<'py> {
    let (py, bytes) = (sample.py(), &sample.get().bytes[place.clone()]);
    match &layout.form {
        Form::Scalar(scalar) => number(py, *scalar, bytes),
        Form::Enum(names) => match names.position(integer(names.scalar, bytes)) {
            Some(position) => Ok(members(py, names)?[position].bind(py).clone()),
            None => number(py, names.scalar, bytes),
        },
        Form::Text => String::from_utf8_lossy(in_use(bytes, 1)).into_bound_py_any(py),
        Form::Chars => String::from_utf8_lossy(c_text(bytes)).into_bound_py_any(py),
        Form::Array(item) => items(sample, item, place),
        Form::List(item) => {
            let start = place.start + LENGTH;
            items(sample, item, start..start + in_use(bytes, item.size()).len())
        }
        Form::Struct(_) => Sample { layout: layout.clone(), bytes: bytes.into() }.into_bound_py_any(py),
    }
}

fn items<'py>(sample: &Bound<'py, Sample>, item: &Arc<Layout>, place: Range<usize>) -> Value<'py> {
    if item.is_numeric() {
        return view_of(sample, place, item.dtype(sample.py())?).map(Bound::into_any);
    }
    let values = place.step_by(item.size()).map(|start| decode(sample, item, start..start + item.size()));
    PyList::new(sample.py(), values.collect::<PyResult<Vec<_>>>()?).map(Bound::into_any)
}

fn members<'a>(py: Python, names: &'a Enum) -> PyResult<&'a Vec<Py<PyAny>>> {
    let make =
        || py.import("orbus._records")?.call_method1("enum_members", (PyTuple::new(py, &names.variants)?,))?.extract();
    names.members.get_or_try_init(py, make)
}
