//! Names of topics and nodes.

use crate::Error;
use crate::sync::{AtomicWord, load_bytes, store_bytes};
use heapless::String;

/// The longest topic name in bytes, with the `node/` before it if it has one.
pub const MAX_TOPIC_NAME: usize = 88;
/// The longest node name in bytes.
pub const MAX_NODE_NAME: usize = 24;

/// A topic's name, with the `node/` before it if it has one.
pub type TopicName = String<MAX_TOPIC_NAME, u8>;
/// A node's name.
pub type NodeName = String<MAX_NODE_NAME, u8>;

// Names become file names and reach terminals, so they keep to characters that mean nothing there.
const fn is_word(text: &[u8], longest: usize) -> bool {
    let mut at = 0;
    while at < text.len() {
        if !(text[at].is_ascii_alphanumeric() || text[at] == b'_' || (text[at] == b'-' && at > 0)) {
            return false;
        }
        at += 1;
    }
    at > 0 && at <= longest
}

/// Whether a node may be called this.
pub const fn is_node_name(name: &str) -> bool {
    is_word(name.as_bytes(), MAX_NODE_NAME)
}

/// Splits `left/motor` into its node and its topic.
pub fn split_address(name: &str) -> (Option<&str>, &str) {
    let slash = name.bytes().position(|byte| byte == b'/');
    match slash.and_then(|at| Some((name.get(..at)?, name.get(at + 1..)?))) {
        Some((node, topic)) => (Some(node), topic),
        None => (None, name),
    }
}

pub(crate) fn full_name(node: Option<&str>, name: &str) -> Result<TopicName, Error> {
    let (node, topic) = if node.is_some() { (node, name) } else { split_address(name) };
    let mut full = TopicName::new();
    for part in [node.unwrap_or(""), node.map_or("", |_| "/"), topic] {
        push_printable(&mut full, part.as_bytes());
    }
    if node.is_none_or(is_node_name) && is_word(topic.as_bytes(), MAX_TOPIC_NAME - MAX_NODE_NAME - 1) {
        Ok(full)
    } else {
        Err(Error::BadName { name: full })
    }
}

/// As much of `text` as fits, with `?` for each byte that is not printable ASCII.
pub fn truncated<const N: usize>(text: &str) -> String<N, u8> {
    let mut kept = String::new();
    push_printable(&mut kept, text.as_bytes());
    kept
}

pub(crate) fn push_printable(to: &mut heapless::string::StringView<u8>, text: &[u8]) {
    for &byte in text {
        let _ = to.push(if (b' '..=b'~').contains(&byte) { char::from(byte) } else { '?' });
    }
}

pub(crate) fn store_text<const N: usize>(words: &[AtomicWord], text: &String<N, u8>) {
    let mut bytes = [0; N];
    bytes.iter_mut().zip(text.bytes()).for_each(|(to, byte)| *to = byte);
    store_bytes(words, &bytes);
}

pub(crate) fn load_text<const N: usize>(words: &[AtomicWord]) -> String<N, u8> {
    let mut bytes = [0; N];
    load_bytes(words, &mut bytes);
    let mut text = String::new();
    push_printable(&mut text, bytes.split(|byte| *byte == 0).next().unwrap_or_default());
    text
}

/// 32-bit FNV-1a over the parts, one after the other.
pub fn hash_name(parts: &[&[u8]]) -> u32 {
    let bytes = parts.iter().flat_map(|part| part.iter());
    bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193))
}
