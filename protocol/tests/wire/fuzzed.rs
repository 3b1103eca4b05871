//! Inputs that the fuzz targets have found.

use orbus_protocol::body::{Messages, Unreadable};

#[test]
fn another_versions_hello_is_refused_even_with_a_padded_tag() {
    let hello = [0x80, 0, 9, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0];
    assert_eq!(Messages(&hello).collect::<Vec<_>>(), [Err(Unreadable::Version(9))]);
}
