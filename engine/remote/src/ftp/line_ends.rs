//! The line ends of FTP's text mode.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, Write},
};

/// Whether a file has a zero byte, as archives, workbooks and UTF-16 do. A change of line ends would ruin it.
/// It is left at its start.
pub fn is_binary(file: &mut File) -> io::Result<bool> {
    file.rewind()?;
    let mut reader = BufReader::new(&mut *file);
    let has_zero = loop {
        let piece = reader.fill_buf()?;
        if piece.is_empty() || piece.contains(&0) {
            break !piece.is_empty();
        }
        let bytes = piece.len();
        reader.consume(bytes);
    };
    file.rewind()?;
    Ok(has_zero)
}

/// Writes CR LF as LF.
pub struct LocalLineEnds<'a> {
    pub file: &'a mut File,
    pub after_return: bool,
}

impl Write for LocalLineEnds<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut text = Vec::with_capacity(bytes.len() + 1);
        for &byte in bytes {
            text.extend((self.after_return && byte != b'\n').then_some(b'\r'));
            self.after_return = byte == b'\r';
            text.extend((!self.after_return).then_some(byte));
        }
        self.file.write_all(&text).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.write_all(if std::mem::take(&mut self.after_return) { b"\r" } else { b"" })
    }
}

/// Reads a lone LF as CR LF.
pub struct NetworkLineEnds<'a> {
    pub file: &'a mut File,
    pub after_return: bool,
}

impl Read for NetworkLineEnds<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut bytes = Vec::new();
        let mut text = Vec::new();
        self.file.take(buffer.len() as u64 / 2).read_to_end(&mut bytes)?;
        for byte in bytes {
            text.extend((byte == b'\n' && !self.after_return).then_some(b'\r').into_iter().chain([byte]));
            self.after_return = byte == b'\r';
        }
        text.as_slice().read(buffer)
    }
}
