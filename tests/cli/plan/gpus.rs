//! GPUs that the usual builds leave out: old ones, and Jetsons.

use serde_json::json;

use super::{GTX_1080, Host, T4, commands};
use crate::support::Sandbox;

const V100: (&str, &str) = ("Tesla V100-SXM2-32GB", "7.0");
const LIMIT: &str = "nvidia-cudnn-cu12<9.11";

fn with(gpus: &[(&str, &str)]) -> Host {
    Host::nvidia("580.65.06", "13.0", gpus)
}

fn jetson(capability: &str, driver: &str, cuda: &str) -> Host {
    Host::nvidia(driver, cuda, &[("Tegra", capability)]).with("system.arch", "aarch64")
}

fn steps(host: &Host, request: &str) -> String {
    commands(&host.json(&format!("plan install {request}")).json()["plan"]["steps"])
}

#[test]
fn a_plan_keeps_cudnn_old_enough_for_every_gpu() {
    for framework in ["tensorflow", "jax", "onnxruntime"] {
        assert!(steps(&with(&[V100]), framework).contains(LIMIT), "{framework}");
        assert!(steps(&with(&[T4, GTX_1080]), framework).contains(LIMIT), "{framework}");
        assert!(!steps(&Host::nvidia("550.54.15", "12.4", &[T4]), framework).contains(LIMIT), "{framework}");
    }
    assert!(!steps(&with(&[V100]), "tensorflow==2.19.1").contains(LIMIT));
    assert!(steps(&with(&[V100]), "onnxruntime==1.20.0").contains("cudnn>=9,<9.11"));
}

#[test]
fn an_installed_cudnn_is_judged_against_the_gpus() {
    let jax = |gpu| with(&[gpu]).with("packages.jax", json!({"version": "0.12.1", "build": "cuda", "cuda": "12"}));
    let torch = |cuda, cudnn, code| {
        let torch = json!({"version": "2.8.0", "build": "cuda", "cuda": cuda, "cudnn": cudnn, "architectures": [code]});
        with(&[V100]).with("packages.torch", torch)
    };
    let dropped = "compat.cudnn-dropped-gpu";
    for (host, version, source, expected) in [
        (jax(V100), "9.11.0", "wheel", dropped),
        (jax(V100), "9.10.2", "wheel", ""),
        (jax(V100), "9", "wheel", ""),
        (jax(V100), "9.29.0", "system", ""),
        (jax(T4), "9.29.0", "wheel", ""),
        (torch("12.8", "9.10.2", "sm_70"), "9.29.0", "wheel", dropped),
        (torch("12.1", "8.9.2", "sm_70"), "9.29.0", "conda", ""),
        (torch("13.0", "9.13.0", "sm_75"), "9.13.0", "wheel", "compat.gpu-architecture"),
    ] {
        let host = host.with("cuda.cudnns", json!([{"version": version, "source": source}]));
        assert_eq!(host.json("check").rules().join(" "), expected, "{}", host.0);
    }
}

#[test]
fn a_requirement_that_brings_the_newest_cudnn_needs_a_limit() {
    for (text, is_reported) in [
        ("tensorflow[and-cuda]", true),
        ("jax[cuda12]", true),
        ("jax[cuda12-local]", false),
        (&format!("tensorflow[and-cuda]\n{LIMIT}"), false),
        ("tensorflow[and-cuda]==2.19.1", false),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("requirements.txt", text);
        let rules = with(&[V100]).run_in(&sandbox, "check requirements.txt --format json").rules();
        assert_eq!(rules.join(" "), if is_reported { "compat.cudnn-dropped-gpu" } else { "" }, "{text}");
    }
}

#[test]
fn a_jetson_is_not_offered_a_desktop_build() {
    for capability in ["5.3", "6.2", "7.2", "8.7"] {
        for framework in ["torch", "tensorflow", "jax", "onnxruntime"] {
            let outcome = jetson(capability, "540.4.0", "12.6").json(&format!("plan install {framework}"));
            assert!(outcome.code == 1 && outcome.stdout.contains("JetPack"), "{outcome:#?}");
        }
    }
    assert!(steps(&jetson("8.7", "595.78", "13.2"), "torch").contains("torch==2.16.0"));
    assert!(steps(&jetson("12.1", "580.95.05", "13.0"), "torch").contains("torch==2.16.0"));
}

#[test]
fn a_build_on_a_jetson_needs_code_for_it() {
    let (old, new) = (jetson("8.7", "540.4.0", "12.6"), jetson("8.7", "595.78", "13.2"));
    for (host, cuda, code, expected) in [
        (&old, "12.6", "sm_87", ""),
        (&old, "12.6", "sm_80 sm_90", "compat.jetson-build"),
        (&old, "13.2", "sm_80 sm_90", "compat.jetson-build"),
        (&new, "13.0", "sm_80 sm_90", "compat.jetson-build"),
        (&new, "13.2", "sm_80 sm_90", ""),
    ] {
        assert_eq!(host.clone().torch("2.14.1", cuda, code).json("check").rules().join(" "), expected, "{cuda} {code}");
    }
}
