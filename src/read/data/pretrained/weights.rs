//! One file of weights: whether it is whole, and for safetensors what its header lists.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use safetensors::tensor::Metadata;

use crate::model::words::WeightsFault;
use crate::read::data::{has_extension, sniff};

/// The safetensors library refuses a longer header.
const HEADER_LIMIT: u64 = 100_000_000;
/// The end record of a ZIP archive, and the longest comment after it.
const ZIP_END: u64 = 22 + 0xffff;
const LFS_MARK: &[u8] = b"version https://git-lfs";
const EXTENSIONS: &str = "safetensors bin pt pth ckpt gguf onnx h5 keras msgpack";

pub struct Damage {
    pub fault: WeightsFault,
    pub size: Option<u64>,
    pub expected: Option<u64>,
    pub detail: String,
}

pub enum Weights {
    Safetensors(Metadata),
    /// A whole file in another format, and its size.
    Other(u64),
    Damaged(Damage),
}

pub fn is_named_like_weights(path: &Path) -> bool {
    has_extension(path, EXTENSIONS)
}

pub fn is_weights(path: &Path, head: &[u8]) -> bool {
    let is_torch = has_extension(path, "bin pt pth ckpt keras") && head.starts_with(b"PK");
    let is_empty = head.is_empty() && has_extension(path, "pt pth ckpt");
    let is_hub_name = crate::read::data::file_name(path).starts_with("pytorch_model") && has_extension(path, "bin");
    is_safetensors(path, head) || is_torch || is_empty || is_hub_name || head.starts_with(LFS_MARK) && is_loaded(path)
}

/// Other pointers, to a repository's pictures say, do no harm.
fn is_loaded(path: &Path) -> bool {
    is_named_like_weights(path)
        || crate::read::data::file_name(path).starts_with("tokenizer.")
        || has_extension(path, "model")
        || crate::read::data::tfrecord::is_named_like_one(path)
}

fn is_safetensors(path: &Path, head: &[u8]) -> bool {
    has_extension(path, "safetensors") || matches!(head, [_, _, _, _, 0, 0, 0, 0, b'{', b'"', ..])
}

pub fn read(path: &Path) -> io::Result<Weights> {
    let (head, size) = (sniff::head(path)?, path.metadata()?.len());
    let damaged = |fault, expected, detail| Ok(Weights::Damaged(Damage { fault, size: Some(size), expected, detail }));
    if head.starts_with(LFS_MARK) {
        let text = String::from_utf8_lossy(&head);
        let expected = text.lines().find_map(|line| line.strip_prefix("size ")?.trim().parse().ok());
        return damaged(WeightsFault::LfsPointer, expected, text.lines().next().unwrap_or_default().to_owned());
    }
    let Some(&length) = head.first_chunk::<8>() else {
        return damaged(WeightsFault::Truncated, None, format!("it has only {size} bytes"));
    };
    if head.starts_with(b"PK\x03\x04") && head.get(8) != Some(&b'{') {
        let has_end = memchr::memmem::rfind(&sniff::tail(path, ZIP_END)?, b"PK\x05\x06").is_some();
        return match (has_end, has_extension(path, "safetensors")) {
            (false, _) => {
                damaged(WeightsFault::Truncated, None, format!("its {size} bytes end before the archive's directory"))
            }
            (true, true) => {
                damaged(WeightsFault::Corrupt, None, "it is a ZIP archive, as torch.save writes".to_owned())
            }
            (true, false) => Ok(Weights::Other(size)),
        };
    }
    if !is_safetensors(path, &head) && !head.trim_ascii_start().starts_with(b"<") {
        return Ok(Weights::Other(size));
    }
    let length = u64::from_le_bytes(length);
    if length > HEADER_LIMIT || head[8..].trim_ascii_start().first().is_some_and(|&first| first != b'{') {
        return damaged(
            WeightsFault::Corrupt,
            None,
            format!("it begins with \"{}\"", head[..head.len().min(40)].escape_ascii()),
        );
    }
    if 8 + length > size {
        return damaged(WeightsFault::Truncated, None, format!("its {size} bytes end inside a header of {length}"));
    }
    let mut header = Vec::new();
    File::open(path)?.take(8 + length).read_to_end(&mut header)?;
    // The library's own type refuses gaps, overlaps, and shapes that do not fill their offsets.
    let tensors: Metadata = match serde_json::from_slice(header.get(8..).unwrap_or_default()) {
        Ok(tensors) => tensors,
        Err(error) => return damaged(WeightsFault::Corrupt, None, format!("its header is not valid: {error}")),
    };
    let expected = (tensors.data_len() as u64).saturating_add(8 + length);
    let detail = format!("it has {size} bytes, and its header describes {expected}");
    match size.cmp(&expected) {
        std::cmp::Ordering::Less => damaged(WeightsFault::Truncated, Some(expected), detail),
        std::cmp::Ordering::Greater => damaged(WeightsFault::Corrupt, Some(expected), detail),
        std::cmp::Ordering::Equal => Ok(Weights::Safetensors(tensors)),
    }
}
