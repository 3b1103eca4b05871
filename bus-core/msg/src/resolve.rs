//! Joins the messages of several files: nested types, topics and limits.

use crate::error::{Fault, Faults, quote};
use crate::layout::{Field, LayoutError, Struct, Type, scalar_named};
use crate::parse::{Draft, FieldLine, is_identifier, parse};
use orbus_core::link::is_topic_name;
use orbus_core::schema::values::is_time_name;
use orbus_core::schema::{MAX_NESTING, Scalar};
use orbus_core::{Retention, Settings};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What one .msg file defines.
#[derive(Clone, Debug)]
pub struct Message {
    /// The file.
    pub path: PathBuf,
    /// Its type, named in Pascal case.
    pub layout: Arc<Struct>,
    /// Its topics. It has none if it is only a part of other messages.
    pub topics: Vec<String>,
    /// Its queue length, and PX4's retention for that.
    pub settings: Settings,
}

/// `esc_report` and `EscReport` name the same type.
pub(crate) fn pascal_case(name: &str) -> String {
    let capitalise =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect();
    name.split('_').map::<String, _>(capitalise).collect()
}

/// PX4's rule: `_` before each capital but the first, and none before digits.
pub(crate) fn snake_case(name: &str) -> String {
    let mut topic = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !topic.is_empty() && !topic.ends_with('_') {
            topic.push('_');
        }
        topic.push(letter.to_ascii_lowercase());
    }
    topic
}

struct Resolver<'a> {
    drafts: BTreeMap<String, &'a Draft>,
    /// `None` for one that has an error.
    done: HashMap<String, Option<Arc<Struct>>>,
    /// The messages that hold the one in hand, outermost first.
    within: Vec<String>,
    nested: HashSet<String>,
    faults: &'a mut Vec<Fault>,
}

impl Resolver<'_> {
    fn type_of(&mut self, field: &FieldLine) -> Result<Option<Type>, String> {
        if let Some(scalar) = scalar_named(&field.type_name) {
            return Ok(Some(Type::Scalar(scalar)));
        }
        let name = pascal_case(&field.type_name);
        if !self.drafts.contains_key(&name) {
            let remedy = match field.type_name.as_str() {
                "string" | "wstring" => "write text as `char[LENGTH]`".into(),
                _ => format!("it is not bool, char, int8 to uint64, float32 or float64, and there is no {name}.msg"),
            };
            return Err(format!("unknown type {}: {remedy}", quote(&field.type_name)));
        }
        if self.within.contains(&name) {
            return Err(format!("{name} holds itself: {} > {name}", self.within.join(" > ")));
        }
        if self.within.len() > MAX_NESTING {
            return Err(LayoutError::Nesting.to_string());
        }
        self.nested.insert(name.clone());
        Ok(self.layout(&name).map(Type::Struct))
    }

    fn field(&mut self, path: &Path, line: &FieldLine) -> Option<Field> {
        let checked = self.type_of(line).and_then(|ty| match (is_time_name(&line.name), ty, line.length) {
            (true, Some(ty), length) if ty != Type::Scalar(Scalar::U64) || length.is_some() => {
                Err(format!("`{}` must be one uint64, of microseconds", line.name))
            }
            (_, ty, _) => Ok(ty),
        });
        let ty = checked.map_err(|cause| self.faults.push(Fault::new(path, line.line, cause))).ok()??;
        Some(Field { unit: line.unit.clone(), doc: line.doc.clone(), ..Field::new(&line.name, ty, line.length) })
    }

    fn layout(&mut self, name: &str) -> Option<Arc<Struct>> {
        if let Some(done) = self.done.get(name) {
            return done.clone();
        }
        let draft = *self.drafts.get(name)?;
        self.within.push(name.into());
        let fields: Vec<_> = draft.fields.iter().map(|line| self.field(&draft.path, line)).collect();
        self.within.pop();
        let layout = fields.into_iter().collect::<Option<_>>().filter(|_| !draft.is_faulty).map(|fields| {
            let (constants, doc) = (draft.constants.clone(), draft.doc.trim().into());
            Arc::new(Struct { name: name.into(), fields, constants, doc })
        });
        self.done.insert(name.into(), layout.clone());
        layout
    }
}

