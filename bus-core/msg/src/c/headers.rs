//! A header for each .msg file, named as in PX4. It defines its topics too, so nothing else is compiled or linked.

use super::places::{MAX_SIZE, in_struct};
use super::text::{format, macro_constant, structure};
use crate::error::{Fault, Faults};
use crate::layout::{Struct, Type};
use crate::resolve::{Message, snake_case};
use orbus_core::Settings;
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

fn tag_of(layout: &Struct) -> String {
    format!("{}_s", snake_case(&layout.name))
}

fn file_of(layout: &Struct) -> String {
    format!("{}.h", snake_case(&layout.name))
}

fn includes(layout: &Struct) -> String {
    let nested = layout.fields.iter().filter_map(|field| match &field.ty {
        Type::Struct(nested) => Some(format!("#include \"{}\"\n", file_of(nested))),
        Type::Scalar(_) => None,
    });
    nested.collect::<BTreeSet<_>>().into_iter().collect()
}

fn topics(layout: &Struct, topics: &[(String, Settings)]) -> Result<String, String> {
    let (tag, size) = (tag_of(layout), in_struct(layout, size_of::<u64>()).size);
    if size > MAX_SIZE {
        return Err(format!("struct {tag} would take {size} bytes, and a C message has at most {MAX_SIZE}"));
    }
    let schema: Vec<_> = layout.schema().map_err(|error| error.to_string())?.iter().map(u8::to_string).collect();
    let rows: String = schema.chunks(24).map(|row| format!("  {},\n", row.join(", "))).collect();
    let mut text = format!("\nstatic const uint8_t orb_schema_{tag}[] = {{\n{rows}}};\n");
    text += &format!("__extension__ static const char orb_format_{tag}[] =\n  \"{}\";\n", format(layout));
    for (name, Settings { queue, retention, expiry, .. }) in topics {
        // The library has symbols for the standard topics, some of whose names PX4 uses too.
        text += &format!("\n#define g_orb_{name} orb_generated_{name}\n");
        text += &format!("ORB_DEFINE_GENERATED({name}, {tag}, {queue}u, {}u, {expiry}u)\n", *retention as u32);
    }
    Ok(text)
}

/// `taken` holds the names that other headers define.
fn header(layout: &Struct, named: &[(String, Settings)], taken: &mut HashSet<String>) -> Result<String, String> {
    let stem = snake_case(&layout.name).to_ascii_uppercase();
    let mut take = |name: String| match taken.insert(name.clone()) {
        true => Ok(name),
        false => Err(format!("in C, another message has the name {name} too; rename one")),
    };
    let guard = take(format!("ORB_TOPICS_{stem}_H"))?;
    let mut text =
        format!("/* Written by `orbus msg gen --c`. Do not edit. */\n\n#ifndef {guard}\n#define {guard}\n\n");
    text += &format!("#include <uORB/uORB.h>\n{}\n", includes(layout));
    for constant in &layout.constants {
        text += &macro_constant(&take(format!("{stem}_{}", constant.name))?, constant);
    }
    text += if layout.constants.is_empty() { "" } else { "\n" };
    text += &structure(layout, &tag_of);
    if !named.is_empty() {
        text += &topics(layout, named)?;
    }
    Ok(text + "\n#endif\n")
}

/// Each header's path in an include folder, and its text. `topics_of` gives a message's topics by their names on the bus.
pub fn headers(
    messages: &[Message],
    topics_of: impl Fn(&Message) -> Vec<(String, Settings)>,
) -> Result<Vec<(PathBuf, String)>, Faults> {
    let (mut headers, mut faults, mut taken) = (Vec::new(), Vec::new(), HashSet::new());
    for message in messages {
        match header(&message.layout, &topics_of(message), &mut taken) {
            Ok(text) => headers.push((PathBuf::from("uORB/topics").join(file_of(&message.layout)), text)),
            Err(cause) => faults.push(Fault::new(&message.path, None, cause)),
        }
    }
    Faults::unless_any(faults, headers)
}
