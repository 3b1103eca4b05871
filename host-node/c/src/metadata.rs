//! `struct orb_metadata`, as `uORB.h` declares it.

use crate::failure::{Failure, Result};
use crate::topic::{MOST_ALIGNMENT, Shape, Topic};
use orbus_host::{Definition, Retention, Settings};
use std::borrow::Cow;
use std::ffi::{CStr, c_char};

/// Its pointers are null, or valid for as long as it is in use.
#[repr(C)]
pub struct Metadata {
    name: *const c_char,
    pub size: u16,
    format: *const c_char,
    /// NuttX's programs use the calibrated struct for `sensor_accel_uncal` and its like. This is the same topic with
    /// the longer struct, and its own points to itself.
    pub with_biases: Option<&'static Metadata>,
    alignment: u16,
    clear_padding: Option<unsafe extern "C" fn(*mut u8)>,
    /// If it is generated, this and what follows replace the format.
    schema: *const u8,
    schema_size: u32,
    queue: u32,
    depth: u32,
    retention: u32,
    expiry: u32,
}

// SAFETY: nothing writes to it or to what it points at.
unsafe impl Sync for Metadata {}

impl Metadata {
    pub const fn generated(name: &'static CStr, size: u16, format: &'static CStr, of: Definition<'static>) -> Self {
        let Settings { queue, depth, retention, expiry, .. } = of.settings;
        Self {
            name: name.as_ptr(),
            size,
            format: format.as_ptr(),
            with_biases: None,
            alignment: 0,
            clear_padding: None,
            schema: of.schema.as_ptr(),
            schema_size: of.schema.len() as u32,
            queue,
            depth,
            retention: retention as u32,
            expiry,
        }
    }

    pub const fn with_biases(self, longer: &'static Self) -> Self {
        Self { with_biases: Some(longer), ..self }
    }

    pub fn format(&self) -> Option<&CStr> {
        // SAFETY: the type's invariant.
        (!self.format.is_null()).then(|| unsafe { CStr::from_ptr(self.format) })
    }

    fn text(&self, text: *const c_char) -> Cow<'_, str> {
        // SAFETY: the type's invariant.
        if text.is_null() { "".into() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy() }
    }

    pub fn name(&self) -> Cow<'_, str> {
        self.text(self.name)
    }

    pub fn schema(&self) -> Option<&[u8]> {
        // SAFETY: the type's invariant.
        (!self.schema.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.schema, self.schema_size as usize) })
    }

    fn shape(&self) -> Shape {
        let size = usize::from(self.size);
        // Metadata that is written by hand has no alignment.
        let alignment = Some(self.alignment.into()).filter(|alignment: &usize| alignment.is_power_of_two());
        let alignment = alignment.unwrap_or(MOST_ALIGNMENT.min(1 << size.trailing_zeros()));
        let padding = self.clear_padding.map(|clear_padding| {
            let mut room = vec![u8::MAX; size + alignment];
            let start = room.as_ptr().addr().wrapping_neg() % alignment;
            let structure = &mut room[start..start + size];
            // SAFETY: `ORB_DEFINE` has made this function for a struct of this size and alignment.
            unsafe { clear_padding(structure.as_mut_ptr()) };
            structure.iter().map(|byte| *byte == 0).collect()
        });
        Shape { size, alignment, padding }
    }

    pub fn topic(&self) -> Result<Topic> {
        let name = self.name();
        if self.size == 0 {
            return Err(Failure::invalid(format!("the struct of `{name}` has no bytes")));
        }
        let Some(schema) = self.schema() else {
            return Topic::from_format(&name, &self.text(self.format), &self.shape());
        };
        let retention =
            [Retention::WhilePublished, Retention::Always].into_iter().find(|own| *own as u32 == self.retention);
        let Self { queue, depth, expiry, .. } = *self;
        let settings = Settings { queue, depth, expiry, retention: retention.unwrap_or_default(), ..Settings::DEFAULT };
        let definition = Definition { settings, ..Definition::new(&name, schema) };
        Topic::from_definition(definition, self.with_biases.unwrap_or(self).size.into(), self.with_biases.is_some())
    }
}

/// A struct's size depends on how far a `u64` is aligned.
pub const fn size(narrow: u16, wide: u16) -> u16 {
    if MOST_ALIGNMENT == 4 { narrow } else { wide }
}

/// Exports the standard topics under the symbols that `ORB_ID` names. After `or` comes the struct with the biases.
macro_rules! standard_topics {
    ($(
        $symbol:ident $name:literal $topic:ident [$narrow:literal $wide:literal] $format:literal
        $(or [$long_narrow:literal $long_wide:literal] $long_format:literal)?;
    )*) => {
        $(
            #[unsafe(no_mangle)]
            static $symbol: Metadata = {
                const fn of(size: u16, format: &'static std::ffi::CStr) -> Metadata {
                    Metadata::generated($name, size, format, orbus_host::sensors::$topic.definition())
                }
                of(crate::metadata::size($narrow, $wide), $format)$(.with_biases({
                    const SIZE: u16 = crate::metadata::size($long_narrow, $long_wide);
                    static LONGER: Metadata = of(SIZE, $long_format).with_biases(&LONGER);
                    &LONGER
                }))?
            };
        )*
        pub static STANDARD: &[&Metadata] = &[$(&$symbol),*];
    };
}
pub(crate) use standard_topics;
