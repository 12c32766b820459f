//! YOLO and COCO datasets.

use serde_json::json;

use super::{alarms, check, summary, text};
use crate::support::Sandbox;

const GOOD: &str = "0 0.5 0.5 0.2 0.2\n";

fn darknet(sandbox: &Sandbox, folder: &str, labels: &str) {
    sandbox.write(&format!("{folder}/cfg/obj.data"), "classes = 2\ntrain = data/train.txt\nnames = data/obj.names\n");
    sandbox.write(&format!("{folder}/data/obj.names"), "cat\ndog\n\n");
    sandbox.write(&format!("{folder}/data/train.txt"), "data/obj/a.jpg\n");
    sandbox.write(&format!("{folder}/data/obj/a.jpg"), "");
    sandbox.write(&format!("{folder}/data/obj/a.txt"), labels);
}

fn ultralytics(config: &str, labels: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("data.yaml", format!("train: ../train/images\nval: train/images\n{config}"));
    for (index, labels) in labels.iter().enumerate() {
        sandbox.write(&format!("train/images/{index}.png"), "");
        sandbox.write(&format!("train/labels/{index}.txt"), labels);
    }
    sandbox
}

#[test]
fn each_bad_line_gets_its_own_rule_and_good_ones_none() {
    let lines = [
        ("2 0.5 0.5 0.2 0.2", "error: index.out-of-bounds"),
        ("0 320 240 50 40", "error: index.out-of-bounds"),
        ("0 1.0 0.5 0.2 0.2", "error: index.out-of-bounds"),
        ("0 0.5 0.99999999 0.2 0.2", "error: index.out-of-bounds"),
        ("0 -1.2 0.5 0.2 0.2", "error: index.out-of-bounds"),
        ("0 nan 0.5 0.2 0.2", "error: labels.not-finite"),
        ("0 0.5 0.5 -0.2 0.2", "error: labels.negative-size"),
        ("0 0,5 0,5 0,2 0,2", "error: labels.decimal-comma"),
        ("0,0.5,0.5,0.2,0.2", "error: labels.not-numbers"),
        ("cat 0.5 0.5 0.2 0.2", "error: labels.not-numbers"),
        ("0 0.5 0.5 0.2 0.2 0.93", "error: labels.column-count"),
        ("-1 0.5 0.5 0.2 0.2", "warning: labels.bad-class"),
        ("0.7 0.5 0.5 0.2 0.2", "warning: labels.bad-class"),
        ("0 -0.3 0.5 0.2 0.2", "warning: labels.outside-image"),
        ("0 0.5 0.5 1.7 0.2", "warning: labels.outside-image"),
        ("0 0.5 0.5 0 0.2", "warning: labels.zero-size"),
        ("1.0 0.5 0.5 1.0 1.0", ""),
        ("1\t0.999999\t5e-1  0.02 0.2 ", ""),
    ];
    let (sandbox, mut expected) = (Sandbox::new(), Vec::new());
    for (index, (line, alarm)) in lines.into_iter().enumerate() {
        darknet(&sandbox, &index.to_string(), &format!("{GOOD}\n{line}"));
        expected.extend((!alarm.is_empty()).then(|| format!("{alarm} {index}/data/obj/a.txt:3")));
    }
    let mut found = alarms(&check(&sandbox, &["."]));
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}

#[test]
fn one_based_ids_are_named_as_such() {
    let sandbox = ultralytics("names: [a, b, c]\n", &["1 0.5 0.5 0.2 0.2\n", "3 0.5 0.5 0.2 0.2\n2 0.5 0.5 0.1 0.1\n"]);
    assert_eq!(alarms(&check(&sandbox, &["train/labels"])), ["error: index.out-of-bounds train/labels/1.txt:1"]);
    insta::assert_snapshot!(text(&sandbox, &["data.yaml"]));
}

