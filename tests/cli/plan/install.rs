use serde_json::json;

use super::{GTX_1080, Host, RTX_4090, RTX_5090, T4, commands};
use crate::support::Sandbox;

fn first_command(host: &Host, request: &str) -> String {
    let outcome = host.json(&format!("plan install {request}"));
    assert_eq!(outcome.code, 0, "{outcome:#?}");
    let report = outcome.json();
    let command = report["plan"]["steps"].as_array().unwrap().iter().find_map(|step| step["command"].as_str()).unwrap();
    command.replace("python -m pip install ", "").replace("--index-url https://download.pytorch.org/whl/", "@")
}

#[test]
fn an_old_gpu_gets_the_last_build_with_code_for_it() {
    let outcome = Host::nvidia("580.65.06", "13.0", &[GTX_1080]).text("plan install torch torchvision");
    insta::assert_snapshot!(outcome.stdout);
}

#[test]
fn every_constraint_is_met_at_once() {
    let (new, lts) = (|gpus| Host::nvidia("580.65.06", "13.0", gpus), Host::nvidia("535.104.05", "12.2", &[T4]));
    let mac = Host::new().with("system.os", "macos").with("system.arch", "aarch64").with("system.os_release", "14.5");
    let radeon = json!([{"vendor": "amd", "name": "Radeon RX 7900 XTX", "gfx": "gfx1100"}]);
    for (host, request, expected) in [
        (new(&[RTX_5090]), "torch torchaudio", "torch==2.16.0 torchaudio==2.11.1"),
        (new(&[RTX_5090]), "torch==2.7.*", "torch==2.7.1 @cu128"),
        (new(&[RTX_4090, GTX_1080]), "torch", "torch==2.14.1 @cu126"),
        (new(&[RTX_4090]).with("system.os", "windows"), "torch", "torch==2.16.0 @cu132"),
        (new(&[RTX_4090]), "torch --cpu", "torch==2.16.0 @cpu"),
        (new(&[RTX_4090]), "jax", "\"jax[cuda13]==0.12.1\""),
        (new(&[GTX_1080]), "jax", "\"jax[cuda12]==0.12.1\" \"nvidia-cudnn-cu12<9.11\""),
        (lts.clone(), "torchvision==0.17.2", "torch==2.2.2 torchvision==0.17.2 \"numpy<2\""),
        (lts.clone(), "onnxruntime", "\"onnxruntime-gpu[cuda,cudnn]==1.26.0\""),
        (lts.clone(), "tensorflow<2.19", "\"tensorflow[and-cuda]==2.18.1\""),
        (lts.clone().with("system.glibc", "2.17"), "torch", "torch==2.6.0"),
        (lts.with("python.version", "3.9.2"), "torch", "torch==2.8.0"),
        (Host::nvidia("470.82.01", "11.4", &[T4]), "torch", "torch==2.7.1 @cu118"),
        (mac.clone(), "torch", "torch==2.16.0"),
        (mac.clone().with("system.os_release", "13.6"), "torch", "torch==2.11.0"),
        (mac.clone(), "tensorflow", "tensorflow==2.18.1 tensorflow-metal==1.2.0"),
        (mac.with("python.version", "3.13.1"), "tensorflow", "tensorflow==2.22.0"),
        (Host::new().with("gpus.devices", radeon), "torch", "torch==2.15.0 @rocm7.14"),
        (Host::new(), "onnxruntime", "onnxruntime==1.32.0"),
    ] {
        assert_eq!(first_command(&host, request), expected, "{request} on {}", host.0);
    }
}

#[test]
fn it_displaces_what_is_installed_as_check_does() {
    let cpu = |version| json!({"version": version, "build": "cpu"});
    let host = Host::nvidia("551.61", "12.4", &[RTX_4090]).with("system.os", "windows");
    let host = host.with("packages.torch", cpu("2.5.1+cpu")).with("packages.torchvision", cpu("0.20.1+cpu"));
    assert_eq!(first_command(&host, "torch"), "torch==2.5.1+cu124 torchvision==0.20.1+cu124 @cu124");
    let (plan, check) = (host.json("plan install torch").json(), host.json("check").json());
    assert_eq!(plan["plan"]["steps"][0]["command"], commands(&check["findings"][0]["fixes"]));

    let host = Host::nvidia("580.65.06", "13.0", &[T4]).with("packages.onnxruntime", cpu("1.20.1"));
    assert!(first_command(&host, "onnxruntime").starts_with("python -m pip uninstall -y onnxruntime\n"));
}

