//! Messages that must not compile. Each has a twin that does, so that it cannot fail for another reason.

macro_rules! twins {
    ($($name:ident: $good:literal, $bad:literal;)*) => {$(
        #[doc = concat!("```\nuse orbus_core::*;\n", $good, "\n```")]
        #[doc = concat!("```compile_fail\nuse orbus_core::*;\n", $bad, "\n```")]
        mod $name {}
    )*};
}

twins! {
    a_timestamp_is_a_u64:
        "#[derive(Message)] struct M { timestamp: u64 }",
        "#[derive(Message)] struct M { timestamp: [u64; 1] }";
    a_time_is_a_u64:
        "#[derive(Message)] struct M { timestamp: u64, #[orbus(time)] at: [u64; 2] }",
        "#[derive(Message)] struct M { timestamp: u64, #[orbus(time)] at: [u32; 2] }";
    a_field_has_one_size_on_every_chip:
        "#[derive(Message)] struct M { timestamp: u64, count: u32 }",
        "#[derive(Message)] struct M { timestamp: u64, count: usize }";
    an_array_is_not_empty:
        "#[derive(Message)] struct M { timestamp: u64, bytes: [u8; 1] }",
        "#[derive(Message)] struct M { timestamp: u64, bytes: [u8; 0] }";
    a_length_fits_16_bits:
        "#[derive(Message)] struct M { timestamp: u64, text: heapless::String<65535> }",
        "#[derive(Message)] struct M { timestamp: u64, text: heapless::String<65536> }";
    a_sample_has_at_most_256_kib:
        "#[derive(Message)] struct M { timestamp: u64, bytes: [u8; 262136] }",
        "#[derive(Message)] struct M { timestamp: u64, bytes: [u8; 262137] }";
    types_nest_at_most_8_deep:
        "#[derive(Message)] struct M { timestamp: u64, deep: [[[[[[[u8; 1]; 1]; 1]; 1]; 1]; 1]; 1] }",
        "#[derive(Message)] struct M { timestamp: u64, deep: [[[[[[[[u8; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1] }";
    an_enum_fits_its_integer:
        "#[derive(Field)] #[repr(u16)] enum E { A = 256 }",
        "#[derive(Field)] enum E { A = 256 }";
    a_topic_holds_a_message:
        "#[derive(Message)] struct M { timestamp: u64 } const T: Topic<M> = Topic::new(\"t\");",
        "#[derive(Field)] struct M { timestamp: u64 } const T: Topic<M> = Topic::new(\"t\");";
}
