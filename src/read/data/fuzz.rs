//! Damages sound inputs at random. No reader may panic or hang. `PROPTEST_CASES` runs it for longer.

use std::collections::HashMap;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{Settings, examine};
use crate::model::facts::Os;
use crate::system::Caller;

const CODE: [&str; 3] = [
    include_str!("../../../fixtures/code/spawn.txt"),
    include_str!("../../../fixtures/code/pickle.txt"),
    include_str!("../../../fixtures/code/tensorflow.txt"),
];
const HEADER: &str = r#"{"wte.weight":{"dtype":"F32","shape":[2,2],"data_offsets":[0,16]}}"#;
const INSERTS: &[&str] = &[
    "\0",
    "\n",
    "\r",
    "-",
    "9999999999999999999",
    "18446744073709551615",
    "-9223372036854775808",
    "NaN",
    "1e99",
    "\"",
    "[",
    "{",
    "é",
    "\u{feff}",
    "../",
    "C:\\",
    "null",
    "%%",
    ",",
    "&a ",
    "*a",
];

fn data_files() -> Vec<(&'static str, Vec<u8>)> {
    let text = |text: &str| text.as_bytes().to_vec();
    vec![
        (
            "data.yaml",
            text("path: .\ntrain: images\nval: [list.txt]\nnc: 2\nkpt_shape: [1, 2]\nnames:\n  0: a\n  1: b\n"),
        ),
        ("obj.data", text("classes=2\ntrain=list.txt\nnames=obj.names\n")),
        ("list.txt", text("images/a.jpg\nC:\\x\\images\\a.jpg\n")),
        ("images/a.jpg", Vec::new()),
        ("labels/a.txt", text("0 0.5 0.5 0.2 0.2\n1 0.1 0.1 0.2 0.2 0.3 0.4\n")),
        (
            "coco.json",
            text(
                r#"{"images":[{"id":1,"file_name":"a.jpg","width":9,"height":9}],"annotations":[{"id":1,"image_id":1,"category_id":1,"bbox":[1,2,3,4]}],"categories":[{"id":1}]}"#,
            ),
        ),
        ("config.json", text(r#"{"model_type":"gpt2","vocab_size":2,"pad_token_id":1,"eos_token_id":[0]}"#)),
        ("tokenizer.json", text(r#"{"added_tokens":[{"id":2,"content":"c"}],"model":{"vocab":{"a":0,"b":1}}}"#)),
        ("model.safetensors", [&(HEADER.len() as u64).to_le_bytes(), HEADER.as_bytes(), &[0; 16]].concat()),
        ("a.ipynb", text(r#"{"cells":[{"cell_type":"code","source":["%%time\n"," x = !ls\n"," %time é(1)"]}]}"#)),
        ("a.tfrecord", include_bytes!("../../../fixtures/tfrecord/sequence.tfrecord").to_vec()),
        ("b.tfrecord", include_bytes!("../../../fixtures/tfrecord/gzip.tfrecord").to_vec()),
        ("c.tfrecord", include_bytes!("../../../fixtures/tfrecord/zlib.tfrecord").to_vec()),
    ]
}

type Edit = (Index, u8, &'static str);

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    prop::collection::vec((any::<Index>(), any::<u8>(), select(INSERTS)), 0..3)
}

fn damage(bytes: &mut Vec<u8>, edits: &[Edit]) {
    for (place, byte, insert) in edits {
        let at = place.index(bytes.len() + 1);
        match byte % 8 {
            0 => bytes.truncate(at),
            1 | 2 if at < bytes.len() => bytes[at] = *byte,
            3 if at < bytes.len() => _ = bytes.remove(at),
            _ => _ = bytes.splice(at..at, insert.bytes()),
        }
    }
}

fn survives(files: &[(&str, Vec<u8>)]) -> bool {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(Path::new(""))).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let settings = Settings {
        os: Os::Linux,
        sources: Default::default(),
        start_method: "fork".to_owned(),
        unpicklable: HashMap::new(),
        aliases: Vec::new(),
    };
    let (reading, _) =
        examine(&[folder.path().to_owned()], &settings, &|_, _| false, &Caller::at(folder.path())).unwrap();
    !reading.checked.is_empty()
}

fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(48);
    ProptestConfig { cases, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn damaged_data(all in prop::collection::vec(edits(), 13)) {
        let mut files = data_files();
        files.iter_mut().zip(&all).for_each(|((_, bytes), edits)| damage(bytes, edits));
        prop_assert!(survives(&files));
    }

    /// Damage behind a sound checksum reaches the decoder.
    #[test]
    fn damaged_examples(all in prop::collection::vec(edits(), 32)) {
        let file = include_bytes!("../../../fixtures/tfrecord/sequence.tfrecord");
        let records = all.iter().flat_map(|edits| {
            let mut record = file[12..12 + usize::from(file[0])].to_vec();
            damage(&mut record, edits);
            super::tfrecord::framed(&record, record.len() as u64)
        });
        prop_assert!(survives(&[("a.tfrecord", records.collect())]));
    }

    /// Swapping one name for another keeps the syntax, and so reaches the interpreter with odd values.
    #[test]
    fn scrambled_code(text in select(&CODE[..]), case: Index, swaps in prop::collection::vec(any::<(Index, Index)>(), 1..6), edits in edits()) {
        let cases: Vec<_> = text.split("\n=== ").skip(1).filter_map(|it| it.split_once('\n')?.1.split("\n--- ").next()).collect();
        let code = format!("{}\n{}", cases[0], case.get(&cases));
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let keywords = "import from as def class return if else for in with lambda and or not is pass del try except while yield";
        let words: Vec<_> = code.split(|it| !is_word(it)).filter(|it| !it.is_empty() && !keywords.split(' ').any(|word| word == *it)).collect();
        let mut scrambled = code.clone();
        for (from, to) in swaps {
            scrambled = scrambled.replacen(&format!("({}", from.get(&words)), &format!("({}", to.get(&words)), 1);
            scrambled = scrambled.replacen(&format!(".{}(", to.get(&words)), &format!(".{}(", from.get(&words)), 1);
        }
        let mut damaged = code.into_bytes();
        damage(&mut damaged, &edits);
        prop_assert!(survives(&[("a.py", scrambled.into_bytes()), ("b.py", damaged)]));
    }
}
