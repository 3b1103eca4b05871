//! A message as a C struct, and as uORB's format string.

use super::names::identifier;
use super::places::{Member, in_struct};
use crate::layout::{Constant, Field, Literal, Struct, Type, scalar_name};
use orbus_core::schema::Scalar;

/// A comment stays text: nothing in it ends it, is a trigraph or turns the direction of writing.
fn comment(indent: &str, text: &str) -> String {
    let is_turn =
        |letter| matches!(letter, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_shown = |letter: &char| !letter.is_control() && !is_turn(*letter);
    let line = |line: &str| {
        let words: Vec<String> = line.split_whitespace().map(|word| word.chars().filter(is_shown).collect()).collect();
        let text = words.join(" ").replace("*/", "* /").replace("/*", "/ *").replace("??", "? ? ");
        format!("{indent}/* {text} */\n")
    };
    text.lines().filter(|line| !line.trim().is_empty()).map(line).collect()
}

fn scalar(scalar: Scalar) -> String {
    match scalar {
        Scalar::F32 => "float".into(),
        Scalar::F64 => "double".into(),
        Scalar::Bool | Scalar::Char => scalar_name(scalar).into(),
        _ => format!("{}_t", scalar_name(scalar)),
    }
}

pub(super) fn value(constant: &Constant) -> String {
    match (constant.value, constant.scalar) {
        (Literal::Bool(value), _) => value.to_string(),
        (Literal::Float(value), Scalar::F32) => format!("({:?}f)", value as f32),
        (Literal::Float(value), _) => format!("({value:?})"),
        (Literal::Integer(value), Scalar::Char) => format!("'\\{value:o}'"),
        (Literal::Integer(value), _) if value == i64::MIN.into() => "INT64_MIN".into(),
        (Literal::Integer(value), _) if value < 0 => format!("({value})"),
        (Literal::Integer(value), _) if value > i64::MAX.into() => format!("{value}u"),
        (Literal::Integer(value), _) => value.to_string(),
    }
}

fn field(field: &Field, tag_of: &dyn Fn(&Struct) -> String) -> String {
    let ty = match &field.ty {
        Type::Scalar(item) => scalar(*item),
        Type::Struct(nested) => format!("struct {}", tag_of(nested)),
    };
    let length = field.length.map(|length| format!("[{length}]")).unwrap_or_default();
    let declaration = format!("  {ty} {}{length};", identifier(&field.name));
    match comment(" ", if field.doc.is_empty() { &field.unit } else { &field.doc }) {
        beside if beside.lines().count() == 1 => declaration + &beside,
        _ => format!("{}{declaration}\n", comment("  ", &field.doc)),
    }
}

/// A system header may have a macro of the same name.
fn member_constant(constant: &Constant) -> String {
    let (name, ty) = (identifier(&constant.name), scalar(constant.scalar));
    format!("#ifndef {name}\n  static constexpr {ty} {name} = {};\n#endif\n", value(constant))
}

pub(super) fn macro_constant(name: &str, constant: &Constant) -> String {
    format!("{}#define {name} {}\n", comment("", &constant.doc), value(constant))
}

/// The definition of a struct, with its constants for C++. `tag_of` names it and those that it nests.
pub fn structure(layout: &Struct, tag_of: &dyn Fn(&Struct) -> String) -> String {
    let fields: String = layout.fields.iter().map(|item| field(item, tag_of)).collect();
    let mut constants: String = layout.constants.iter().map(member_constant).collect();
    if !constants.is_empty() {
        constants = format!("#ifdef __cplusplus\n{constants}#endif\n");
    }
    format!("{}struct {} {{\n{fields}{constants}}};\n", comment("", &layout.doc), tag_of(layout))
}

fn conversions(Member { path, scalar, length, .. }: &Member) -> Vec<String> {
    let conversion = match scalar {
        Scalar::Bool => "hhb",
        Scalar::Char => "c",
        Scalar::U8 => "hhu",
        Scalar::U16 => "hu",
        Scalar::U32 => "u",
        Scalar::U64 | Scalar::Time => "llu",
        Scalar::I8 => "hhd",
        Scalar::I16 => "hd",
        Scalar::I32 => "d",
        Scalar::I64 => "lld",
        Scalar::F32 => "hf",
        Scalar::F64 => "f",
    };
    match length {
        None => vec![format!("{path}:%{conversion}")],
        Some(length) if *scalar == Scalar::Char => vec![format!("{path}:%{length}s")],
        Some(length) => (0..*length).map(|index| format!("{path}[{index}]:%{conversion}")).collect(),
    }
}

/// The integer that a conversion such as `%hhu` stands for, on a machine whose `long` has `long` bytes.
pub fn integer(modifier: &str, letter: char, long: usize) -> Option<Scalar> {
    use Scalar::*;
    let (_, size) =
        [("hh", 1), ("h", 2), ("", 4), ("l", long), ("ll", 8)].into_iter().find(|(own, _)| *own == modifier)?;
    let scalars = match letter {
        'd' | 'i' => [I8, I16, I32, I64],
        'u' | 'x' | 'X' => [U8, U16, U32, U64],
        _ => return None,
    };
    scalars.into_iter().find(|scalar| scalar.size() == size)
}

/// The `o_format` that describes the struct.
pub fn format(layout: &Struct) -> String {
    in_struct(layout, 1).members.iter().flat_map(conversions).collect::<Vec<_>>().join(",")
}
