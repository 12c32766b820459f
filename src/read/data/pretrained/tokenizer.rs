//! The ids that a saved tokenizer can give.

use std::collections::HashMap;

use prost::Message;
use serde_json::Value;

use super::Files;
use crate::read::data::shown;
use crate::system::text;

const SPECIAL_KEYS: &[&str] =
    &["pad_token", "bos_token", "eos_token", "unk_token", "sep_token", "cls_token", "mask_token"];

#[derive(Default)]
pub struct Tokenizer {
    /// The file that most of it comes from.
    pub file: &'static str,
    pub ids: HashMap<String, u64>,
    /// How many ids the vocabulary had before tokens were added.
    pub base_size: u64,
    /// The tokens that stand for a picture or a sound.
    pub placeholders: Vec<String>,
}

/// As much of SentencePiece's model as lists the pieces.
#[derive(Message)]
struct SentencePieces {
    #[prost(message, repeated, tag = "1")]
    pieces: Vec<Piece>,
}

#[derive(Message)]
struct Piece {
    #[prost(string, tag = "1")]
    text: String,
}

impl Tokenizer {
    pub fn size(&self) -> u64 {
        self.ids.values().max().map_or(0, |highest| highest.saturating_add(1)).max(self.base_size)
    }

    pub fn read(files: &mut Files) -> Option<Self> {
        let (damaged, tokenizer) = (files.damaged.len(), Self::from_files(files));
        let has_one =
            ["tokenizer_config.json", "tokenizer.json", "tokenizer.model"].map(|it| files.folder.join(it).exists());
        if tokenizer.is_none() && has_one.contains(&true) && files.damaged.len() == damaged {
            let why = "its vocabulary is absent, or in a form that is not read";
            files.skip(format!("the tokenizer of {}", shown(files.folder, files.caller)), why);
        }
        tokenizer
    }

    fn from_files(files: &mut Files) -> Option<Self> {
        let fast = files.json("tokenizer.json");
        let mut tokenizer = match &fast {
            Some(fast) => Self::from_vocabulary("tokenizer.json", &fast["model"]["vocab"]),
            None => Self::slow(files)?,
        };
        tokenizer.base_size = tokenizer.size();
        let config = files.json("tokenizer_config.json").unwrap_or_default();
        let listed = fast.iter().filter_map(|fast| fast["added_tokens"].as_array()).flatten();
        let decoder = config["added_tokens_decoder"].as_object().into_iter().flatten();
        let added = (listed.map(|token| (token, token["id"].as_u64())))
            .chain(decoder.map(|(id, token)| (token, id.parse().ok())))
            .filter_map(|(token, id)| Some((token["content"].as_str()?.to_owned(), id?)));
        tokenizer.ids.extend(added);
        // These older files are read only if the configuration does not list the added tokens itself.
        if config.get("added_tokens_decoder").is_none() {
            files.json("special_tokens_map.json");
            let added = files.json("added_tokens.json");
            tokenizer.ids.extend(added.iter().flat_map(|added| Self::from_vocabulary("", added).ids));
        }

        let placeholders = ["image_token", "video_token", "audio_token"].iter().filter_map(|key| config[key].as_str());
        tokenizer.placeholders = placeholders.map(str::to_owned).collect();

        // A special token that the vocabulary lacks is appended when the tokenizer loads.
        let named = SPECIAL_KEYS.iter().filter_map(|key| config[key].as_str().or(config[key]["content"].as_str()));
        for token in named.filter(|token| fast.is_some() && !token.is_empty()) {
            let next = tokenizer.size();
            tokenizer.ids.entry(token.to_owned()).or_insert(next);
        }
        Some(tokenizer).filter(|it| it.base_size > 0)
    }

    /// A map from token to id, or Unigram's list of tokens with their scores.
    fn from_vocabulary(file: &'static str, vocabulary: &Value) -> Self {
        let mapped =
            vocabulary.as_object().into_iter().flatten().filter_map(|(token, id)| Some((token.clone(), id.as_u64()?)));
        let listed =
            vocabulary.as_array().into_iter().flatten().map(|entry| entry[0].as_str().unwrap_or_default().to_owned());
        Self { file, ids: mapped.chain(listed.zip(0..)).collect(), ..Self::default() }
    }

    fn slow(files: &mut Files) -> Option<Self> {
        if let Some(vocabulary) = files.json("vocab.json") {
            return Some(Self::from_vocabulary("vocab.json", &vocabulary));
        }
        let listed =
            |file, tokens: Vec<String>| Self { file, ids: tokens.into_iter().zip(0..).collect(), ..Self::default() };
        if let Some(text) = files.bytes("vocab.txt").map(|bytes| text::decode(&bytes)) {
            return Some(listed("vocab.txt", text.trim_end_matches('\n').lines().map(str::to_owned).collect()));
        }
        let (file, bytes) =
            ["tokenizer.model", "spiece.model"].into_iter().find_map(|it| Some((it, files.bytes(it)?)))?;
        let pieces = SentencePieces::decode(bytes.as_slice()).ok()?.pieces;
        Some(listed(file, pieces.into_iter().map(|piece| piece.text).collect()))
    }
}
