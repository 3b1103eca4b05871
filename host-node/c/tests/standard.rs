//! Generates `include/sensor/` and `src/standard.rs` from the Rust definitions, and fails if the files differ.
//!
//! `ORBUS_REGENERATE=1 cargo test -p orbus-c --test standard` writes them.

use orbus_host::Bus;
use orbus_host::schema::Schema;
use orbus_msg::{Struct, c};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const NOTICE: &str = "Generated from the Rust definitions by host-node/c/tests/standard.rs. Do not edit.";

/// NuttX's header and struct for a topic, where they are not named as it is. All lack `sensor_` here.
const EXCEPTIONS: &[(&str, &str, &[&str])] = &[
    ("accel", "accel", &["linear_accel"]),
    ("angle", "angle", &["hinge_angle"]),
    ("gesture", "event", &["glance_gesture", "offbody_detector", "pickup_gesture", "wake_gesture", "wrist_tilt"]),
    ("motion", "event", &["motion_detect", "significant_motion", "step_detector", "tilt_detector"]),
    ("rotation", "orientation", &["device_orientation", "orientation"]),
    ("temp", "temp", &["ambient_temp"]),
];

/// NuttX has these a second time, with `_uncal` and the same struct.
const WITH_TWIN: &str =
    "glance_gesture light linear_accel offbody_detector pickup_gesture tilt_detector wake_gesture wrist_tilt";

fn header_and_struct(topic: &str) -> (&str, &str) {
    let usual = if topic.starts_with("gnss") { "gnss" } else { topic.trim_end_matches("_uncal") };
    let exception = EXCEPTIONS.iter().find(|(.., topics)| topics.contains(&topic));
    exception.map_or((usual, topic), |(header, structure, _)| (header, structure))
}

fn tag_of(layout: &Struct) -> String {
    match layout.name.as_str() {
        "info" => "satellite".into(),
        "location" => "sensor_gnss".into(),
        name => format!("sensor_{name}"),
    }
}

/// Adds a struct after those that it nests.
fn define(layout: &Struct, structs: &mut Vec<String>) {
    for field in &layout.fields {
        if let orbus_msg::Type::Struct(nested) = &field.ty {
            define(nested, structs);
        }
    }
    let text = c::structure(layout, &tag_of);
    if !structs.contains(&text) {
        structs.push(text);
    }
}

fn header(name: &str, include: &str, body: &str) -> (String, String) {
    let guard = format!("ORBUS_SENSOR_{}_H", name.to_uppercase());
    let text =
        format!("/* {NOTICE} */\n\n#ifndef {guard}\n#define {guard}\n\n#include <{include}>\n\n{body}\n#endif\n");
    (format!("include/sensor/{name}.h"), text)
}

/// A struct's sizes and format, as `standard_topics!` takes them.
fn described(layout: &Struct) -> String {
    let [narrow, wide] = [4, 8].map(|alignment| c::in_struct(layout, alignment).size);
    format!("[{narrow} {wide}] c\"{}\"", c::format(layout))
}

fn standard_schemas() -> BTreeMap<String, Vec<u8>> {
    let (folder, mut schemas) = (tempfile::tempdir().unwrap(), BTreeMap::new());
    let empty_bus = Bus::open_at(folder.path().join("bus")).unwrap();
    empty_bus.for_each_definition(|topic, _| _ = schemas.insert(topic.name.into(), topic.schema.into())).unwrap();
    schemas
}

fn files() -> BTreeMap<String, String> {
    let (mut structs, mut declarations, mut table) = (Vec::new(), BTreeMap::<String, String>::new(), String::new());
    for (name, schema) in standard_schemas() {
        let topic = name.strip_prefix("sensor_").unwrap();
        let (file, structure) = header_and_struct(topic);
        let layout = Struct::of(structure, Schema::parse(&schema).unwrap().root());
        define(&layout, &mut structs);
        let (constant, mut tags, mut row) = (name.to_uppercase(), tag_of(&layout), described(&layout));
        if let Some(shorter) = structure.strip_suffix("_uncal") {
            let mut calibrated = layout.clone();
            calibrated.fields.retain(|field| !field.name.ends_with("_bias"));
            (tags, row) =
                (format!("sensor_{shorter} or struct {tags}"), format!("{} or {row}", described(&calibrated)));
        }
        let twin = WITH_TWIN.split(' ').any(|own| own == topic).then(|| format!("{name}_uncal"));
        for name in [name.clone()].into_iter().chain(twin) {
            // The macro makes it an error to include a generated header of the same name too.
            *declarations.entry(file.into()).or_default() +=
                &format!("#define g_orb_{name} g_orb_{name}\nORB_DECLARE({name}); /* struct {tags} */\n");
            table += &format!("    g_orb_{name} c\"{name}\" {constant} {row};\n");
        }
    }
    let table = format!(
        "//! {NOTICE}\n\nuse crate::metadata::{{Metadata, standard_topics}};\n\nstandard_topics! {{\n{table}}}\n"
    );
    let headers = declarations.iter().map(|(name, body)| header(name, "uORB/uORB.h", body));
    headers.chain([header("structs", "stdint.h", &structs.join("\n")), ("src/standard.rs".into(), table)]).collect()
}

#[test]
fn the_standard_topics_are_up_to_date() {
    let (root, files) = (Path::new(env!("CARGO_MANIFEST_DIR")), files());
    if std::env::var_os("ORBUS_REGENERATE").is_some() {
        files.iter().for_each(|(path, text)| std::fs::write(root.join(path), text).unwrap());
    }
    let present = root.join("include/sensor").read_dir().unwrap();
    let present = present.map(|file| format!("include/sensor/{}", file.unwrap().file_name().display()));
    let is_stale = |path: &String| std::fs::read_to_string(root.join(path)).ok().as_ref() != files.get(path);
    let stale: BTreeSet<_> = files.keys().cloned().chain(present).filter(is_stale).collect();
    assert!(stale.is_empty(), "run this test with ORBUS_REGENERATE=1, as these are stale: {stale:?}");
}
