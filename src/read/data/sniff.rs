//! Tells what a file is by its content. Its name decides only where the content is too damaged to.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::{file_name, has_extension, labels, pretrained, tfrecord};
use crate::python::source::{Source, walk};
use crate::system::text;

const SAMPLE: u64 = 64 << 10;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    Code,
    YoloConfig,
    YoloLabels,
    Coco,
    Weights,
    /// A configuration, index or tokenizer, which stands for its folder.
    ModelPart,
    Tfrecord,
}

pub fn head(path: &Path) -> io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut head = Vec::new();
    File::open(path)?.take(SAMPLE).read_to_end(&mut head)?;
    Ok(head)
}

pub fn tail(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut tail) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(length)))?;
    file.take(length).read_to_end(&mut tail)?;
    Ok(tail)
}

pub fn kind(path: &Path) -> io::Result<Option<Kind>> {
    let head = head(path)?;
    let is_whole = (head.len() as u64) < SAMPLE;
    // TensorBoard's event files have the same framing, and are often still being written.
    if tfrecord::compression(&head).is_some() {
        return Ok((!file_name(path).contains("tfevents")).then_some(Kind::Tfrecord));
    }
    if pretrained::is_weights(path, &head) {
        return Ok(Some(Kind::Weights));
    }
    if walk::has_code_extension(path) {
        return Ok(Some(Kind::Code));
    }
    let text = text::decode(&head);
    let kind = if text.trim_start().starts_with('{') && !has_extension(path, "jsonl ndjson") {
        let tail = if is_whole { Vec::new() } else { tail(path, SAMPLE)? };
        json_kind(path, &[&*text, &String::from_utf8_lossy(&tail)].concat())
    } else {
        None
    };
    let is_config = match !is_whole && has_extension(path, "yaml yml") {
        true => labels::is_config(path, &text::read(path, labels::CONFIG_LIMIT)?),
        false => kind.is_none() && labels::is_config(path, &text),
    };
    Ok(kind
        .or_else(|| match () {
            () if is_config => Some(Kind::YoloConfig),
            () if text.contains('\0') => None,
            () if labels::is_labels(&text) => Some(Kind::YoloLabels),
            () if is_python(&text, is_whole) && !has_extension(path, "md rst") => Some(Kind::Code),
            () => None,
        })
        .or_else(|| tfrecord::is_named_like_one(path).then_some(Kind::Tfrecord)))
}

fn json_kind(path: &Path, text: &str) -> Option<Kind> {
    let has = |key: &str| text.contains(&format!("\"{key}\""));
    if has("cell_type") || (has("cells") && has("nbformat")) {
        Some(Kind::Code)
    } else if ((has("annotations") || has("categories")) && (has("images") || has("category_id")))
        // Of a large file, the middle may hold both those keys.
        || (has("images") && has("file_name") && text.len() as u64 > SAMPLE)
    {
        Some(Kind::Coco)
    } else {
        let is_part = has("model_type") || has("weight_map") || has("added_tokens") || has("tokenizer_class");
        (is_part || file_name(path) == "generation_config.json").then_some(Kind::ModelPart)
    }
}

fn is_python(text: &str, is_whole: bool) -> bool {
    let has_shebang = text.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains("python"));
    let has_code =
        text.lines().any(|line| ["import ", "from ", "def ", "class "].iter().any(|it| line.starts_with(it)));
    has_shebang || (has_code && is_whole && Source::script(text.to_owned()).errors.is_empty())
}
