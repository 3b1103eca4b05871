//! Puts the text that firmware prints between frames together into lines.

/// A longer line is shown in pieces.
const MAX_LINE: usize = 1024;

#[derive(Default)]
pub struct Console {
    line: Vec<u8>,
}

impl Console {
    pub fn add(&mut self, text: &[u8], mut on_line: impl FnMut(&str)) {
        for piece in text.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(piece);
            if piece.ends_with(b"\n") || self.line.len() >= MAX_LINE {
                self.end_line(&mut on_line);
            }
        }
    }

    pub fn end_line(&mut self, on_line: impl FnOnce(&str)) {
        let line = self.line.trim_ascii_end();
        if !line.is_empty() {
            on_line(&String::from_utf8_lossy(line));
        }
        self.line.clear();
    }
}
