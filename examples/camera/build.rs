//! Turns `msg/` into messages and topics.

fn main() {
    orbus_msg::generate("msg");
}