#[test]
fn files_from_windows_are_read_through_and_their_marks_are_named() {
    let sandbox = Sandbox::new();
    darknet(&sandbox, ".", "\u{feff}0\t0.5 0.5 0.2 0.2\r\n\r\n");
    let list = "\u{feff}C:\\Users\\me\\set\\data\\obj\\a.jpg\r\n\r\ndata\\obj\\gone.jpg\r\n";
    sandbox.write("data/train.txt", list.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let outcome = check(&sandbox, &["cfg/obj.data"]);
    assert_eq!(
        alarms(&outcome),
        [
            "error: labels.encoding data/train.txt:1",
            "error: labels.encoding data/obj/a.txt:1",
            "error: labels.missing-files data/train.txt:3"
        ]
    );
    assert_eq!(summary(&outcome), "Darknet dataset, 1 image, 1 label, 2 classes");
}

#[test]
fn polygons_keypoints_and_backgrounds_are_fine() {
    let polygons = ultralytics("nc: 1\n", &["0 0 0 1.0 0 1.0 1.0\n", ""]);
    polygons.write("train/images/background.jpg", "");
    polygons.write("train/labels/classes.txt", "leaf\n");
    polygons.write(".gitignore", "train/\ndata.yaml\n");
    let outcome = check(&polygons, &["."]);
    assert_eq!(
        (alarms(&outcome), summary(&outcome)),
        (vec![], "Ultralytics dataset, 3 images, 1 label, 1 class".to_owned())
    );
    let poses = ultralytics("nc: 1\nkpt_shape: [2, 3]\n", &["0 0.5 0.5 0.2 0.2 0.4 0.4 2 0 0 0\n", GOOD]);
    assert_eq!(alarms(&check(&poses, &["."])), ["error: labels.column-count train/labels/1.txt:1"]);
}

#[test]
fn a_configuration_that_disagrees_with_the_disk_is_an_error() {
    let sandbox = ultralytics("nc: 3\nnames: [a, b]\n", &[GOOD]);
    sandbox.write("other.yaml", "train: train/images\nval: valid/images\nnames: [a]\npath: /content/set\n");
    assert_eq!(
        alarms(&check(&sandbox, &["."])),
        [
            "error: labels.names-count data.yaml:3",
            "error: labels.missing-files other.yaml:4",
            "error: labels.missing-files other.yaml:2"
        ]
    );
}

#[test]
fn coco_json_is_held_to_python_s_reader() {
    let sandbox = Sandbox::new();
    let coco = r#"{"images": [{"id": 1}], "annotations": [], "categories": []}"#;
    sandbox.write("marked.json", format!("\u{feff}{coco}"));
    sandbox.write("lines.json", format!("{coco}\n{coco}\n"));
    let outcome = check(&sandbox, &["."]);
    assert_eq!(alarms(&outcome), ["error: labels.encoding marked.json:1"]);
    assert!(outcome.json()["skipped"].to_string().contains("lines.json"));
}

#[test]
fn coco_annotations_are_checked_against_categories_and_images() {
    let sandbox = Sandbox::new();
    let images = json!([{"id": 1, "file_name": "a.jpg", "width": 64, "height": 48}]);
    let good = json!({"id": 1, "image_id": 1, "category_id": 2, "bbox": [0, 0, 64, 48]});
    let coco = |images, annotations| {
        json!({"images": images, "annotations": annotations, "categories": [{"id": 1}, {"id": 2}]}).to_string()
    };
    sandbox.write("train/a.jpg", "");
    sandbox.write("annotations/instances_train.json", coco(images.clone(), json!([good])));
    let outcome = check(&sandbox, &["."]);
    assert_eq!(
        (outcome.rules(), summary(&outcome)),
        (vec![], "COCO dataset, 1 image, 1 annotation, 2 categories, ids 1 to 2".to_owned())
    );

    let bad = json!([
        {"id": 2, "image_id": 1, "category_id": 3, "bbox": [1, 1, 5, 5]},
        {"id": 3, "image_id": 1, "category_id": 1, "bbox": [1, 1, -5, 5]},
        {"id": 4, "image_id": 1, "category_id": 1, "bbox": [1, 1, "NaN", 5]},
        {"id": 5, "image_id": 9, "category_id": 1, "bbox": [1, 1, 5, 5]},
    ]);
    sandbox.write(
        "annotations/instances_train.json",
        coco(json!([images[0], {"id": 2, "file_name": "b.jpg"}]), bad).replace("\"NaN\"", "NaN"),
    );
    let mut rules = check(&sandbox, &["."]).rules();
    rules.sort();
    assert_eq!(
        rules,
        [
            "index.out-of-bounds",
            "labels.dangling-id",
            "labels.missing-files",
            "labels.negative-size",
            "labels.not-finite"
        ]
    );
}
