//! Hugging Face model folders, and loose files of weights.

mod tokenizer;
mod vocabulary;
mod weights;

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{count, file_name, has_extension, in_file, shards, shown, unreadable};
use crate::model::kinds::preflight::{BrokenWeights, ModelWeights};
use crate::model::{Checked, Evidence, Observation, Reading, Skipped, size};
use crate::os::text;
use weights::{Damage, Weights};
pub use weights::{is_named_like_weights, is_weights};

const JSON_LIMIT: u64 = 256 << 20;
/// In the order in which transformers and diffusers look for them.
const INDEXES: &[&str] =
    &["model.safetensors.index.json", "diffusion_pytorch_model.safetensors.index.json", "pytorch_model.bin.index.json"];

pub struct Folder {
    pub path: PathBuf,
    pub weights: Vec<PathBuf>,
    /// False if the user named one file in it.
    pub is_whole: bool,
}

pub fn is_config_or_index(name: &str) -> bool {
    name == "config.json" || INDEXES.contains(&name)
}

/// Reads a folder's JSON files, and remembers those that are damaged.
struct Files<'a> {
    folder: &'a Path,
    damaged: BTreeMap<PathBuf, Damage>,
    reading: Reading,
}

impl Files<'_> {
    fn json(&mut self, name: &str) -> Option<Value> {
        let path = self.folder.join(name);
        let text = match text::read(&path, JSON_LIMIT) {
            Ok(text) => text,
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            Err(error) => {
                self.reading.absorb(unreadable(&path, error));
                return None;
            }
        };
        // Python writes an infinite limit in a way that is not JSON.
        let parsed = serde_json::from_str(&text)
            .or_else(|_| serde_json::from_str(&text.replace("Infinity", "0").replace("NaN", "0")));
        let damage = |error: serde_json::Error| Damage {
            fault: if error.is_eof() { "truncated" } else { "corrupt" },
            size: Some(text.len() as u64),
            expected: None,
            detail: format!("it is not valid JSON: {error}"),
        };
        parsed.map_err(|error| _ = self.damaged.entry(path).or_insert(damage(error))).ok()
    }

    fn note_missing(&mut self, path: PathBuf, detail: String) {
        self.damaged.entry(path).or_insert(Damage { fault: "missing", size: None, expected: None, detail });
    }

    /// The shards that the index lists, or that the others' names promise.
    fn check_shards(&mut self, weights: &[PathBuf]) -> BTreeSet<String> {
        let is_single = self.folder.join("model.safetensors").exists();
        let index = INDEXES.iter().filter(|_| !is_single).find_map(|name| Some((name, self.json(name)?)));
        let mut listed = BTreeSet::new();
        if let Some((name, index)) = index {
            let shards = index["weight_map"].as_object().into_iter().flatten().filter_map(|(_, shard)| shard.as_str());
            listed.extend(shards.map(str::to_owned));
            let absent: Vec<_> = listed.iter().map(|it| self.folder.join(it)).filter(|it| !it.is_file()).collect();
            // A download of one variant brings the others' index along.
            let has_variant = weights.iter().any(|it| [".fp16", ".bf16"].iter().any(|tag| file_name(it).contains(tag)));
            if has_variant && absent.len() == listed.len() {
                return BTreeSet::new();
            }
            for shard in absent {
                self.note_missing(shard, format!("{name} lists it"));
            }
        } else if !is_single {
            // Shards' numbers are padded; `fold-1-of-5` is a whole model.
            let padded = weights.iter().map(|it| file_name(it)).filter(|name| name.contains("-of-00"));
            for shard in shards::missing(padded, 1) {
                self.note_missing(self.folder.join(shard), "the other shards' names count it".to_owned());
            }
        }
        listed
    }
}

