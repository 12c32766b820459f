//! Hugging Face model folders, and loose files of weights.

mod tokenizer;
mod vocabulary;
mod weights;

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use safetensors::Dtype;
use serde_json::Value;

use super::{count, file_name, has_extension, in_file, json, shards, shown, sniff, unreadable};
use crate::model::kinds::files::{BrokenWeights, ModelWeights};
use crate::model::words::WeightsFault;
use crate::model::{Checked, Evidence, Observation, Reading, Skipped, size};
use crate::system::{Caller, text};
use weights::{Damage, Weights};
pub use weights::{is_named_like_weights, is_weights};

const JSON_LIMIT: u64 = 256 << 20;
/// In the order in which transformers and diffusers look for them.
const INDEXES: &[&str] =
    &["model.safetensors.index.json", "diffusion_pytorch_model.safetensors.index.json", "pytorch_model.bin.index.json"];

/// Files that only have to parse.
const SETTINGS: &[&str] = &[
    "generation_config.json",
    "tokenizer_config.json",
    "preprocessor_config.json",
    "processor_config.json",
    "adapter_config.json",
];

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
    caller: &'a Caller,
    damaged: BTreeMap<PathBuf, Damage>,
    reading: Reading,
}

impl Files<'_> {
    fn json(&mut self, name: &str) -> Option<Value> {
        let path = self.folder.join(name);
        let bytes = self.bytes(name)?;
        let damage = |fault, detail| Damage { fault, size: Some(bytes.len() as u64), expected: None, detail };
        let parsed = match (json::refused_mark(&bytes), std::str::from_utf8(&bytes)) {
            (Some(why), _) => Err(damage(WeightsFault::Encoding, why.to_owned())),
            (_, Err(error)) if error.error_len().is_none() => {
                Err(damage(WeightsFault::Truncated, "it ends in mid-letter".to_owned()))
            }
            (_, Err(error)) => {
                Err(damage(WeightsFault::Encoding, format!("byte {} is not UTF-8", error.valid_up_to())))
            }
            (_, Ok(text)) => json::parse(text).map_err(|error| {
                damage(
                    if error.is_eof() && name != "generation_config.json" {
                        WeightsFault::Truncated
                    } else {
                        WeightsFault::NotJson
                    },
                    format!("it is not valid JSON: {error}"),
                )
            }),
        };
        parsed.map_err(|damage| _ = self.damaged.entry(path).or_insert(damage)).ok()
    }

    /// None if it is not there, or the reading says why it cannot be read.
    fn bytes(&mut self, name: &str) -> Option<Vec<u8>> {
        let path = self.folder.join(name);
        match text::read_bytes(&path, JSON_LIMIT) {
            Ok(bytes) => return Some(bytes),
            Err(error) if error.kind() != ErrorKind::NotFound => {
                self.reading.absorb(unreadable(&path, error, self.caller))
            }
            Err(_) if path.is_symlink() => self.skip(shown(&path, self.caller), "it is a link to nothing"),
            Err(_) => {}
        }
        None
    }

    fn skip(&mut self, what: String, why: &str) {
        let skipped = Skipped::new(what, why);
        self.reading.skipped.extend((!self.reading.skipped.contains(&skipped)).then_some(skipped));
    }

    fn note_missing(&mut self, path: PathBuf, detail: String) {
        self.damaged.entry(path).or_insert(Damage { fault: WeightsFault::Missing, size: None, expected: None, detail });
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

pub fn examine(folder: &Folder, caller: &Caller) -> Reading {
    let mut files = Files { folder: &folder.path, caller, damaged: BTreeMap::new(), reading: Reading::default() };
    let mut whole = Vec::new();
    for path in &folder.weights {
        match weights::read(path) {
            Ok(Weights::Damaged(damage)) => _ = files.damaged.insert(path.clone(), damage),
            Ok(weights) => whole.push((path, weights)),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                files.note_missing(path.clone(), "it is a link to nothing".to_owned())
            }
            Err(error) => files.reading.absorb(unreadable(path, error, caller)),
        }
    }
    let shards = if folder.is_whole { files.check_shards(&folder.weights) } else { BTreeSet::new() };
    // Beside a training run's checkpoints, a `config.json` may be for any program.
    let is_hub_name =
        |path: &PathBuf| has_extension(path, "safetensors") || file_name(path).starts_with("pytorch_model");
    let is_hub_folder = folder.is_whole
        && (folder.weights.iter().any(is_hub_name)
            || !matches!(sniff::kind(&folder.path.join("config.json")), Ok(None)));
    let config = is_hub_folder.then(|| files.json("config.json")).flatten().filter(|it| it["model_type"].is_string());
    if is_hub_folder {
        SETTINGS.iter().for_each(|name| _ = files.json(name));
    }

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

    let (mut embeddings, mut bytes_by_type) = (Vec::new(), BTreeMap::<Option<Dtype>, u64>::new());
    for (path, weights) in &whole {
        let mut add = |dtype, bytes| {
            let total: &mut u64 = bytes_by_type.entry(dtype).or_default();
            *total = total.saturating_add(bytes);
        };
        match weights {
            Weights::Safetensors(tensors) => {
                for tensor in tensors.tensors().into_values() {
                    add(Some(tensor.dtype), (tensor.data_offsets.1 - tensor.data_offsets.0) as u64);
                }
                embeddings.extend(vocabulary::embeddings(&shown(path, caller), tensors));
            }
            Weights::Other(size) => add(None, *size),
            Weights::Damaged(_) => {}
        }
    }
    if !has_safetensors && !whole.is_empty() && config.as_ref().is_some_and(|it| it["vocab_size"].is_u64()) {
        let why = "they are pickled, so vocab_size is taken on trust";
        files.skip(format!("the shapes of the weights in {}", shown(&folder.path, caller)), why);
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
        let observation = Observation::new(ModelWeights { bytes, dtype: dtype.map(|it| it.to_string()) });
        observations
            .push(observation.with_evidence(Evidence::new(shown(what, caller), &text)).at(in_file(what, caller)));
        summary.push(text);
    } else if folder.weights.is_empty() && files.damaged.is_empty() {
        let why = "the folder holds no safetensors or PyTorch file";
        files.skip(format!("the weights of {}", shown(what, caller)), why);
    }
    summary.extend(sizes);

    let mut reading = files.reading;
    reading.observations = damage_by_kind(&files.damaged, has_safetensors && config.is_some(), caller);
    reading.observations.extend(observations);
    reading.checked.push(Checked { what: shown(what, caller), summary: summary.join(", ") });
    reading
}

fn damage_by_kind(damaged: &BTreeMap<PathBuf, Damage>, has_safetensors: bool, caller: &Caller) -> Vec<Observation> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (path, damage) in damaged {
        let is_other_form = has_extension(path, "h5 msgpack onnx gguf") || file_name(path).starts_with("pytorch_model");
        // transformers goes on without these settings if it cannot read them.
        let is_spare = (has_safetensors && is_other_form) || file_name(path) == "generation_config.json";
        groups.entry((is_spare, damage.fault)).or_default().push((path, damage));
    }
    let observe = |((is_spare, fault), group): ((bool, _), Vec<(&PathBuf, &Damage)>)| {
        let (path, Damage { size, expected, .. }) = group[0];
        let (file, count) = (file_name(path).to_owned(), group.len() as u64);
        let seen = BrokenWeights { fault, file, count, size: *size, expected: *expected, is_needed: !is_spare };
        let evidence =
            group.iter().take(5).map(|(path, damage)| Evidence::new(shown(path, caller), &damage.detail)).collect();
        Observation { evidence, ..Observation::new(seen).at(in_file(path, caller)) }
    };
    groups.into_iter().map(observe).collect()
}
