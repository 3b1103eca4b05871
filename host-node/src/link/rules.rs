//! Which topics a link may carry.

use super::SyntaxError;
use orbus_bridge::Direction;
use orbus_core::link::split_address;
use std::str::FromStr;
use wildmatch::WildMatch;

/// Topics, as `[in:|out:][NODE/]TOPIC` with the wildcards `*` and `?`.
///
/// `in` is from the peer to this machine. `NODE` is the link's peer, or the node that a topic is addressed to.
#[derive(Clone, Debug)]
pub struct Pattern {
    direction: Option<Direction>,
    node: Option<WildMatch>,
    topic: WildMatch,
}

impl FromStr for Pattern {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let (direction, name) = match text.split_once(':') {
            Some(("in", name)) => (Some(Direction::In), name),
            Some(("out", name)) => (Some(Direction::Out), name),
            _ => (None, text),
        };
        // A pattern that can match nothing would silently deny nothing.
        let glob = |part: &str| {
            let is_valid = part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-*?".contains(&byte));
            (is_valid && !part.is_empty()).then(|| WildMatch::new(part)).ok_or(SyntaxError::Pattern)
        };
        let (node, topic) = split_address(name);
        Ok(Self { direction, node: node.map(glob).transpose()?, topic: glob(topic)? })
    }
}

impl Pattern {
    /// Whether it names any topic of this peer.
    pub fn concerns(&self, peer: &str) -> bool {
        self.node.as_ref().is_none_or(|node| node.matches(peer))
    }

    /// Whether it names this topic on a link to this peer, in whichever direction.
    pub fn matches(&self, peer: &str, name: &str) -> bool {
        let (addressed, topic) = split_address(name);
        let is_its_node = |node: &WildMatch| node.matches(peer) || addressed.is_some_and(|name| node.matches(name));
        self.topic.matches(topic) && self.node.as_ref().is_none_or(is_its_node)
    }
}

/// What a link may carry. The default allows everything.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// If any of these covers a direction, only what they match crosses that way.
    pub allow: Vec<Pattern>,
    /// What these match never crosses, even if it is allowed.
    pub deny: Vec<Pattern>,
}

impl Rules {
    pub(super) fn allows(&self, direction: Direction, peer: &str, name: &str) -> bool {
        let covers = |pattern: &&Pattern| pattern.direction.is_none_or(|own| own == direction);
        let any_matches = |list: &[Pattern]| list.iter().filter(covers).any(|pattern| pattern.matches(peer, name));
        let is_limited = self.allow.iter().any(|pattern| covers(&pattern));
        (!is_limited || any_matches(&self.allow)) && !any_matches(&self.deny)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Direction::{In, Out};

    fn rules(allow: &[&str], deny: &[&str]) -> Rules {
        let parse = |texts: &[&str]| texts.iter().map(|text| text.parse().unwrap()).collect();
        Rules { allow: parse(allow), deny: parse(deny) }
    }

    #[test]
    fn allowing_limits_only_its_direction_and_denying_prevails() {
        let rules = rules(&["in:sensor_*"], &["sensor_gyro"]);
        assert!(rules.allows(In, "left", "sensor_accel"));
        assert!(!rules.allows(In, "left", "battery"));
        assert!(rules.allows(Out, "left", "battery"));
        assert!(!rules.allows(In, "left", "sensor_gyro") && !rules.allows(Out, "left", "sensor_gyro"));
    }

    #[test]
    fn an_address_does_not_get_round_a_rule() {
        assert!(!rules(&[], &["motor"]).allows(Out, "left", "left/motor"));
        let rules = rules(&[], &["left/motor"]);
        assert!(!rules.allows(Out, "left", "motor"));
        assert!(!rules.allows(Out, "hub", "left/motor"));
        assert!(!rules.allows(In, "left", "host/motor"));
        assert!(rules.allows(Out, "right", "motor"));
    }

    #[test]
    fn a_pattern_that_can_match_nothing_is_refused() {
        for text in ["", "in:", "both:motor", "a/b/c", "/motor", "sensor_.*"] {
            assert!(text.parse::<Pattern>().is_err(), "{text}");
        }
    }
}