pub fn examine(folder: &Folder) -> Reading {
    let mut files = Files { folder: &folder.path, damaged: BTreeMap::new(), reading: Reading::default() };
    let mut whole = Vec::new();
    for path in &folder.weights {
        match weights::read(path) {
            Ok(Weights::Damaged(damage)) => _ = files.damaged.insert(path.clone(), damage),
            Ok(weights) => whole.push((path, weights)),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                files.note_missing(path.clone(), "it is a link to nothing".to_owned())
            }
            Err(error) => files.reading.absorb(unreadable(path, error)),
        }
    }
    let shards = if folder.is_whole { files.check_shards(&folder.weights) } else { BTreeSet::new() };
    let config = folder.is_whole.then(|| files.json("config.json")).flatten().filter(|it| it["model_type"].is_string());

    // Repositories often hold the same weights in several forms, of which one is loaded.
    let forms: [&dyn Fn(&str) -> bool; 4] = [
        &|name| shards.contains(name) || !folder.is_whole,
        &|name| matches!(name, "model.safetensors" | "diffusion_pytorch_model.safetensors"),
        &|name| name == "pytorch_model.bin",
        &|name| name.ends_with(".safetensors") && config.is_some(),
    ];
    let is_loaded = forms.into_iter().find(|form| whole.iter().any(|(path, _)| form(file_name(path))));
    whole.retain(|(path, _)| is_loaded.is_some_and(|form| form(file_name(path))));
    let has_safetensors = whole.iter().any(|(_, weights)| matches!(weights, Weights::Safetensors(_)));

    let (mut embeddings, mut bytes_by_type) = (Vec::new(), BTreeMap::<Option<&str>, u64>::new());
    for (path, weights) in &whole {
        let mut add = |dtype, bytes| {
            let total: &mut u64 = bytes_by_type.entry(dtype).or_default();
            *total = total.saturating_add(bytes);
        };
        match weights {
            Weights::Safetensors(tensors) => {
                tensors
                    .values()
                    .for_each(|it| add(Some(&it.dtype), it.data_offsets.1.saturating_sub(it.data_offsets.0)));
                embeddings.extend(vocabulary::embeddings(&shown(path), tensors));
            }
            Weights::Other(size) => add(None, *size),
            Weights::Damaged(_) => {}
        }
    }
    let (mut observations, sizes) =
        config.as_ref().map(|it| vocabulary::check(&mut files, it, embeddings)).unwrap_or_default();
    let what = if folder.is_whole { &folder.path } else { folder.weights.first().unwrap_or(&folder.path) };
    let mut summary = vec![match config.as_ref().and_then(|it| it["model_type"].as_str()) {
        Some(model_type) => format!("{model_type} model"),
        None => count(folder.weights.len() as u64, "weights file"),
    }];
    if let Some((dtype, _)) = bytes_by_type.iter().max_by_key(|(_, bytes)| **bytes) {
        let bytes = bytes_by_type.values().fold(0u64, |sum, bytes| sum.saturating_add(*bytes));
        let text = format!("{} of {}weights", size::show(bytes), dtype.map(|it| format!("{it} ")).unwrap_or_default());
        let observation = Observation::new(ModelWeights { bytes, dtype: dtype.map(str::to_owned) });
        observations.push(observation.with_evidence(Evidence::new(shown(what), &text)).at(in_file(what)));
        summary.push(text);
    } else if folder.weights.is_empty() && files.damaged.is_empty() {
        let why = "the folder holds no safetensors or PyTorch file";
        files.reading.skipped.push(Skipped::new(format!("the weights of {}", shown(what)), why));
    }
    summary.extend(sizes);

    let mut reading = files.reading;
    reading.observations = damage_by_kind(&files.damaged, has_safetensors && config.is_some());
    reading.observations.extend(observations);
    reading.checked.push(Checked { what: shown(what), summary: summary.join(", ") });
    reading
}

fn damage_by_kind(damaged: &BTreeMap<PathBuf, Damage>, has_safetensors: bool) -> Vec<Observation> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (path, damage) in damaged {
        let is_spare = has_safetensors
            && (has_extension(path, "h5 msgpack onnx gguf") || file_name(path).starts_with("pytorch_model"));
        groups.entry((is_spare, damage.fault)).or_default().push((path, damage));
    }
    let observe = |((is_spare, fault), group): ((bool, _), Vec<(&PathBuf, &Damage)>)| {
        let (path, Damage { size, expected, .. }) = group[0];
        let (file, count) = (file_name(path).to_owned(), group.len() as u64);
        let seen = BrokenWeights { fault, file, count, size: *size, expected: *expected, is_needed: !is_spare };
        let evidence = group.iter().take(5).map(|(path, damage)| Evidence::new(shown(path), &damage.detail)).collect();
        Observation { evidence, ..Observation::new(seen).at(in_file(path)) }
    };
    groups.into_iter().map(observe).collect()
}
