//! Text that was quoted in JSON, a `repr` or an address hides the gaps between its words.

/// Fills the room that an escape took, so that places in the text stay the same.
pub const FILLER: u8 = 0;

/// `text` with each escape, such as `\n`, `\"` or `%20`, replaced by fillers and the character it stands for.
pub fn undone(text: &str) -> Vec<u8> {
    let mut plain = text.as_bytes().to_vec();
    for at in memchr::memchr2_iter(b'\\', b'%', text.as_bytes()) {
        let hex = |range| text.get(at..).and_then(|rest: &str| u8::from_str_radix(rest.get(range)?, 16).ok());
        let (length, byte) = match &text.as_bytes()[at..] {
            [b'%', ..] => (3, hex(1..3)),
            [_, b'n' | b'r', ..] => (2, Some(b'\n')),
            [_, b't', ..] => (2, Some(b' ')),
            [_, quote @ (b'"' | b'\''), ..] => (2, Some(*quote)),
            [_, b'\\', ..] => (1, Some(FILLER)),
            [_, b'x', ..] => (4, hex(2..4)),
            [_, b'u', b'0', b'0', ..] => (6, hex(4..6)),
            _ => continue,
        };
        if let Some(byte) = byte.filter(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()) {
            plain[at..at + length].fill(FILLER);
            plain[at + length - 1] = byte;
        }
    }
    plain
}
