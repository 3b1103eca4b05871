//! Bytes from a port: framing, messages and packed samples.
#![no_main]

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use orbus_protocol::body::{Header, Messages, Writer};
use orbus_protocol::frame::{Chunk, Decoder, encode, encoded_len};
use orbus_protocol::message::Message;
use orbus_protocol::pack::{Column, Scale, pack, unpack};

#[derive(Arbitrary, Debug)]
enum Input<'a> {
    Stream { buffer_len: u16, read_len: u8, bytes: &'a [u8] },
    Body { estimate: u64, body: &'a [u8] },
    Batch { columns: Vec<Drawn>, extra_bytes: Option<u8>, count: u8, base_time: u64, bytes: &'a [u8] },
}

#[derive(Arbitrary, Clone, Copy, Debug)]
enum Drawn {
    Time,
    Int(u8),
    Float(Option<(f32, f32)>),
}

fuzz_target!(|input: Input| match input {
    Input::Stream { buffer_len, read_len, bytes } => {
        let buffer_len = usize::from(buffer_len) % 600;
        let whole = chunks(bytes, buffer_len, usize::MAX);
        assert_eq!(whole, chunks(bytes, buffer_len, read_len.max(1).into()), "the cut of the reads matters");
        frame_after(bytes);
    }
    Input::Body { estimate, body } => {
        if let Some((header, messages)) = Header::split(body) {
            assert!(body.starts_with(&header.to_bytes()));
            header.time_near(estimate);
            messages.flatten().for_each(|message| rewrite(&message, body.len()));
        }
    }
    Input::Batch { columns, extra_bytes, count, base_time, bytes } => {
        let columns: Vec<_> = columns.into_iter().take(40).map(column).collect();
        let row_size =
            columns.iter().map(|column| column.size()).sum::<usize>() + usize::from(extra_bytes.unwrap_or(0));
        let mut rows = vec![0; row_size * usize::from(count)];
        if let Ok(used) = unpack(columns.iter().copied(), row_size, bytes, base_time, &mut rows) {
            assert!(used <= bytes.len());
            repack(&columns, row_size, &rows, base_time);
        }
    }
});

fn column(drawn: Drawn) -> Column {
    match drawn {
        Drawn::Time => Column::Time,
        Drawn::Int(bytes) => Column::Int { bytes: bytes % 10 },
        Drawn::Float(scale) => Column::Float(scale.map(|(step, offset)| Scale { step, offset })),
    }
}

#[derive(Debug, PartialEq)]
enum Found {
    Frame(Vec<u8>),
    Text(Vec<u8>),
    Noise(usize),
}

fn chunks(bytes: &[u8], buffer_len: usize, read_len: usize) -> Vec<Found> {
    let (mut decoder, mut found) = (Decoder::new(vec![0; buffer_len]), Vec::new());
    for mut read in bytes.chunks(read_len) {
        while !read.is_empty() {
            let (used, chunk) = decoder.feed(read);
            assert!(used > 0, "the decoder is stuck");
            read = &read[used..];
            found.extend(chunk.map(|chunk| match chunk {
                Chunk::Frame(body) => Found::Frame(body.into()),
                Chunk::Text(text) => Found::Text(str::from_utf8(text).expect("text is UTF-8").into()),
                Chunk::Noise(len) => Found::Noise(len),
            }));
        }
    }
    found
}

/// No fuzzer guesses a checksum, so this frames the bytes too. Nothing that came before may cost that frame.
fn frame_after(bytes: &[u8]) {
    let mut frame = vec![0; encoded_len(bytes.len())];
    let len = encode(bytes, &mut frame).expect("`encoded_len` is enough");
    let mut found = chunks(&[bytes, &frame[..len]].concat(), frame.len(), usize::MAX);
    assert_eq!(found.pop(), Some(Found::Frame(bytes.into())));
}

/// Bytes are compared and not messages, which may hold a NaN.
fn rewrite(message: &Message, body_len: usize) {
    let write = |message: &Message| {
        // A lone sample gains a count and a length.
        let mut bytes = vec![0; body_len + 4];
        let mut writer = Writer::new(&mut bytes);
        assert!(writer.push(message, usize::MAX), "it has grown");
        let len = writer.finish();
        bytes.truncate(len);
        bytes
    };
    let written = write(message);
    let read: Vec<_> = Messages(&written).map(|message| write(&message.unwrap())).collect();
    assert_eq!(read, [written]);
}

fn repack(columns: &[Column], row_size: usize, rows: &[u8], base_time: u64) {
    let (mut packed, mut again) = (vec![0; rows.len() + 1], vec![0xaa; rows.len()]);
    let len =
        pack(columns.iter().copied(), row_size, rows, base_time, &mut packed).expect("it grows by a byte at most");
    assert_eq!(unpack(columns.iter().copied(), row_size, &packed[..len], base_time, &mut again), Ok(len));
    assert_eq!(rows, again, "packing is lossless");
}
