//! Just enough of Python's tokeniser to read logical lines, and to leap over function bodies.

use memchr::{memchr, memchr2, memchr3, memrchr};

/// A longer line is a generated table, whose end says nothing new.
const MOST_TOKENS: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A name, a keyword or a number.
    Word,
    /// With its quotes, but without its prefix.
    Text,
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    /// How many brackets are open around it. A bracket is outside itself.
    pub depth: u32,
    pub at: usize,
}

impl<'a> Token<'a> {
    pub fn is_outer(&self, text: &str) -> bool {
        self.depth == 0 && self.text == text
    }

    pub fn string(&self) -> Option<&'a str> {
        (self.class == Class::Text).then(|| self.text.trim_matches(['"', '\'']))
    }
}

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// Whether a bracket or a string ran to the end of the file, or a line was cut short.
    pub lost: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, lost: false }
    }

    /// Moves to the start of the next line that holds code, and gives its indentation.
    pub fn indent(&mut self) -> Option<usize> {
        loop {
            let rest = self.text.as_bytes().get(self.at..)?;
            let spaces = spaces(rest);
            let indent = spaces + rest[spaces..].iter().position(|byte| !matches!(byte, b' ' | b'\t'))?;
            match rest[indent] {
                b'\n' | b'\r' | 0x0c => self.at += indent + 1,
                b'#' => self.at += memchr(b'\n', rest)? + 1,
                _ => return Some(indent),
            }
        }
    }

    pub fn logical_line(&mut self, tokens: &mut Vec<Token<'a>>) {
        tokens.clear();
        self.at += spaces(self.text.as_bytes().get(self.at..).unwrap_or_default());
        let bytes = self.text.as_bytes();
        let mut depth = 0u32;
        while let Some(&byte) = bytes.get(self.at) {
            let start = self.at;
            self.at += 1;
            let mut level = depth;
            let class = match byte {
                b'\n' if depth == 0 => return,
                b'\n' => {
                    self.at += spaces(&bytes[self.at..]);
                    continue;
                }
                b' ' | b'\t' | b'\r' | 0x0c => continue,
                b'\\' => {
                    self.at = self.line_end(start) + 1;
                    continue;
                }
                b'#' => {
                    self.at = self.line_end(start);
                    continue;
                }
                b'"' | b'\'' => {
                    self.pass_string(start);
                    Class::Text
                }
                b'(' | b'[' | b'{' => {
                    depth += 1;
                    Class::Sign
                }
                b')' | b']' | b'}' => {
                    depth = depth.saturating_sub(1);
                    level = depth;
                    Class::Sign
                }
                _ if is_word(byte) => {
                    let rest = &bytes[self.at..];
                    self.at += rest.iter().position(|&byte| !is_word(byte)).unwrap_or(rest.len());
                    let is_prefix = || bytes[start..self.at].iter().all(|byte| b"rbfutRBFUT".contains(byte));
                    if matches!(bytes.get(self.at), Some(b'"' | b'\'')) && is_prefix() {
                        continue;
                    }
                    Class::Word
                }
                _ => {
                    let next = bytes.get(self.at);
                    self.at += usize::from(next == Some(&b'=') && byte != b',' || byte == b'-' && next == Some(&b'>'));
                    Class::Sign
                }
            };
            match self.text.get(start..self.at) {
                Some(text) if tokens.len() < MOST_TOKENS => tokens.push(Token { class, text, depth: level, at: start }),
                _ => self.lost = true,
            }
        }
        self.lost |= depth > 0;
    }

    /// Passes every line that is indented by more than `indent`. For speed it follows strings, but brackets only
    /// where one may be open at the block's end.
    pub fn pass_block(&mut self, indent: usize) {
        let bytes = self.text.as_bytes();
        let (block, mut last_line) = (self.at, 0..0);
        while let Some(inner) = self.indent() {
            if inner <= indent {
                let first = bytes[self.at + inner];
                if seems_unfinished(&bytes[last_line]) || !(is_word(first) || first == b'@') {
                    self.at = block;
                    self.pass_logical_lines(indent);
                }
                return;
            }
            self.at += inner;
            let start = self.at;
            loop {
                let rest = bytes.get(self.at..).unwrap_or_default();
                let Some(next) = memchr3(b'\n', b'"', b'\'', rest) else {
                    self.at = bytes.len();
                    return;
                };
                if rest[next] == b'\n' || memrchr(b'#', &rest[..next]).is_some() {
                    self.at = if rest[next] == b'\n' { self.at + next } else { self.line_end(self.at + next) } + 1;
                    break;
                }
                self.pass_string(self.at + next);
            }
            last_line = start..self.at.min(bytes.len());
        }
    }

    fn pass_logical_lines(&mut self, indent: usize) {
        let mut tokens = Vec::new();
        while self.indent().is_some_and(|inner| inner > indent) {
            self.logical_line(&mut tokens);
        }
    }

    fn line_end(&self, from: usize) -> usize {
        memchr(b'\n', &self.text.as_bytes()[from..]).map_or(self.text.len(), |length| from + length)
    }

    fn pass_string(&mut self, start: usize) {
        let bytes = self.text.as_bytes();
        let quote = bytes[start];
        let triple = bytes[start..].starts_with(&[quote; 3]);
        self.at = start + if triple { 3 } else { 1 };
        while let Some(rest) = bytes.get(self.at..) {
            let found = if triple { memchr2(quote, b'\\', rest) } else { memchr3(quote, b'\\', b'\n', rest) };
            let Some(found) = found else { break };
            self.at += found;
            match rest[found..] {
                [b'\n', ..] => return,
                [b'\\', b'\r', b'\n', ..] => self.at += 3,
                [b'\\', ..] => self.at += 2,
                _ if triple && !rest[found..].starts_with(&[quote; 3]) => self.at += 1,
                _ => {
                    self.at += if triple { 3 } else { 1 };
                    return;
                }
            }
        }
        self.at = bytes.len();
        self.lost = true;
    }
}

/// How many spaces `bytes` starts with, counted eight at a time. Those among its last few bytes may be left out.
fn spaces(bytes: &[u8]) -> usize {
    let mut count = 0;
    for word in bytes.as_chunks::<8>().0 {
        let others = u64::from_le_bytes(*word) ^ u64::from_le_bytes([b' '; 8]);
        count += others.trailing_zeros() as usize / 8;
        if others != 0 {
            break;
        }
    }
    count
}

fn seems_unfinished(line: &[u8]) -> bool {
    let ends_open = |code: &[u8]| code.trim_ascii_end().last().is_some_and(|last| b"([{,\\+-*/%|&=:".contains(last));
    line.split(|byte| *byte == b'#').any(ends_open)
}

pub fn is_word(byte: u8) -> bool {
    static WORD_BYTES: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    WORD_BYTES[usize::from(byte)]
}
