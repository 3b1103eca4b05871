//! A schema as the text of a .msg file.

use crate::layout::scalar_name;
use crate::resolve::pascal_case;
use orbus_core::Definition;
use orbus_core::link::split_address;
use orbus_core::schema::values::is_time_name;
use orbus_core::schema::{FieldInfo, Kind, Scalar, Schema, Type};

#[derive(Default)]
struct Printer {
    /// The name and the text of each nested type. A schema has no type names, so its first field names it.
    nested: Vec<(String, String)>,
}

impl Printer {
    fn name_for(&mut self, field: &FieldInfo, ty: Type, owner: &str) -> String {
        let mut name = pascal_case(&format!("{owner}_{}", field.name()));
        let text = self.fields(ty, &name);
        if let Some((known, _)) = self.nested.iter().find(|(_, other)| *other == text) {
            return known.clone();
        }
        while self.nested.iter().any(|(other, _)| *other == name) || name == pascal_case(owner) {
            name += "Part";
        }
        self.nested.push((name.clone(), text));
        name
    }

    fn field(&mut self, field: &FieldInfo, owner: &str) -> String {
        let (mut ty, mut lengths, mut notes) = (field.ty, Vec::new(), Vec::new());
        let item = loop {
            match ty.kind() {
                Kind::Array(length, item) => {
                    lengths.push(length);
                    ty = item;
                }
                Kind::List(capacity, item) => {
                    notes.push("a vector on the bus, which a .msg file cannot declare".into());
                    lengths.push(capacity);
                    ty = item;
                }
                Kind::Text(capacity) => {
                    notes.push("text with a length on the bus, which a .msg file cannot declare".into());
                    lengths.push(capacity);
                    break "char".into();
                }
                Kind::Enum(scalar, variants) => {
                    let names: Vec<_> = variants.map(|(name, value)| format!("{name} = {value}")).collect();
                    notes.push(format!("an enum on the bus, which a .msg file cannot declare: {}", names.join(", ")));
                    break scalar_name(scalar).into();
                }
                Kind::Scalar(Scalar::Time) if !is_time_name(field.name()) => {
                    notes.push("a time field".into());
                    break "uint64".into();
                }
                Kind::Scalar(scalar) => break scalar_name(scalar).into(),
                Kind::Struct(_) => break self.name_for(field, ty, owner),
            };
        };
        if lengths.len() > 1 {
            notes.push(format!("arrays of {lengths:?} items within each other on the bus"));
        }
        let length =
            if lengths.is_empty() { String::new() } else { format!("[{}]", lengths.iter().product::<usize>()) };
        let unit = if field.unit().is_empty() { String::new() } else { format!("[{}] ", field.unit()) };
        let comment = format!("{unit}{}", notes.join("; "));
        format!(
            "{item}{length} {}{}{}\n",
            field.name(),
            if comment.is_empty() { "" } else { " # " },
            comment.trim_end()
        )
    }

    fn fields(&mut self, ty: Type, owner: &str) -> String {
        let mut fields: Vec<_> = ty.fields().collect();
        fields.sort_by_key(|field| field.position);
        fields.iter().map(|field| self.field(field, owner)).collect()
    }
}

/// A topic's definition as a .msg file. Nested types follow it under `MSG: Name`, as [`read`](crate::read) takes them.
///
/// A comment says where the bus's type is one that .msg files lack. The schema must be valid.
pub fn show(definition: &Definition) -> String {
    let (topic, mut printer) = (split_address(definition.name).1, Printer::default());
    let owner = format!("{}{topic}", if topic.starts_with(char::is_alphabetic) { "" } else { "topic_" });
    let mut text = printer.fields(Schema::parsed_before(definition.schema).root(), &owner);
    if definition.settings.queue != 1 {
        text += &format!("\nuint32 ORB_QUEUE_LENGTH = {}\n", definition.settings.queue);
    }
    text += &format!("\n# TOPICS {topic}\n");
    for (name, fields) in printer.nested.iter().rev() {
        text += &format!("{}\nMSG: {name}\n{fields}", "=".repeat(80));
    }
    text
}
