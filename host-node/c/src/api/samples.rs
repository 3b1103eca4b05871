//! Publishing and copying.

use super::boundary::{Out, bytes, bytes_mut, given, quick_call};
use super::handles::Meta;
use crate::descriptors;
use crate::endpoint::Endpoint;
use crate::failure::Result;
use crate::topic::Topic;
use libc::c_int;

/// The size of the one struct that a call means. `room` is the size of the caller's object, if its compiler knows it.
#[inline]
pub fn struct_size(topic: &Topic, meta: Meta, room: usize) -> Result<usize> {
    let size = usize::from(given(meta, "meta")?.size);
    match size == topic.layout_for(size, false).size {
        true if room >= size => Ok(size),
        true => Err(topic.wrong_size(room)),
        false => Err(topic.wrong_size(size)),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_publish_within(meta: Meta, fd: c_int, data: *const u8, room: usize) -> c_int {
    quick_call(|| {
        descriptors::with(fd, |endpoint| {
            let size = struct_size(&endpoint.topic, meta, room)?;
            // SAFETY: it is a struct of that size.
            endpoint.publish(unsafe { bytes(data, size, "data") }?, false).map(|()| 0)
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_copy_within(meta: Meta, fd: c_int, buffer: *mut u8, room: usize) -> c_int {
    quick_call(|| {
        descriptors::with(fd, |endpoint| {
            let size = struct_size(&endpoint.topic, meta, room)?;
            // SAFETY: it is a struct of that size.
            endpoint.copy(unsafe { bytes_mut(buffer, size, "buffer") }?, false).map(|_| 0)
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_publish_structs(fd: c_int, data: *const u8, len: usize, has_biases: bool) -> isize {
    // SAFETY: it has that length.
    let publish = |endpoint: &mut Endpoint| endpoint.publish(unsafe { bytes(data, len, "data") }?, has_biases);
    quick_call(|| descriptors::with(fd, publish).map(|()| len as isize))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_copy_structs(fd: c_int, buffer: *mut u8, len: usize, has_biases: bool) -> isize {
    // SAFETY: it has that length.
    let copy = |endpoint: &mut Endpoint| endpoint.copy(unsafe { bytes_mut(buffer, len, "buffer") }?, has_biases);
    quick_call(|| descriptors::with(fd, copy).map(|copied| copied as isize))
}

#[unsafe(no_mangle)]
pub extern "C" fn orb_check(fd: c_int, updated: Out<bool>) -> c_int {
    quick_call(|| {
        descriptors::with(fd, |endpoint| {
            given(updated, "updated")?.write(endpoint.subscriber()?.check());
            Ok(0)
        })
    })
}
