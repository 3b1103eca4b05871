//! Makes and reads NumPy arrays of a dtype that is known only at run time, for which `rust-numpy` has no safe calls.
#![allow(unsafe_code)]

use crate::sample::Sample;
use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_WRITEABLE, NpyTypes, PY_ARRAY_API, get_type_object, npy_intp};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use std::ffi::c_int;
use std::ops::Range;
use std::ptr::null_mut;

type Array<'py> = Bound<'py, PyUntypedArray>;
type Dtype<'py> = Bound<'py, PyArrayDescr>;

/// An array whose items are `bytes`, and which keeps `owner` alive.
///
/// # Safety
/// While `owner` lives, the bytes must stay where they are. If `flags` let them be written, nothing else may use them.
unsafe fn over<'py>(
    owner: Bound<'py, PyAny>,
    bytes: *mut [u8],
    dtype: &Dtype<'py>,
    flags: c_int,
) -> PyResult<Array<'py>> {
    assert!(!dtype.has_object() && bytes.len().is_multiple_of(dtype.itemsize()), "whole items of plain data");
    let (py, count) = (dtype.py(), &mut ((bytes.len() / dtype.itemsize()) as npy_intp));
    // SAFETY: NumPy takes over the references to the dtype and the owner. It gives a new array, or null and an error.
    unsafe {
        let (class, dtype) = (get_type_object(py, NpyTypes::PyArray_Type), dtype.clone().into_dtype_ptr());
        let array =
            PY_ARRAY_API.PyArray_NewFromDescr(py, class, dtype, 1, count, null_mut(), bytes.cast(), flags, null_mut());
        let array: Array = Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked();
        let failed = PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_array_ptr(), owner.into_ptr()) != 0;
        if failed { Err(PyErr::fetch(py)) } else { Ok(array) }
    }
}

/// The memory of a batch. NumPy takes longer to allocate a structured array than the bus does to fill it.
#[pyclass(frozen, module = "orbus._orbus")]
struct Storage {
    _bytes: Vec<u8>,
}

/// An array that takes these items over.
pub fn array_of<'py>(mut bytes: Vec<u8>, dtype: &Dtype<'py>) -> PyResult<Array<'py>> {
    let items = std::ptr::slice_from_raw_parts_mut(bytes.as_mut_ptr(), bytes.len());
    let storage = Bound::new(dtype.py(), Storage { _bytes: bytes })?;
    // SAFETY: moving a `Vec` leaves its bytes in place, and `Storage` never looks at them.
    unsafe { over(storage.into_any(), items, dtype, NPY_ARRAY_WRITEABLE) }
}

/// A read-only array of a part of a sample.
pub fn view_of<'py>(sample: &Bound<'py, Sample>, part: Range<usize>, dtype: &Dtype<'py>) -> PyResult<Array<'py>> {
    let items = std::ptr::from_ref(&sample.get().bytes[part]).cast_mut();
    // SAFETY: a sample is frozen. It is no buffer either, so NumPy refuses to make the array writable.
    unsafe { over(sample.clone().into_any(), items, dtype, 0) }
}

/// Copies the bytes of a C-contiguous array, which must be as many.
pub fn copy_out(array: &Array, bytes: &mut [u8]) {
    assert!(array.is_c_contiguous() && array.len() * array.dtype().itemsize() == bytes.len());
    // SAFETY: the array holds that many bytes. No reference to them is made, as another thread may write them.
    unsafe {
        let data = (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data;
        data.cast::<u8>().copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len());
    }
}
