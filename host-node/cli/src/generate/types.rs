//! Finds the type of a topic that a command is about to publish.

use crate::selector::{Meaning, Selector};
use anyhow::{Result, anyhow};
use orbus_core::link::split_address;
use orbus_host::{Bus, Definition};
use orbus_logs::Channel;
use std::path::Path;

/// The definitions of .msg files, of the bus and of the standard sensors, which prevail in that order.
#[derive(Default)]
pub struct Types {
    from_files: Vec<Channel>,
    /// That of a .msg file which was named alone, and so serves a topic of any name.
    for_any_topic: Option<Channel>,
    others: Vec<Channel>,
    /// Those of `others` that a publisher has left on the bus, and that the next one may replace.
    leftovers: Vec<Channel>,
    /// What is put before a name when it is published.
    pub prefix: String,
    /// `others` without regard to the prefix. They tell what is a topic's name, and not its type.
    unprefixed: Vec<Channel>,
}

fn channel(Definition { name, instance, schema, settings, .. }: Definition) -> Channel {
    Channel { topic: name.into(), instance, schema: schema.into(), settings }
}

fn named(meaning: &Meaning, like: &Channel) -> Channel {
    Channel { topic: meaning.topic.clone(), instance: meaning.instance.unwrap_or(0), ..like.clone() }
}

/// The definition for the likeliest meaning that has one, from its own instance if possible.
fn find_among(channels: &[Channel], selector: &Selector) -> Option<Channel> {
    selector.meanings.iter().find_map(|meaning| {
        let of_topic = channels.iter().filter(|known| split_address(&known.topic).1 == split_address(&meaning.topic).1);
        let distance =
            |known: &&Channel| (known.topic != meaning.topic, known.instance != meaning.instance.unwrap_or(0));
        of_topic.min_by_key(distance).map(|known| named(meaning, known))
    })
}

impl Types {
    pub fn new(bus: &Bus, msg: Option<&Path>) -> Result<Self> {
        let mut types = Self::default();
        for message in orbus_msg::read(msg.as_slice()).map_err(|faults| anyhow!("{faults}"))? {
            for topic in &message.topics {
                let schema = message.layout.schema()?;
                let found = channel(Definition { settings: message.settings, ..Definition::new(topic, &schema) });
                if Some(message.path.as_path()) == msg {
                    types.for_any_topic.get_or_insert_with(|| found.clone());
                }
                types.from_files.push(found);
            }
        }
        bus.for_each_definition(|definition, is_leftover| {
            types.others.push(channel(definition));
            types.leftovers.extend(is_leftover.then(|| channel(definition)));
        })?;
        Ok(types)
    }

    /// The same for names that get a prefix when they are published. A .msg file serves with or without it.
    pub fn behind(mut self, prefix: &str) -> Self {
        let stripped = |channels: &[Channel]| -> Vec<_> {
            let strip = |known: &Channel| {
                let (address, name) = known.topic.split_at(known.topic.len() - split_address(&known.topic).1.len());
                Some(Channel { topic: format!("{address}{}", name.strip_prefix(prefix)?), ..known.clone() })
            };
            channels.iter().filter_map(strip).collect()
        };
        self.from_files = [stripped(&self.from_files), self.from_files].concat();
        let (others, leftovers) = (stripped(&self.others), stripped(&self.leftovers));
        Self { others, leftovers, unprefixed: self.others, prefix: prefix.into(), ..self }
    }

    pub fn is_name(&self, selector: &Selector) -> bool {
        self.find_by_name(selector).or_else(|| find_among(&self.unprefixed, selector)).is_some()
    }

    /// The definition of a topic that is known by this name.
    fn find_by_name(&self, selector: &Selector) -> Option<Channel> {
        find_among(&self.from_files, selector).or_else(|| find_among(&self.others, selector))
    }

    /// The same, but a .msg file that was named alone prevails whatever its topics are called.
    pub fn find(&self, selector: &Selector) -> Option<Channel> {
        let Some(given) = &self.for_any_topic else { return self.find_by_name(selector) };
        find_among(&self.from_files, selector).or_else(|| {
            let known = find_among(&self.others, selector);
            let known = known.map(|known| Meaning { topic: known.topic, instance: Some(known.instance) });
            Some(named(known.as_ref().unwrap_or(selector.meaning_if_new()), given))
        })
    }

    pub fn is_leftover(&self, channel: &Channel) -> bool {
        let is_given = self.from_files.iter().any(|given| given.schema == channel.schema);
        !is_given && self.leftovers.iter().any(|left| left.topic == channel.topic && left.schema == channel.schema)
    }

    pub fn suggestion(&self, selector: &Selector) -> String {
        selector.suggestion_among(self.from_files.iter().chain(&self.others).map(|known| known.topic.as_str()))
    }
}
