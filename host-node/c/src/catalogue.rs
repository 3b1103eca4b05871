//! Finds a topic's metadata by its name.

use crate::bus::bus;
use crate::failure::{Failure, Result};
use crate::lock;
use crate::metadata::Metadata;
use crate::standard::STANDARD;
use crate::topic::{MOST_ALIGNMENT, structure_of};
use orbus_host::Definition;
use orbus_host::schema::Schema;
use orbus_msg::c::{format, in_struct};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::Mutex;

/// What the program has advertised or subscribed to.
static USED: Mutex<BTreeMap<String, &Metadata>> = Mutex::new(BTreeMap::new());
/// What has been made for other programs' topics. C holds pointers to it, so it is never freed.
static MADE: Mutex<Vec<&Metadata>> = Mutex::new(Vec::new());

pub fn remember(meta: &'static Metadata) {
    // A name must find the shorter of two structs. The bus may give a topic that was made another type later.
    if meta.with_biases.is_none() && !lock(&MADE).iter().any(|made| std::ptr::eq(*made, meta)) {
        lock(&USED).insert(meta.name().into(), meta);
    }
}

fn leak(text: &str) -> &'static CStr {
    Box::leak(CString::new(text).unwrap_or_default().into_boxed_c_str())
}

fn make(Definition { name, schema, settings, .. }: Definition) -> Result<&'static Metadata> {
    let mut made = lock(&MADE);
    if let Some(same) = made.iter().find(|meta| meta.name() == name && meta.schema() == Some(schema)) {
        return Ok(same);
    }
    let structure = structure_of(Schema::parsed_before(schema));
    let size = in_struct(&structure, MOST_ALIGNMENT).size.try_into();
    let size = size.map_err(|_| Failure::new(libc::EOVERFLOW, format!("`{name}` is over 65535 bytes in C")))?;
    let definition = Definition { settings, ..Definition::new("", schema.to_vec().leak()) };
    let meta = Box::leak(Box::new(Metadata::generated(leak(name), size, leak(&format(&structure)), definition)));
    made.push(meta);
    Ok(meta)
}

/// Looks in the program, then among the standard topics, then on the bus.
pub fn find(name: &str) -> Result<&'static Metadata> {
    let used = lock(&USED).get(name).copied();
    if let Some(meta) = used.or_else(|| STANDARD.iter().copied().find(|meta| meta.name() == name)) {
        return Ok(meta);
    }
    let mut found = None;
    bus()?.for_each_definition(|definition, is_left| {
        if definition.name == name && !(is_left && found.is_some()) {
            found = Some(make(definition));
        }
    })?;
    found.unwrap_or_else(|| Err(Failure::new(libc::ENOENT, format!("there is no topic `{}`", name.escape_debug()))))
}

/// [`find`] for a name that may end in an instance. Some names end in digits themselves, as `sensor_pm25` does.
pub fn find_with_instance(name: &str) -> Result<&'static Metadata> {
    let digits = name.bytes().rev().take(2).take_while(u8::is_ascii_digit).count();
    find(name).or_else(|failure| (1..=digits).find_map(|cut| find(&name[..name.len() - cut]).ok()).ok_or(failure))
}