#[test]
fn it_keeps_a_build_that_works_and_installs_what_is_named() {
    let (gpu, old_python) =
        (Host::nvidia("580.65.06", "13.0", &[RTX_4090]), Host::new().with("python.version", "3.10.4"));
    let has = |host: &Host, name: &str, version: &str, build: &str| {
        let cuda = (build == "cuda").then_some("12");
        host.clone().with(&format!("packages.{name}"), json!({"version": version, "build": build, "cuda": cuda}))
    };
    let cu118 = |host: Host| host.torch("2.7.1+cu118", "11.8", "sm_86");
    for (host, request, expected) in [
        (cu118(gpu.clone()), "torchvision", "torch==2.7.1 torchvision==0.22.1 @cu118"),
        (cu118(Host::nvidia("580.65.06", "13.0", &[RTX_5090])), "torch", "torch==2.7.1+cu128 @cu128"),
        (has(&gpu, "jax", "0.9.2", "cuda"), "jax", "\"jax[cuda12]==0.9.2\""),
        (has(&gpu, "tensorflow-cpu", "2.18.0", "cpu"), "tensorflow-cpu", "tensorflow-cpu==2.18.0"),
        (has(&Host::new(), "tensorflow-cpu", "2.18.0", "cpu"), "tensorflow", "tensorflow-cpu==2.18.0"),
        (Host::new().with("system.arch", "aarch64"), "tensorflow-cpu", "tensorflow==2.22.0"),
        (
            has(&Host::new(), "onnxruntime-gpu", "1.22.0", "cuda"),
            "onnxruntime-gpu",
            "\"onnxruntime-gpu[cuda,cudnn]==1.22.0\"",
        ),
        (old_python.clone(), "tensorflow-gpu==2.10.1", "tensorflow-gpu==2.10.1 \"numpy<2\""),
        (old_python, "tensorflow==2.15.0.post1", "tensorflow==2.15.0.post1"),
        (
            has(&gpu, "tensorflow-rocm", "2.18.1", "rocm"),
            "tensorflow",
            "python -m pip uninstall -y tensorflow-rocm\n\"tensorflow[and-cuda]==2.18.1\"",
        ),
    ] {
        assert_eq!(first_command(&host, request), expected, "{request} on {}", host.0);
    }
}

#[test]
fn a_refusal_names_the_constraint_and_the_smallest_change() {
    let host = Host::nvidia("470.82.01", "11.4", &[T4]);
    insta::assert_snapshot!(host.text("plan install torch>=2.8").stdout);
    for (host, request, says) in [
        (host.clone(), "torch==2.1.2", "Python 3.8 to 3.11"),
        (host.clone(), "torch==2.4.1 torchvision==0.17.2", "torchvision==0.19.1"),
        (host.clone(), "torch==2.4.7", "there is no release"),
        (host.clone(), "torch==2.99", "unknown"),
        (host.clone(), "torch==2.6.0rc1", "unknown"),
        (host.clone().with("system.os", "windows"), "jax", "WSL"),
        (host.clone().with("system.glibc", ()), "torch", "Alpine"),
        (host.with("cuda.driver_problem", "no-library").with("gpus.devices", json!([])), "torch", "not known"),
        (Host::nvidia("580.65.06", "13.0", &[RTX_5090, GTX_1080]), "torch", "CUDA_VISIBLE_DEVICES"),
        (Host::new().with("system.cpu_features", json!(["sse4.2"])), "tensorflow", "AVX"),
    ] {
        let outcome = host.json(&format!("plan install {request}"));
        assert_eq!(outcome.code, 1, "{outcome:#?}");
        assert!(outcome.json()["findings"].to_string().contains(says), "{outcome:#?}");
    }
}

#[test]
fn bad_arguments_say_what_would_do() {
    for (arguments, says) in [
        ("plan install pandas", "knows torch"),
        ("plan install torch=2.4", "not a requirement"),
        ("plan install torch --no-host", "--host REPORT.json"),
        ("plan build tensorflow==1.12.0", "1.15.0 to"),
        ("plan build tensorflow==2.15.99", "2.15.1, 2.15.0"),
        ("plan install tensorflow-rocm", "not `tensorflow-rocm`"),
        ("plan build xformers", "cuda-extension xformers"),
    ] {
        let outcome = Sandbox::new().run(&arguments.split(' ').collect::<Vec<_>>());
        assert!(outcome.code == 2 && outcome.stderr.contains(says), "{outcome:#?}");
    }
}

#[test]
fn a_plan_s_steps_are_actions() {
    let host = Host::nvidia("580.65.06", "13.0", &[T4]).with("packages.onnxruntime", json!({"version": "1.20.1"}));
    let report = host.json("plan install onnxruntime").json();
    let actions = &report["plan"]["steps"][0]["actions"];
    assert_eq!(actions[0], json!({"action": "uninstall", "packages": ["onnxruntime"]}));
    assert!(actions[1]["requirements"][0].as_str().unwrap().starts_with("onnxruntime-gpu"), "{actions}");
}
