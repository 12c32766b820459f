//! The embedding's rows against the tokenizer and the configuration.

use safetensors::tensor::Metadata;
use serde_json::Value;

use super::Files;
use super::tokenizer::Tokenizer;
use crate::model::kinds::files::{SpecialIdOutOfRange, TokensPastEmbedding, VocabSizeMismatch};
use crate::model::{Evidence, Observation};
use crate::read::data::{in_file, shown};

/// What the token embedding is called in the architectures of transformers.
const EMBEDDINGS: &[&str] = &[
    "embed_tokens",
    "wte",
    "word_embeddings",
    "word_embedding",
    "shared",
    "embed_in",
    "tok_embeddings",
    "token_embedding",
    "tokens_embed",
];
/// The families whose embedding is longer than `vocab_size` by design, and by how much.
const EXTRA_ROWS: &[(&str, u64)] = &[("mllama", 8)];
const SPECIAL_IDS: &[&str] =
    &["pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id", "sep_token_id"];

/// The number of rows, and where that was read.
pub struct Embedding {
    pub rows: u64,
    pub evidence: Evidence,
}

pub fn embeddings(file: &str, header: &Metadata) -> Vec<Embedding> {
    let embedding = |name: String| {
        let (layer, tensor) = (name.strip_suffix(".weight")?.rsplit('.').next()?, header.info(&name)?);
        let &[rows, width] = tensor.shape.as_slice() else { return None };
        // A quantised embedding may be packed into another shape.
        let is_plain = EMBEDDINGS.contains(&layer) && tensor.dtype.to_string().contains('F') && width > 1;
        let evidence = || Evidence::new(file, format!("{name} has shape [{rows}, {width}]"));
        is_plain.then(|| Embedding { rows: rows as u64, evidence: evidence() })
    };
    let mut names = header.offset_keys();
    names.sort();
    names.into_iter().filter_map(embedding).collect()
}

/// Gives a few words on the sizes too, for the summary.
pub fn check(files: &mut Files, config: &Value, embeddings: Vec<Embedding>) -> (Vec<Observation>, Option<String>) {
    let config_path = files.folder.join("config.json");
    let text_config = if config["text_config"].is_object() { &config["text_config"] } else { config };
    let sections = [config, text_config];
    if sections.iter().any(|it| it["num_codebooks"].is_u64() || it["additional_vocab_size"].as_u64() > Some(0)) {
        let why = "the model has several vocabularies, which only its own code can match to their embeddings";
        files.skip(format!("the token ids of {}", shown(files.folder, files.caller)), why);
        return (Vec::new(), None);
    }
    let model_type = text_config["model_type"].as_str().or(config["model_type"].as_str()).unwrap_or_default();
    let extra_rows = EXTRA_ROWS.iter().find(|(family, _)| model_type.starts_with(family)).map_or(0, |it| it.1);
    let declared = text_config["vocab_size"].as_u64().filter(|size| *size > 0).map(|size| Embedding {
        rows: size.saturating_add(extra_rows),
        evidence: Evidence::new(shown(&config_path, files.caller), format!("\"vocab_size\": {size}")),
    });
    let mut observations = Vec::new();
    if let (Some(declared), [first, rest @ ..]) = (&declared, embeddings.as_slice())
        && embeddings.iter().all(|it| it.rows != declared.rows)
    {
        let has_other_sizes = config.as_object().is_some_and(|keys| keys.keys().any(|key| is_about_other_sizes(key)));
        if has_other_sizes || rest.iter().any(|it| it.rows != first.rows) {
            let why = "no embedding has that many rows, which may be by design in a model of this kind";
            files.skip(format!("vocab_size in {}", shown(&config_path, files.caller)), why);
        } else {
            let seen = VocabSizeMismatch { vocab_size: declared.rows - extra_rows, rows: first.rows, extra_rows };
            let observation = Observation::new(seen).with_evidence(declared.evidence.clone());
            observations
                .push(observation.with_evidence(first.evidence.clone()).at(in_file(&config_path, files.caller)));
        }
    }
    let Some(embedding) = embeddings.into_iter().max_by_key(|it| it.rows).or(declared) else {
        return (observations, None);
    };
    let mut summary = format!("{} embedding rows", embedding.rows);
    if let Some(mut tokenizer) = Tokenizer::read(files) {
        // A text model may share its tokenizer with relatives that see and hear.
        if !config["text_config"].is_object() && !config["vision_config"].is_object() {
            tokenizer.ids.retain(|token, id| *id < embedding.rows || !tokenizer.placeholders.contains(token));
        }
        summary += &format!(" for {} tokens", tokenizer.size());
        // Speech models list the tokens that they put out, and never look one up.
        let reads_tokens = !config["architectures"][0].as_str().is_some_and(|name| name.ends_with("ForCTC"));
        observations.extend(tokens_past(files, &tokenizer, &embedding).filter(|_| reads_tokens));
    }
    let generation = files.json("generation_config.json").unwrap_or_default();
    for &key in SPECIAL_IDS {
        let sources = [("config.json", text_config), ("config.json", config), ("generation_config.json", &generation)];
        let found = sources.into_iter().find_map(|(file, settings)| {
            let ids = settings[key].as_array().map_or(std::slice::from_ref(&settings[key]), Vec::as_slice);
            // Python counts a negative index from the end.
            let is_outside = |id: &i64| {
                if *id < 0 { id.unsigned_abs() > embedding.rows } else { id.unsigned_abs() >= embedding.rows }
            };
            Some((file, ids.iter().filter_map(Value::as_i64).find(is_outside)?))
        });
        observations.extend(found.map(|(file, id)| {
            let (path, model_type) = (files.folder.join(file), text_config["model_type"].as_str().map(str::to_owned));
            let observation = Observation::new(SpecialIdOutOfRange { key, id, rows: embedding.rows, file, model_type });
            let observation =
                observation.with_evidence(Evidence::new(shown(&path, files.caller), format!("\"{key}\": {id}")));
            observation.with_evidence(embedding.evidence.clone()).at(in_file(&path, files.caller))
        }));
    }
    (observations, Some(summary))
}

/// A model of several parts, or with code of its own, may size an embedding by other keys.
fn is_about_other_sizes(key: &str) -> bool {
    (key.contains("vocab") && !matches!(key, "vocab_size" | "type_vocab_size"))
        || matches!(key, "text_config" | "vision_config" | "encoder" | "decoder" | "auto_map")
}

fn tokens_past(files: &Files, tokenizer: &Tokenizer, embedding: &Embedding) -> Option<Observation> {
    let mut past: Vec<_> =
        tokenizer.ids.iter().filter(|(_, id)| **id >= embedding.rows).map(|(token, id)| (*id, token)).collect();
    past.sort_unstable();
    let (id, token) = past.first()?;
    let seen = TokensPastEmbedding {
        tokens: tokenizer.size(),
        rows: embedding.rows,
        examples: past.iter().take(4).map(|(_, token)| token.chars().take(40).collect()).collect(),
        are_added: tokenizer.base_size <= embedding.rows,
    };
    let path = files.folder.join(tokenizer.file);
    let observation = Observation::new(seen)
        .with_evidence(Evidence::new(shown(&path, files.caller), format!("{token:?} has the id {id}")));
    Some(observation.with_evidence(embedding.evidence.clone()).at(in_file(&path, files.caller)))
}
