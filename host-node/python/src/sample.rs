//! One received sample, whose fields become Python's values only when they are read.

use crate::decode::decode;
use crate::layout::{Field, Form, Layout};
use numpy::PyUntypedArray;
use orbus_host::schema::{Invalid, Schema};
use pyo3::exceptions::{PyAttributeError, PyKeyError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple, PyType};
use std::sync::Arc;

/// A sample or a nested message, with its fields as attributes. It cannot be changed.
#[pyclass(frozen, mapping, module = "orbus")]
pub struct Sample {
    pub layout: Arc<Layout>,
    pub bytes: Vec<u8>,
}

impl Drop for Sample {
    #[inline]
    fn drop(&mut self) {
        self.layout.swap_spare(&mut self.bytes);
    }
}

#[inline]
fn value<'py>(sample: &Bound<'py, Sample>, field: &Field) -> PyResult<Bound<'py, PyAny>> {
    decode(sample, &field.layout, field.place.clone())
}

/// Its fields by name, each as `convert` makes it.
pub fn dict_of<'py>(
    sample: &Bound<'py, Sample>,
    convert: fn(Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(sample.py());
    for field in sample.get().layout.fields() {
        dict.set_item(&field.name, convert(value(sample, field)?)?)?;
    }
    Ok(dict)
}

fn plain(value: Bound<PyAny>) -> PyResult<Bound<PyAny>> {
    if let Ok(nested) = value.cast::<Sample>() {
        dict_of(nested, plain).map(Bound::into_any)
    } else if let Ok(items) = value.cast::<PyList>() {
        PyList::new(value.py(), items.iter().map(plain).collect::<PyResult<Vec<_>>>()?).map(Bound::into_any)
    } else if value.is_instance_of::<PyUntypedArray>() {
        value.call_method0("tolist")
    } else {
        Ok(value)
    }
}

impl Sample {
    fn absence(&self, name: &Bound<PyString>) -> String {
        format!("this sample has no field {name:?}; it has {}", self.layout.field_names())
    }
}

#[pymethods]
impl Sample {
    // `__getattr__` would run only after the usual look-up has made an exception, which takes longer than a receive.
    fn __getattribute__<'py>(this: &Bound<'py, Self>, name: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
        match this.get().layout.field(name) {
            Some(field) => value(this, field),
            None => this.py().get_type::<PyAny>().call_method1("__getattribute__", (this, name)),
        }
    }

    fn __getattr__(&self, name: &Bound<PyString>) -> PyResult<()> {
        Err(PyAttributeError::new_err(self.absence(name)))
    }

    fn __getitem__<'py>(this: &Bound<'py, Self>, name: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
        value(this, this.get().layout.field(name).ok_or_else(|| PyKeyError::new_err(this.get().absence(name)))?)
    }

    /// The names of its fields, as they were declared.
    #[getter]
    fn _fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.layout.fields().iter().map(|field| &field.name))
    }

    /// The unit of each field that has one.
    #[getter]
    fn _units<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let with_units = self.layout.fields().iter().filter(|field| !field.unit.is_empty());
        pyo3::types::IntoPyDict::into_py_dict(with_units.map(|field| (&field.name, &field.unit)), py)
    }

    /// Its values as dicts, lists, numbers and strings.
    fn _asdict<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyDict>> {
        dict_of(this, plain)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let restore = py.get_type::<Self>().getattr("_restore")?;
        (restore, (&*self.layout.schema, self.layout.index, &self.bytes)).into_pyobject(py)
    }

    /// Makes a pickled sample again.
    #[classmethod]
    fn _restore(class: &Bound<PyType>, schema: &[u8], index: usize, bytes: &[u8]) -> PyResult<Self> {
        // A device's description has no timestamp.
        let is_schema = matches!(Schema::parse(schema), Ok(_) | Err(Invalid::NoTimestamp));
        let parts = is_schema.then(|| Layout::parts_of(class.py(), Schema::parsed_before(schema)));
        let layout = parts.into_iter().flatten().nth(index);
        let layout = layout.filter(|layout| matches!(layout.form, Form::Struct(_)) && layout.size() == bytes.len());
        Ok(Self {
            layout: layout.ok_or_else(|| PyValueError::new_err("this is no pickled sample"))?,
            bytes: bytes.into(),
        })
    }

    fn __dir__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self._fields(py)?.add(("_asdict", "_fields", "_units"))
    }

    fn __eq__(this: &Bound<Self>, other: &Bound<Self>) -> PyResult<bool> {
        dict_of(this, plain)?.eq(dict_of(other, plain)?)
    }

    fn __repr__(this: &Bound<Self>) -> PyResult<String> {
        let show = |field: &Field| Ok(format!("{}={}", field.name, value(this, field)?.repr()?));
        Ok(format!("Sample({})", this.get().layout.fields().iter().map(show).collect::<PyResult<Vec<_>>>()?.join(", ")))
    }
}
