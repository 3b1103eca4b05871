//! What every call does on its way in and out: pointers, panics, cancellation and `errno`.

use crate::failure::{Failure, Result};
use libc::{c_char, c_int};
use std::borrow::Cow;
use std::cell::Cell;
use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A pointer to where a result goes.
pub type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

const PTHREAD_CANCEL_DISABLE: c_int = 1;
const LONGEST_CAUSE: usize = 511;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, before: *mut c_int) -> c_int;
}

thread_local! {
    static LAST_ERROR: [Cell<u8>; LONGEST_CAUSE + 1] = const { [const { Cell::new(0) }; LONGEST_CAUSE + 1] };
}

#[unsafe(no_mangle)]
extern "C" fn orb_last_error() -> *const c_char {
    LAST_ERROR.with(|text| text.as_ptr().cast())
}

#[cold]
pub fn record(Failure { errno, cause }: Failure) {
    let bytes = cause.bytes().take(LONGEST_CAUSE).chain([0]);
    LAST_ERROR.with(|text| text.iter().zip(bytes).for_each(|(place, byte)| place.set(byte)));
    drop(cause);
    set_errno(errno);
}

fn set_errno(errno: c_int) {
    // SAFETY: each thread has an `errno` at this address.
    unsafe { *libc::__errno_location() = errno };
}

/// The value, or -1 with `errno` set.
#[inline]
pub fn finish<R: From<i8>>(result: Result<R>) -> R {
    result.unwrap_or_else(|failure| {
        record(failure);
        (-1).into()
    })
}

#[inline]
fn catch<R>(action: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|_| Err(Failure::new(libc::EIO, "a bug in orbus")))
}

/// Makes a panic a failure, keeps `errno`, and holds off `pthread_cancel`, whose unwinding would abort where panics are caught.
pub fn shield<R>(action: impl FnOnce() -> Result<R>) -> Result<R> {
    let (mut state, errno) = (0, std::io::Error::last_os_error().raw_os_error());
    // SAFETY: the pointer is valid.
    unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &raw mut state) };
    let result = catch(action);
    // SAFETY: as above.
    unsafe { pthread_setcancelstate(state, &raw mut state) };
    set_errno(errno.unwrap_or(0));
    result
}

pub fn call<R: From<i8>>(action: impl FnOnce() -> Result<R>) -> R {
    finish(shield(action))
}

/// For a call that gives 0 on success.
pub fn status(action: impl FnOnce() -> Result) -> c_int {
    call(|| action().map(|()| 0))
}

/// For the calls that move samples. They use no cancellation point unless their topic has just moved or failed.
#[inline]
pub fn quick_call<R: From<i8>>(action: impl FnOnce() -> Result<R>) -> R {
    finish(catch(action))
}

#[cold]
fn null(name: &str) -> Failure {
    Failure::invalid(format!("`{name}` is a null pointer"))
}

/// Refuses a null pointer, by the name of its parameter.
#[inline]
pub fn given<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| null(name))
}

/// # Safety
/// The pointer is null, or to text that ends in a zero and outlives `'a`.
pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<Cow<'a, str>> {
    // SAFETY: the caller's promise.
    if pointer.is_null() { Err(null(name)) } else { Ok(unsafe { CStr::from_ptr(pointer) }.to_string_lossy()) }
}

#[inline]
fn check(pointer: *const u8, len: usize, name: &str) -> Result {
    match isize::try_from(len) {
        _ if pointer.is_null() => Err(null(name)),
        Ok(_) => Ok(()),
        Err(_) => Err(Failure::invalid("the length is negative")),
    }
}

/// # Safety
/// The pointer is null, or to `len` bytes that outlive `'a`.
#[inline]
pub unsafe fn bytes<'a>(pointer: *const u8, len: usize, name: &str) -> Result<&'a [u8]> {
    // SAFETY: the caller's promise.
    check(pointer, len, name).map(|()| unsafe { std::slice::from_raw_parts(pointer, len) })
}

/// # Safety
/// As for [`bytes`], and nothing else uses them meanwhile.
#[inline]
pub unsafe fn bytes_mut<'a>(pointer: *mut u8, len: usize, name: &str) -> Result<&'a mut [u8]> {
    // SAFETY: the caller's promise.
    check(pointer, len, name).map(|()| unsafe { std::slice::from_raw_parts_mut(pointer, len) })
}

#[test]
fn a_panic_becomes_an_error() {
    assert_eq!(status(|| panic!("on purpose")), -1);
    assert_eq!(std::io::Error::last_os_error().raw_os_error(), Some(libc::EIO));
}
