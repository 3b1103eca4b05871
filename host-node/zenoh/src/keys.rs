//! The key expressions that gateways use. No wildcard matches `@orbus`, so a subscriber to `**` gets only JSON.

use orbus_core::link::is_node_name;

/// Every gateway's token.
pub const PRESENCES: &str = "@orbus/*/*";

/// One run of a gateway. Neither part holds anything that a key expression or a terminal would interpret.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    /// Its bus's node name.
    pub name: String,
    /// Its Zenoh id, which tells two gateways of one name apart.
    pub id: String,
}

impl Identity {
    /// The gateway that has declared a token, unless the key is malformed.
    pub fn of_token(key: &str) -> Option<Self> {
        let mut chunks = key.strip_prefix("@orbus/")?.split('/');
        let name = chunks.next().filter(|name| is_node_name(name))?;
        let id = chunks.next().filter(|id| id.len() <= 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        Some(Self { name: name.into(), id: id.into() })
    }

    /// The token that says that it runs.
    pub fn presence(&self) -> String {
        format!("@orbus/{}/{}", self.name, self.id)
    }

    /// The token with which it asks a peer for a link, and the key of its frames to that peer.
    pub fn toward(&self, peer: &Self) -> String {
        format!("{}/{}/{}", self.presence(), peer.name, peer.id)
    }

    /// The tokens of all that ask it for a link.
    pub fn calls(&self) -> String {
        format!("{PRESENCES}/{}/{}", self.name, self.id)
    }

    /// Where plain clients find an instance. `*` for both gives all.
    pub fn json(&self, topic: &str, instance: impl std::fmt::Display) -> String {
        format!("orbus/{}/{topic}/{instance}", self.name)
    }
}

#[test]
fn a_token_with_more_than_a_name_and_an_id_in_its_chunks_is_ignored() {
    assert!(Identity::of_token("@orbus/rover-1/a1b2").is_some_and(|found| found.name == "rover-1"));
    for key in ["@orbus/*/a1", "@orbus/rover/*", "@orbus/**", "@orbus/ro$*/a1", "@orbus/\x1b[2J/a1", "@orbus/rover"] {
        assert!(Identity::of_token(key).is_none(), "{key:?}");
    }
}
