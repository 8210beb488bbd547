//! Indented JSON, as serde_json prints it, but with each line break and its indent in one write.
//! A large cluster's document has half a million lines.

use std::io::{self, Write};

use serde_json::ser::Formatter;

/// A comma, a line break and more indent than the document has levels.
const BREAK: &[u8] = b",\n                                        ";

#[derive(Default)]
pub struct Indented {
    depth: usize,
    has_value: bool,
}

impl Indented {
    fn new_line(&self, out: &mut (impl Write + ?Sized), is_first: bool) -> io::Result<()> {
        out.write_all(&BREAK[usize::from(is_first)..BREAK.len().min(2 + self.depth * 2)])
    }

    fn open(&mut self, out: &mut (impl Write + ?Sized), bracket: u8) -> io::Result<()> {
        (self.depth, self.has_value) = (self.depth + 1, false);
        out.write_all(&[bracket])
    }

    fn close(&mut self, out: &mut (impl Write + ?Sized), bracket: u8) -> io::Result<()> {
        self.depth -= 1;
        if std::mem::replace(&mut self.has_value, true) {
            self.new_line(out, true)?;
        }
        out.write_all(&[bracket])
    }
}

impl Formatter for Indented {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b'[')
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b']')
    }

    fn begin_array_value<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        is_first: bool,
    ) -> io::Result<()> {
        self.begin_object_key(out, is_first)
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b'{')
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b'}')
    }

    fn begin_object_key<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        is_first: bool,
    ) -> io::Result<()> {
        self.has_value = true;
        self.new_line(out, is_first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }
}

#[cfg(test)]
mod tests {
    use serde::Serialize;

    #[test]
    fn it_prints_what_serde_json_would() {
        let (value, mut out) = (
            serde_json::json!({"a": [], "b": [1, {}, {"c": [[2], null]}], "d": {}}),
            Vec::new(),
        );
        value
            .serialize(&mut serde_json::Serializer::with_formatter(
                &mut out,
                super::Indented::default(),
            ))
            .unwrap();
        assert_eq!(String::from_utf8(out).unwrap(), format!("{value:#}"));
    }
}
