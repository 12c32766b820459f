//! NVML's answers and failures, through the stand-in library.

use serde_json::json;

use super::{check, fact};
use crate::nvml::Nvml;
use crate::support::{Outcome, Sandbox};

fn twins() -> Nvml {
    Nvml::new().gpu("RTX 4090", "8.9", 24564).gpu("RTX 4090", "8.9", 24564)
}

fn check_on(nvml: &Nvml, visible: Option<&str>, args: &[&str]) -> Outcome {
    let mut variables = [&nvml.vars()[..], &[("PATH", String::new())]].concat();
    variables.extend(visible.map(|value| ("CUDA_VISIBLE_DEVICES", value.to_owned())));
    check(&Sandbox::new(), args, &variables)
}

#[test]
fn reports_the_driver_each_gpu_and_who_uses_it() {
    let outcome = check_on(&twins().that_is("busy").init("chatter"), None, &[]);
    assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""));
    assert_eq!([fact(&outcome, "cuda/driver"), fact(&outcome, "cuda/driver_cuda")], ["550.54.15", "12.4"]);
    let busy = &fact(&outcome, "gpus/devices")[1];
    assert_eq!((&busy["memory"], &busy["compute_capability"]), (&json!(24564_u64 << 20), &json!("8.9")));
    assert_eq!((&busy["processes"][0]["pid"], &busy["processes"][0]["name"]), (&json!(4242), &json!("python")));
}

#[test]
fn an_old_driver_still_gives_its_figures() {
    let nvml = Nvml::new().driver("410.79", 10000).gpu("Tesla K80", "3.7", 11441).without_newer_entry_points();
    let outcome = check_on(&nvml, None, &["--require", "gpu-memory==11", "--require", "driver-cuda==10.0"]);
    assert_eq!(outcome.code, 0, "{outcome:#?}");
}

#[test]
fn each_failure_of_nvml_has_its_rule() {
    for (init, rule, code) in [
        ("18", "nvml.version-mismatch", 1),
        ("15", "nvml.gpu-lost", 1),
        ("4", "nvml.no-permission", 0),
        ("10", "nvml.failed", 0),
        ("crash", "nvml.failed", 0),
    ] {
        let outcome = check_on(&twins().init(init), None, &[]);
        assert_eq!((outcome.rules(), outcome.code), (vec![rule.to_owned()], code), "{init}");
        assert!(outcome.json()["facts"]["gpus"]["count"]["unknown"].is_string());
    }
    assert_eq!(check_on(&twins().init("9"), None, &[]).rules(), ["nvml.driver-not-loaded"]);
    assert_eq!(fact(&check_on(&twins().init("28"), None, &[]), "gpus/count"), 0);
}

#[test]
fn a_hang_fails_with_or_without_a_requirement() {
    let hung = twins().init("hang");
    let outcome = check_on(&hung, None, &["--timeout", "0.3"]);
    assert_eq!((outcome.code, outcome.rules()), (1, vec!["nvml.hang".to_owned()]));
    assert_eq!(outcome.json()["skipped"][0], json!({"what": "GPUs", "why": "NVML did not answer in 0.3 s"}));
    let outcome = check_on(&hung, None, &["--timeout", "0.3", "--require", "gpus>=1"]);
    assert!(outcome.code == 1 && outcome.rules().contains(&"requirement.unchecked".to_owned()));
}

#[test]
fn a_gpu_that_shares_the_machine_s_memory_has_that_much() {
    let rules = |capability, need| check_on(&Nvml::new().gpu("GPU", capability, 0), None, &["--require", need]).rules();
    assert_eq!(rules("12.1", "gpu-memory>=1"), [""; 0]);
    assert_eq!(rules("12.1", "gpu-memory>=100000"), ["requirement.unmet"]);
    assert_eq!(rules("8.9", "gpu-memory>=1"), ["requirement.unchecked"]);
}

#[test]
fn one_lost_gpu_leaves_the_others_described() {
    let outcome = check_on(&twins().that_is("lost"), Some("0,1"), &[]);
    assert_eq!(outcome.rules(), ["nvml.gpu-lost"]);
    assert_eq!(outcome.json()["findings"][0]["title"], "GPU 1 is lost: it no longer answers the driver");
    assert_eq!(fact(&outcome, "gpus/count"), 1);
}

#[test]
fn visible_devices_decides_what_counts() {
    for (value, count, severity) in [
        ("1", 1, None),
        ("GPU-a0000001", 1, None),
        ("0,2", 1, Some("warning")),
        ("2", 0, Some("error")),
        ("MIG-b0000000", 0, Some("error")),
        ("", 0, Some("info")),
    ] {
        let outcome = check_on(&twins(), Some(value), &[]);
        assert_eq!(fact(&outcome, "gpus/count"), count, "{value}");
        assert_eq!(outcome.json()["findings"][0]["severity"].as_str(), severity, "{value}");
    }
}

#[test]
fn a_mig_instance_has_its_own_memory() {
    let nvml = Nvml::new().gpu("A100", "8.0", 81920).that_is("mig");
    let require = ["--require", "gpus==1", "--require", "gpu-memory==20", "--require", "compute-capability==8.0"];
    assert_eq!(check_on(&nvml, Some("MIG-b0000001"), &require).rules(), [""; 0]);
    assert_eq!(check_on(&nvml, Some("MIG-b0000000"), &require).rules(), ["requirement.unmet"]);
}

#[test]
fn a_saved_report_brings_its_faults_along() {
    for first in [check_on(&twins().init("18"), None, &[]), check_on(&twins(), Some("7"), &[])] {
        let sandbox = Sandbox::new();
        sandbox.write("node.json", &first.stdout);
        let again = check(&sandbox, &["--host", "node.json"], &[]);
        assert_eq!((again.code, again.rules()), (1, first.rules()));
    }
}
