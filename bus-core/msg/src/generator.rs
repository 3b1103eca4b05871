//! What a build script calls.

use crate::error::{Fault, Faults};
use crate::layout::{Struct, Type};
use crate::parse::is_identifier;
use crate::resolve::{Message, pascal_case};
use crate::{c, rust};
use orbus_core::link::is_topic_name;
use orbus_core::schema::Scalar;
use orbus_core::{Retention, Settings};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// Turns a folder of .msg files into the messages and topics that `include_messages!()` declares.
///
/// An error fails the build, with its file, line and cause.
pub fn generate(folder: impl AsRef<Path>) {
    Generator::new(folder).generate();
}

/// [`generate`] with options.
///
/// ```no_run
/// orbus_msg::Generator::new("msg")
///     .prefix("px4_")
///     .retained("home_position")
///     .expires("actuator_motors", std::time::Duration::from_millis(50))
///     .time_field("VehicleStatus", "armed_time")
///     .generate();
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "end with `.generate()`"]
pub struct Generator {
    paths: Vec<PathBuf>,
    name: String,
    prefix: String,
    adds_timestamps: bool,
    retained: Vec<String>,
    expiring: Vec<(String, Duration)>,
    time_fields: Vec<(String, String)>,
}

impl Generator {
    /// For a folder of .msg files with its subfolders, or for one file.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self { name: "messages".into(), ..Self::default() }.with(path)
    }

    /// Adds another folder or file.
    pub fn with(mut self, path: impl AsRef<Path>) -> Self {
        self.paths.push(path.as_ref().into());
        self
    }

    /// Names this set for `include_messages!("name")`, where a crate has several.
    pub fn named(mut self, name: &str) -> Self {
        self.name = name.into();
        self
    }

    /// Puts this before each topic's name on the bus. The Rust names stay as they are.
    pub fn prefix(mut self, prefix: &str) -> Self {
        self.prefix = prefix.into();
        self
    }

    /// Gives every file that lacks it `uint64 timestamp`, as early releases of PX4 did.
    pub fn add_timestamps(mut self) -> Self {
        self.adds_timestamps = true;
        self
    }

    /// Keeps a topic's newest sample even after its publisher has exited.
    pub fn retained(mut self, topic: &str) -> Self {
        self.retained.push(topic.into());
        self
    }

    /// Never delivers a sample of this topic that is older than `age`, which is at most 71 minutes.
    pub fn expires(mut self, topic: &str, age: Duration) -> Self {
        self.expiring.push((topic.into(), age));
        self
    }

    /// Marks a `uint64` field of a message as microseconds of the local clock, which links convert.
    pub fn time_field(mut self, message: &str, field: &str) -> Self {
        self.time_fields.push((pascal_case(message), field.into()));
        self
    }

    fn mark_time(messages: &mut [Message], (name, field): &(String, String)) -> Result<(), String> {
        let message = messages.iter_mut().find(|message| message.layout.name == *name);
        let Struct { fields, .. } = Arc::make_mut(&mut message.ok_or(format!("there is no message {name}"))?.layout);
        let found = fields.iter_mut().find(|own| own.name == *field).ok_or(format!("{name} has no field `{field}`"))?;
        if field == "timestamp_utc" || !matches!(found.ty, Type::Scalar(Scalar::U64 | Scalar::Time)) {
            return Err(format!("`{field}` of {name} is no uint64 of the local clock, so it cannot be a time field"));
        }
        found.ty = Type::Scalar(Scalar::Time);
        Ok(())
    }

    /// Applies the time marks, and says what is wrong with the options.
    fn apply(&self, messages: &mut [Message]) -> Vec<String> {
        let mut causes: Vec<_> =
            self.time_fields.iter().filter_map(|mark| Self::mark_time(messages, mark).err()).collect();
        let topics = || messages.iter().flat_map(|message| &message.topics);
        for topic in self.retained.iter().chain(self.expiring.iter().map(|(topic, _)| topic)) {
            if !topics().any(|known| known == topic) {
                causes.push(format!("there is no topic `{topic}` (name it without the prefix)"));
            }
        }
        for (topic, _) in self.expiring.iter().filter(|(_, age)| !(1..=u32::MAX.into()).contains(&age.as_micros())) {
            causes.push(format!("the expiry of `{topic}` must be from 1 µs to 71 minutes"));
        }
        let bad_name = topics().map(|topic| format!("{}{topic}", self.prefix)).find(|name| !is_topic_name(name));
        causes
            .extend(bad_name.map(|name| format!("`{name}` is no topic name: it has up to 63 letters, digits and `_`")));
        causes
    }

    fn read(&self) -> Result<Vec<Message>, Faults> {
        crate::read_with(&self.paths, self.adds_timestamps)
    }

    /// Applies the options, whose errors are laid at `origin`.
    fn configure(&self, mut messages: Vec<Message>, origin: &str) -> Result<Vec<Message>, Faults> {
        let faults = self.apply(&mut messages).into_iter().map(|cause| Fault::new(origin.as_ref(), None, cause));
        Faults::unless_any(faults.collect(), messages)
    }

    fn settings(&self, message: &Message, topic: &String) -> Settings {
        let retention = if self.retained.contains(topic) { Retention::Always } else { message.settings.retention };
        let age = self.expiring.iter().rfind(|(own, _)| own == topic);
        Settings { retention, expiry: age.map_or(0, |(_, age)| age.as_micros() as u32), ..message.settings }
    }

    fn source_of(&self, messages: Vec<Message>) -> Result<String, Faults> {
        let mut source = String::new();
        let mut write = |message: &Message| {
            rust::structure(&mut source, &message.layout)?;
            message.topics.iter().try_for_each(|topic| {
                rust::topic(&mut source, &message.layout, (&self.prefix, topic), self.settings(message, topic))
            })
        };
        self.configure(messages, "build.rs")?.iter().try_for_each(&mut write).expect("a String takes any text");
        Ok(source)
    }

    /// The Rust source.
    pub fn source(&self) -> Result<String, Faults> {
        self.source_of(self.read()?)
    }

    /// A C header for each message: its path in an include folder, and its text. `ORB_ID` takes a topic's prefix too.
    pub fn c_headers(&self) -> Result<Vec<(PathBuf, String)>, Faults> {
        if !is_identifier(&format!("_{}", self.prefix)) {
            let cause = "in C, a prefix has only ASCII letters, digits and `_`";
            return Err(Faults(vec![Fault::new("options".as_ref(), None, cause)]));
        }
        c::headers(&self.configure(self.read()?, "options")?, |message| {
            let named = |topic| (format!("{}{topic}", self.prefix), self.settings(message, topic));
            message.topics.iter().map(named).collect()
        })
    }

    /// Writes the source for `include_messages!`. An error fails the build, with its file, line and cause.
    pub fn generate(self) {
        let folder = std::env::var_os("OUT_DIR").expect("`generate` is for build scripts, which have OUT_DIR");
        let output = Path::new(&folder).join(format!("orbus_{}.rs", self.name));
        let messages = self.read();
        // A single file may nest those beside it.
        for path in self.paths.iter().chain(messages.iter().flatten().map(|message| &message.path)) {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        let write =
            |source| std::fs::write(&output, source).map_err(|error| Faults(vec![Fault::new(&output, None, error)]));
        if let Err(Faults(faults)) = messages.and_then(|messages| self.source_of(messages)).and_then(write) {
            faults.iter().for_each(|fault| println!("cargo::error={fault}"));
        }
    }
}
