//! Whatever is passed over is listed.

use super::check;
use crate::support::Sandbox;

const BAD_COCO: &str =
    r#"{"images": [{"id": 1}], "annotations": [{"image_id": 1, "category_id": 7}], "categories": []}"#;

fn skipped(sandbox: &Sandbox, path: &str) -> Vec<String> {
    let all = check(sandbox, &[path]).json()["skipped"].as_array().cloned().unwrap();
    all.iter().filter(|it| it["why"] != "--no-host").map(|it| it["what"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_dataset_after_many_other_files_is_examined_or_listed() {
    let sandbox = Sandbox::new();
    sandbox.write("train.py", "");
    sandbox.write("train.json", BAD_COCO);
    let add = |numbers: std::ops::Range<u32>| numbers.for_each(|it| _ = sandbox.write(&format!("a{it}.json"), "{}"));
    add(0..999);
    assert_eq!((check(&sandbox, &["."]).code, skipped(&sandbox, ".")), (1, vec![]));
    add(999..1001);
    assert_eq!(skipped(&sandbox, "."), ["2 files of those in . that end in .json"]);
}

#[test]
fn a_coco_file_is_known_though_its_keys_are_in_the_middle() {
    let sandbox = Sandbox::new();
    let images = vec![r#"{"id": 1, "file_name": "a.jpg"}"#; 4000].join(",");
    let annotations = vec![r#"{"image_id": 1, "category_id": 7}"#; 4000].join(",");
    sandbox.write("a.json", format!(r#"{{"images": [{images}], "categories": [], "annotations": [{annotations}]}}"#));
    assert_eq!(check(&sandbox, &["."]).code, 1);
}

#[cfg(unix)]
#[test]
fn links_that_are_not_followed_are_listed() {
    let sandbox = Sandbox::new();
    sandbox.write("project/src/train.py", "");
    sandbox.write("store/train.json", BAD_COCO);
    for (name, target) in [("data", "../store"), ("code", "src"), ("val.json", "gone")] {
        std::os::unix::fs::symlink(target, sandbox.path().join("project").join(name)).unwrap();
    }
    assert_eq!(skipped(&sandbox, "project"), ["project/val.json", "project/data"]);
}

#[test]
fn the_parts_of_a_model_that_cannot_be_read_are_listed() {
    let sandbox = Sandbox::new();
    sandbox.write("m/config.json", r#"{"model_type": "llama", "vocab_size": 4}"#);
    sandbox.write("m/pytorch_model.bin", b"\x80\x02 an old pickle");
    sandbox.write("m/tokenizer.model", "IQ== 0\nIg== 1\n");
    assert_eq!(skipped(&sandbox, "m"), ["the shapes of the weights in m", "the tokenizer of m"]);
}
