//! Makes NumPy arrays of a dtype that is known only at run time, for which `rust-numpy` has no safe call.
#![allow(unsafe_code)]

use crate::sample::Sample;
use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NpyTypes, PY_ARRAY_API, get_type_object, npy_intp};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use std::ops::Range;
use std::ptr::null_mut;

type Array<'py> = Bound<'py, PyUntypedArray>;

/// An array of `len` bytes. It is read-only at `data`, or in memory of its own that is not yet filled if that is null.
///
/// # Safety
/// Unless it is null, `data` must hold `len` bytes that stay unchanged for as long as the array lives.
unsafe fn new<'py>(dtype: &Bound<'py, PyArrayDescr>, data: *const u8, len: usize) -> PyResult<Array<'py>> {
    assert!(!dtype.has_object() && len.is_multiple_of(dtype.itemsize()), "the bytes are whole items of plain data");
    let (py, mut count) = (dtype.py(), (len / dtype.itemsize()) as npy_intp);
    // SAFETY: NumPy takes over the reference to the dtype, and returns a new one to an array, or null with an error.
    unsafe {
        let (class, dtype) = (get_type_object(py, NpyTypes::PyArray_Type), dtype.clone().into_dtype_ptr());
        let data = data.cast_mut().cast();
        let array = PY_ARRAY_API.PyArray_NewFromDescr(py, class, dtype, 1, &mut count, null_mut(), data, 0, null_mut());
        Ok(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked())
    }
}

/// An array with a copy of these items.
pub fn copy_of<'py>(bytes: &[u8], dtype: &Bound<'py, PyArrayDescr>) -> PyResult<Array<'py>> {
    // SAFETY: with no data given, the array has just allocated this many contiguous bytes, which nobody else sees yet.
    unsafe {
        let array = new(dtype, std::ptr::null(), bytes.len())?;
        bytes.as_ptr().copy_to_nonoverlapping((*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data.cast(), bytes.len());
        Ok(array)
    }
}

/// A read-only array of a part of a sample, which it keeps alive.
pub fn view_of<'py>(
    sample: &Bound<'py, Sample>,
    part: Range<usize>,
    dtype: &Bound<'py, PyArrayDescr>,
) -> PyResult<Array<'py>> {
    let (py, bytes) = (sample.py(), &sample.get().bytes[part]);
    // SAFETY: a sample is frozen, and the array takes over a reference to it before anyone else sees the array.
    unsafe {
        let array = new(dtype, bytes.as_ptr(), bytes.len())?;
        let failed = PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_array_ptr(), sample.clone().into_ptr()) != 0;
        if failed { Err(PyErr::fetch(py)) } else { Ok(array) }
    }
}
