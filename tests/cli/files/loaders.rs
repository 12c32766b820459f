//! Which loader a dataset's YAML is judged for. `fixtures/verdicts/` has what Ultralytics itself does.

use super::{alarms, check, summary};
use crate::support::{Outcome, Sandbox};

const GOOD: &str = "0 0.5 0.5 0.2 0.2\n";
const SPLITS: &str = "train: images\nval: images\nnames: [a]\n";

fn dataset(folder: &str, label: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("{folder}/images/a.jpg"), "");
    sandbox.write(&format!("{folder}/labels/a.txt"), label);
    sandbox
}

fn with_yolov5(sandbox: Sandbox) -> Sandbox {
    sandbox.write("yolov5/models/yolo.py", "");
    sandbox.write("yolov5/utils/general.py", "");
    sandbox
}

#[test]
fn yolov5_s_paths_start_at_its_project() {
    let sandbox = with_yolov5(dataset("yolov5/pets", GOOD));
    for name in ["yolov5/data/pets.yaml", "beside.yaml"] {
        sandbox.write(name, format!("path: pets\n{SPLITS}"));
        let outcome = check(&sandbox, &[name]);
        assert_eq!((outcome.rules(), summary(&outcome)), (vec![], "YOLOv5 dataset, 1 image, 1 label, 1 class".into()));
    }
    let sandbox = with_yolov5(dataset("yolov5/pets", GOOD));
    sandbox.write("yolov5/pets/data.yaml", SPLITS);
    assert_eq!(alarms(&check(&sandbox, &["."])), ["error: labels.missing-files yolov5/pets/data.yaml:1"]);
}

#[test]
fn yolov5_has_its_own_verdicts_on_labels() {
    for (label, expected) in [
        ("0 0.5 0.5 1.005 0.2", "error: labels.outside-image"),
        ("\u{feff}0 0.5 0.5 0.2 0.2", "error: labels.encoding"),
        ("0 0.5 0.5 0.2 0.2\n \n0 0.4 0.4 0.2 0.2", "error: labels.column-count"),
        ("", "error: labels.no-label-file"),
        ("0.5 0.5 0.5 0.2 0.2", "warning: labels.bad-class"),
        ("0 0.5 0.5 0.2 0.2\n0 0.1 0.1 0.5 0.1 0.5 0.5", "warning: labels.column-count"),
    ] {
        let sandbox = with_yolov5(dataset("yolov5", label));
        sandbox.write("yolov5/data.yaml", SPLITS);
        let found = alarms(&check(&sandbox, &["yolov5/data.yaml"]));
        assert!(found.len() == 1 && found[0].starts_with(expected), "{label}: {found:?}");
    }
}

#[test]
fn a_label_with_a_mark_is_an_error_while_the_loader_s_release_is_unknown() {
    let sandbox = dataset(".", &format!("\u{feff}{GOOD}"));
    sandbox.write("data.yaml", SPLITS);
    assert_eq!(alarms(&check(&sandbox, &["data.yaml"])), ["error: labels.encoding labels/a.txt:1"]);
}

#[test]
fn a_dataset_that_was_only_found_may_be_for_another_working_folder() {
    let sandbox = dataset("pets", GOOD);
    sandbox.write("pets/data.yaml", format!("path: .\n{SPLITS}"));
    assert_eq!(alarms(&check(&sandbox, &["."])), ["warning: labels.missing-files pets/data.yaml"]);
    assert!(check(&sandbox, &["pets"]).rules().is_empty());
}

#[test]
fn a_relative_path_may_be_under_the_datasets_setting() {
    let sandbox = dataset("store/pets", GOOD);
    sandbox.write("data.yaml", format!("path: pets\n{SPLITS}"));
    assert_eq!(check(&sandbox, &["data.yaml"]).code, 1);
    let settings = serde_json::json!({"datasets_dir": sandbox.path().join("store")});
    sandbox.write("Ultralytics/settings.json", settings.to_string());
    assert_eq!(check(&sandbox, &["data.yaml"]).code, 0);
}

#[test]
fn a_dataset_for_classification_needs_no_labels() {
    let sandbox = Sandbox::new();
    sandbox.write("data.yaml", "train: train\nval: val\nnames: [cat, dog]\n");
    for folder in ["train/cat", "train/dog", "val/cat"] {
        sandbox.write(&format!("{folder}/a.jpg"), "");
    }
    let outcome = check(&sandbox, &["."]);
    assert!(outcome.code == 0 && outcome.stdout.contains("as for classification"), "{outcome:?}");
    sandbox.write("data.yaml", "train: train/cat\nval: train/dog\nnames: [a, b]\n");
    assert_eq!(check(&sandbox, &["."]).code, 1);
}

#[test]
fn backslashes_part_folders_only_on_windows() {
    let sandbox = dataset("pets", GOOD);
    sandbox.write("data.yaml", "train: pets\\images\nval: pets\\images\nnames: [a]\n");
    let on = |platform| -> Outcome { sandbox.run(&["check", "--no-host", "--platform", platform, "data.yaml"]) };
    assert_eq!((on("windows").code, on("linux").code), (0, 1));
}

#[test]
fn a_yaml_past_our_limits_is_not_called_broken() {
    let sandbox = dataset(".", GOOD);
    sandbox.write("data.yaml", format!("{SPLITS}x: {}{}\n", "[".repeat(200), "]".repeat(200)));
    let outcome = check(&sandbox, &["data.yaml"]);
    assert!(outcome.code == 2 && outcome.stderr.contains("too deeply nested"), "{outcome:?}");
}
