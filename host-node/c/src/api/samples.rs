//! Publishing and copying.

use super::boundary::{Out, bytes, bytes_mut, given, quick_call};
use super::handles::Meta;
use crate::descriptors;
use crate::failure::Result;
use crate::topic::Topic;
use libc::c_int;

/// The size of the one struct that a call means. `room` is the size of the caller's object, if its compiler knows it.
#[inline]
pub fn struct_size(topic: &Topic, meta: Meta, room: usize) -> Result<usize> {
    let size = usize::from(given(meta, "meta")?.size);
    match room.min(size) {
        _ if size != topic.layout.size => Err(topic.wrong_size(size)),
        room if room == size || topic.layout_for(room).is_some() => Ok(room),
        room => Err(topic.wrong_size(room)),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_publish_within(meta: Meta, fd: c_int, data: *const u8, room: usize) -> c_int {
    quick_call(|| {
        descriptors::with(fd, |endpoint| {
            // SAFETY: it is a struct of that size.
            endpoint.publish(unsafe { bytes(data, struct_size(&endpoint.topic, meta, room)?, "data") }?).map(|()| 0)
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_copy_within(meta: Meta, fd: c_int, buffer: *mut u8, room: usize) -> c_int {
    quick_call(|| {
        descriptors::with(fd, |endpoint| {
            // SAFETY: it is a struct of that size.
            endpoint.copy(unsafe { bytes_mut(buffer, struct_size(&endpoint.topic, meta, room)?, "buffer") }?).map(|_| 0)
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_publish_multi(fd: c_int, data: *const u8, len: usize) -> isize {
    // SAFETY: it has that length.
    let publish = || descriptors::with(fd, |endpoint| endpoint.publish(unsafe { bytes(data, len, "data") }?));
    quick_call(|| publish().map(|()| len as isize))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn orb_copy_multi(fd: c_int, buffer: *mut u8, len: usize) -> isize {
    // SAFETY: it has that length.
    let copy = || descriptors::with(fd, |endpoint| endpoint.copy(unsafe { bytes_mut(buffer, len, "buffer") }?));
    quick_call(|| copy().map(|copied| copied as isize))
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
