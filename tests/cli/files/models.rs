//! Model folders.

use serde_json::{Value, json};

use super::{alarms, check, saved_host, summary, text};
use crate::support::Sandbox;

const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 4096\n";

fn safetensors(rows: usize) -> Vec<u8> {
    let tensor = json!({"dtype": "F32", "shape": [rows, 4], "data_offsets": [0, rows * 16]});
    let header = json!({"__metadata__": {"format": "pt"}, "model.embed_tokens.weight": tensor}).to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &vec![0; rows * 16]].concat()
}

/// Four rows for three tokens.
fn model(settings: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut config = json!({"model_type": "llama", "vocab_size": 4});
    config.as_object_mut().unwrap().extend(settings.as_object().cloned().unwrap());
    sandbox.write("m/config.json", config.to_string());
    sandbox.write("m/model.safetensors", safetensors(4));
    sandbox.write(
        "m/tokenizer.json",
        json!({"added_tokens": [], "model": {"vocab": {"a": 0, "b": 1, "c": 2}}}).to_string(),
    );
    sandbox
}

#[test]
fn added_tokens_need_rows() {
    let sandbox = model(json!({}));
    let outcome = check(&sandbox, &["m/config.json"]);
    assert_eq!(
        (outcome.rules(), summary(&outcome)),
        (vec![], "llama model, 64 B of F32 weights, 4 embedding rows for 3 tokens".to_owned())
    );
    sandbox.write(
        "m/tokenizer_config.json",
        json!({"added_tokens_decoder": {"3": {"content": "<user>"}}, "pad_token": "[PAD]"}).to_string(),
    );
    assert_eq!(alarms(&check(&sandbox, &["m"])), ["error: index.embedding-id m/tokenizer.json"]);
    insta::assert_snapshot!(text(&sandbox, &["m"]));
}

#[test]
fn tokens_that_need_no_row_raise_no_alarm() {
    let added =
        |token| json!({"added_tokens_decoder": {"4": {"content": token}}, "image_token": "<image>"}).to_string();
    let text_only = model(json!({}));
    text_only.write("m/tokenizer_config.json", added("<image>"));
    let with_a_second_table = model(json!({"additional_vocab_size": 2}));
    with_a_second_table.write("m/tokenizer_config.json", added("<end>"));
    assert!(check(&text_only, &["m"]).rules().is_empty());
    let outcome = check(&with_a_second_table, &["m"]);
    assert!(outcome.rules().is_empty() && outcome.stdout.contains("several vocabularies"), "{outcome:?}");
}

#[test]
fn the_configuration_must_fit_the_embedding() {
    let cases = [
        (json!({"pad_token_id": 4}), &["error: model.special-id-out-of-range m/config.json"][..]),
        (json!({"eos_token_id": [2, 9]}), &["warning: model.special-id-out-of-range m/config.json"]),
        (json!({"vocab_size": 6}), &["error: model.vocab-size-mismatch m/config.json"]),
        (json!({"pad_token_id": -1}), &[]),
        (json!({"pad_token_id": 4, "model_type": "gpt2"}), &[]),
    ];
    for (settings, expected) in cases {
        assert_eq!(alarms(&check(&model(settings), &["m"])), expected);
    }
}

#[test]
fn damaged_weights_are_named() {
    let (sandbox, whole) = (Sandbox::new(), safetensors(4));
    sandbox.write("a/model.safetensors", &whole[..whole.len() - 1]);
    sandbox.write("b/model.safetensors", POINTER);
    sandbox.write("c/model.safetensors", "<!DOCTYPE html><title>Sign in</title>");
    sandbox.write("d/model-00001-of-00002.safetensors", &whole);
    sandbox.write("e/one.safetensors", &whole);
    sandbox.write(
        "e/model.safetensors.index.json",
        json!({"weight_map": {"x": "one.safetensors", "y": "two.safetensors"}}).to_string(),
    );
    let expected = [
        "error: model.truncated a/model.safetensors",
        "error: model.lfs-pointer b/model.safetensors",
        "error: model.corrupt c/model.safetensors",
        "error: model.missing-shard d/model-00002-of-00002.safetensors",
        "error: model.missing-shard e/two.safetensors",
    ];
    let mut found = alarms(&check(&sandbox, &["."]));
    found.sort_by_key(|alarm| alarm.rsplit(' ').next().map(str::to_owned));
    assert_eq!(found, expected);
}

#[test]
fn a_spare_format_may_be_a_pointer() {
    let sandbox = model(json!({}));
    sandbox.write("m/pytorch_model.bin", POINTER);
    let outcome = check(&sandbox, &["m"]);
    assert_eq!((outcome.code, outcome.rules()), (0, vec!["model.lfs-pointer".to_owned()]));
}

#[test]
fn weights_are_held_against_the_visible_gpus() {
    let sandbox = model(json!({}));
    for (is_hidden, expected) in [(true, &["warning: model.larger-than-gpus m"][..]), (false, &[])] {
        let devices = json!([{"name": "A", "memory": 40}, {"name": "B", "memory": 40, "hidden": is_hidden}]);
        sandbox.write("host.json", saved_host(json!({"gpus": {"devices": {"value": devices, "from": "test"}}})));
        assert_eq!(alarms(&sandbox.run(&["check", "--host", "host.json", "--format", "json", "m"])), expected);
    }
}
