//! What a gateway may carry, which is nothing that is not named.

use orbus_core::link::split_address;
use orbus_host::link::{Direction, Pattern};
use orbus_host::module::shell_topic_node;

#[derive(clap::Args)]
#[command(next_help_heading = "Topics")]
pub struct Rules {
    /// Let PEER subscribe to this bus's TOPIC. Without PEER, any gateway and any Zenoh client may
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', value_parser = pattern)]
    export: Vec<Pattern>,
    /// Show the TOPIC that PEER exports on this bus, as PEER/TOPIC
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', value_parser = pattern)]
    import: Vec<Pattern>,
    /// Pass on to PEER what is published to PEER/TOPIC on this bus, and requests to it
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', value_parser = pattern)]
    send: Vec<Pattern>,
    /// Let PEER publish to this bus's TOPIC, and make requests to it
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', value_parser = pattern)]
    accept: Vec<Pattern>,
}

/// The option gives the direction, so a pattern has none.
fn pattern(text: &str) -> Result<Pattern, &'static str> {
    let pattern = text.parse().ok().filter(|_| !text.contains(':'));
    pattern.ok_or("a pattern is [PEER/]TOPIC, of letters, digits, `_`, `-` and the wildcards `*` and `?`")
}

impl Rules {
    /// Whether this gateway wants something of a peer, and so asks it for a link.
    pub fn seeks(&self, peer: &str) -> bool {
        self.import.iter().chain(&self.send).any(|pattern| pattern.concerns(peer))
    }

    /// Whether it has anything for a peer that asks.
    pub fn serves(&self, peer: &str) -> bool {
        self.export.iter().chain(&self.accept).any(|pattern| pattern.concerns(peer))
    }

    /// Whether a topic, by its name on this bus, may cross the link to a peer. No other node's ever does.
    pub fn allows(&self, direction: Direction, peer: &str, name: &str) -> bool {
        let (node, topic) = split_address(name);
        let patterns = match (direction, node) {
            (_, Some(node)) if node != peer => return false,
            // No list shows this topic, so a wildcard would let a peer stop drivers unbeknown to whoever wrote it.
            _ if shell_topic_node(topic).is_some() => return false,
            (Direction::Out, None) => &self.export,
            (Direction::In, Some(_)) => &self.import,
            (Direction::Out, Some(_)) => &self.send,
            (Direction::In, None) => &self.accept,
        };
        patterns.iter().any(|pattern| pattern.matches(peer, topic))
    }

    /// Whether plain clients, which have no name, may read a topic. One that begins with `_` is the bus's own.
    pub fn is_public(&self, name: &str) -> bool {
        !name.starts_with('_') && self.allows(Direction::Out, "", name)
    }
}