/// The topics of a message, each with the line that names it.
fn topics(draft: &Draft, layout: &Struct, is_nested: bool) -> Result<Vec<(Option<usize>, String)>, String> {
    let has_timestamp = layout.fields.iter().any(|field| field.name == "timestamp");
    let is_part = draft.topics.is_empty() && is_nested && (!has_timestamp || draft.section.is_some());
    if !has_timestamp && !is_part {
        return Err("a message needs the field `uint64 timestamp`, unless another given file nests it; \
                    where PX4 adds that by itself, use `add_timestamps()` or `--add-timestamps`"
            .into());
    }
    if has_timestamp {
        layout.schema().map_err(|error| format!("{} cannot be a message: {error}", layout.name))?;
    }
    if is_part || !draft.topics.is_empty() {
        return Ok(draft.topics.iter().map(|(line, name)| (Some(*line), name.clone())).collect());
    }
    let topic = Some(snake_case(&draft.name)).filter(|topic| is_topic_name(topic));
    Ok(vec![(None, topic.ok_or("the file's name is too long for a topic; name one with `# TOPICS`")?)])
}

/// Reads the texts of .msg files that may use each other's types, each with its file's path.
pub fn resolve<'a>(files: impl IntoIterator<Item = (&'a Path, &'a str)>) -> Result<Vec<Message>, Faults> {
    let mut faults = Vec::new();
    let messages = resolve_noting(files, false, &mut faults);
    Faults::unless_any(faults, messages)
}

pub(crate) fn resolve_noting<'a>(
    files: impl IntoIterator<Item = (&'a Path, &'a str)>,
    adds_timestamps: bool,
    faults: &mut Vec<Fault>,
) -> Vec<Message> {
    let mut parsed: Vec<_> = files.into_iter().flat_map(|(path, text)| parse(path, text, faults)).collect();
    if adds_timestamps {
        parsed.iter_mut().for_each(Draft::add_timestamp);
    }
    let mut drafts = BTreeMap::<String, &Draft>::new();
    for draft in &parsed {
        let name = pascal_case(&draft.name);
        if !is_identifier(&draft.name) || !is_identifier(&name) {
            let cause = "a file's name is its type's, so it has ASCII letters, digits and `_`, and a letter first";
            faults.push(Fault::new(&draft.path, draft.section, cause));
        } else if let Some(first) = drafts.get(&name) {
            faults.push(Fault::new(&draft.path, draft.section, format!("{} defines {name} too", first.path.display())));
        } else {
            drafts.insert(name, draft);
        }
    }
    let mut resolver =
        Resolver { drafts: drafts.clone(), done: HashMap::new(), within: Vec::new(), nested: HashSet::new(), faults };
    let layouts: Vec<_> = drafts.iter().filter_map(|(name, draft)| Some((*draft, resolver.layout(name)?))).collect();

    let (nested, mut owners, mut messages) = (resolver.nested, HashMap::new(), Vec::new());
    for (draft, layout) in layouts {
        let named = topics(draft, &layout, nested.contains(&layout.name));
        let named = named.map_err(|cause| faults.push(Fault::new(&draft.path, draft.section, cause)));
        let mut topics = Vec::new();
        for (line, topic) in named.unwrap_or_default() {
            // Their constants are in capitals, so topics must differ in more than case.
            match owners.insert(topic.to_ascii_uppercase(), layout.name.clone()) {
                None => topics.push(topic),
                Some(owner) if owner == layout.name && topics.contains(&topic) => {}
                Some(owner) => {
                    faults.push(Fault::new(&draft.path, line, format!("{owner} has the topic `{topic}` too")))
                }
            }
        }
        let queue = draft.queue.unwrap_or(1);
        let retention = if queue == 1 { Retention::WhilePublished } else { Retention::None };
        let settings = Settings { queue, retention, ..Settings::DEFAULT };
        messages.push(Message { path: draft.path.clone(), layout, topics, settings });
    }
    messages
}
