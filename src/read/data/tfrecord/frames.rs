//! The framing: a length, its checksum, the data, and the data's checksum.

use std::io::{self, ErrorKind, Read};

use prost::bytes::{Buf, Bytes, BytesMut};

const HEADER: usize = 12;
const CHECKSUM: usize = 4;
const CHUNK: usize = 256 << 10;
/// A longer record is checksummed as it streams by, and not decoded.
pub const LARGEST_DECODED: u64 = 64 << 20;

#[derive(Debug, PartialEq)]
pub enum Break {
    /// The file ends inside a header, or its compressed stream ends between records.
    CutQuietly(String),
    Cut(String),
    Corrupt(String),
    Unreadable(String),
}

fn masked(crc: u32) -> [u8; CHECKSUM] {
    crc.rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}

/// The length that a header claims, if its checksum holds.
pub fn claimed_length(header: &[u8]) -> Option<u64> {
    let (length, rest) = header.split_first_chunk()?;
    (rest.first_chunk()? == &masked(crc32c::crc32c(length))).then_some(u64::from_le_bytes(*length))
}

pub struct Frames<R> {
    input: R,
    /// Grows only as data arrives, whatever a header claims.
    buffer: BytesMut,
    /// Why a compressed stream ended early.
    stopped: Option<io::Error>,
    /// Where the next record begins.
    pub offset: u64,
}

impl<R: Read> Frames<R> {
    pub fn new(input: R) -> Self {
        Self { input, buffer: BytesMut::new(), stopped: None, offset: 0 }
    }

    /// Whether the buffer now holds that many bytes.
    fn fill(&mut self, wanted: usize) -> bool {
        while self.buffer.len() < wanted && self.stopped.is_none() {
            let held = self.buffer.len();
            self.buffer.resize(held + CHUNK, 0);
            let read = self.input.read(&mut self.buffer[held..]);
            self.buffer.truncate(held + read.as_ref().unwrap_or(&0));
            match read {
                Ok(0) => break,
                Err(error) if error.kind() != ErrorKind::Interrupted => self.stopped = Some(error),
                _ => {}
            }
        }
        self.buffer.len() >= wanted
    }

    /// The input ended: as `cut` says, unless the decompressor or the disk knows better.
    fn ended(&self, cut: Break) -> Break {
        match &self.stopped {
            Some(error) if error.raw_os_error().is_some() => Break::Unreadable(error.to_string()),
            Some(error) if error.kind() != ErrorKind::UnexpectedEof => {
                Break::Corrupt(format!("it cannot be decompressed: {error}"))
            }
            _ => cut,
        }
    }

    /// The next record, which is empty if it is too long to keep; none at a clean end.
    pub fn next(&mut self) -> Result<Option<Bytes>, Break> {
        if !self.fill(HEADER) {
            return match (self.buffer.len(), &self.stopped) {
                (0, None) => Ok(None),
                (0, _) => Err(self.ended(Break::CutQuietly("the compressed stream stops before its end".to_owned()))),
                (held, _) => {
                    Err(self.ended(Break::CutQuietly(format!("the file ends {held} bytes into a record's header"))))
                }
            };
        }
        let length = claimed_length(&self.buffer)
            .ok_or_else(|| Break::Corrupt("the checksum of the record's length is wrong".to_owned()))?;
        self.buffer.advance(HEADER);
        let (mut left, mut crc, mut record) = (length, 0, Bytes::new());
        loop {
            let part = if length <= LARGEST_DECODED { left } else { left.min(CHUNK as u64) } as usize;
            if !self.fill(part + CHECKSUM) {
                let held = (length - left + self.buffer.len() as u64).min(length);
                let place =
                    if held == length { "inside the checksum of".to_owned() } else { format!("{held} bytes into") };
                return Err(self.ended(Break::Cut(format!("the file ends {place} a record of {length} bytes"))));
            }
            let data = self.buffer.split_to(part).freeze();
            crc = crc32c::crc32c_append(crc, &data);
            left -= part as u64;
            if length <= LARGEST_DECODED {
                record = data;
            }
            if left == 0 {
                break;
            }
        }
        if self.buffer[..CHECKSUM] != masked(crc) {
            return Err(Break::Corrupt("the checksum of the record's data is wrong".to_owned()));
        }
        self.buffer.advance(CHECKSUM);
        self.offset += length + (HEADER + CHECKSUM) as u64;
        Ok(Some(record))
    }
}

#[cfg(test)]
pub fn framed(data: &[u8], claimed: u64) -> Vec<u8> {
    let length = claimed.to_le_bytes();
    [&length[..], &masked(crc32c::crc32c(&length)), data, &masked(crc32c::crc32c(data))].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claimed_length_allocates_nothing() {
        for claimed in [LARGEST_DECODED, 1 << 40, u64::MAX] {
            let bytes = framed(b"abc", claimed);
            let mut frames = Frames::new(bytes.as_slice());
            assert!(matches!(frames.next(), Err(Break::Cut(_))));
            assert!(frames.buffer.capacity() <= 4 * CHUNK);
        }
    }
}
