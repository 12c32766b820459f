use std::fs;

use super::{GTX_1080, Host, RTX_4090};
use crate::support::{Outcome, Sandbox, repository};

fn rules(host: &Host, name: &str, text: impl AsRef<[u8]>) -> String {
    let sandbox = Sandbox::new();
    sandbox.write(name, text);
    sandbox.write("base.txt", "torch==2.4.1\n");
    sandbox.write("setup.py", "");
    sandbox.write("pins.txt", "onnxruntime==1.20.1\nonnxruntime-gpu==1.20.1\ntorch==2.4.1\ntorchaudio==2.2.0\n");
    host.run_in(&sandbox, &format!("check {name} --format json")).rules().join(" ")
}

#[test]
fn a_folder_s_files_are_all_read() {
    let sandbox = Sandbox::new();
    for name in ["requirements.txt", "pyproject.toml", "environment.yml", "Dockerfile"] {
        sandbox.write(&format!("app/{name}"), fs::read(repository("fixtures/manifests").join(name)).unwrap());
    }
    let report = sandbox.run(&["check", "app", "--no-host", "--format", "json"]).json();
    let lines = report["findings"].as_array().unwrap().iter().map(|it| {
        let file = it["location"]["file"].as_str().unwrap().replace('\\', "/");
        format!("{file}:{} {} {}\n", it["location"]["line"], it["severity"], it["title"])
    });
    insta::assert_snapshot!(lines.collect::<String>());
}

#[test]
fn requirement_files() {
    let host = Host::nvidia("535.104.05", "12.2", &[RTX_4090]);
    let index = "--index-url https://download.pytorch.org/whl";
    for (text, expected) in [
        ("torch==2.4.1\ntorchvision>=0.15\nrequests\n-e .\ngit+https://example.org/x.git#egg=x", ""),
        ("torch==2.4.1 \\\n  --hash=sha256:00\ntorchaudio==2.4.0 --hash=sha256:00", "pins.conflict"),
        ("-r base.txt\ntorchvision==0.20.1", "pins.conflict"),
        ("numpy<2\nnumpy>=2", "pins.conflict"),
        ("numpy<2; python_version<'3.12'\nnumpy>=2; python_version>='3.12'", ""),
        ("torch==2.2.2", "pins.numpy-unbounded"),
        ("torch==2.2.2\nnumpy==2.1.0", "pins.conflict"),
        ("jax==0.4.30\njaxlib==0.4.35", "pins.conflict"),
        ("tensorflow==2.15.1", "pins.no-wheel-for-python"),
        ("tensorflow==2.15.1; sys_platform=='darwin'", ""),
        ("torch", "compat.driver-too-old"),
        (&format!("{index}/cu126\ntorch"), ""),
        (&format!("{index}/cu122\ntorch==2.4.1"), "pins.no-such-release"),
        (&format!("{index}/cu118\ntorch==2.4.1\ntorchvision==0.19.1+cu121"), "pins.mixed-builds"),
        ("torch==2.99.0\ntorchvision==0.99.0", ""),
        ("torch==2.6.0.dev20241112", ""),
        ("tensorflow-gpu", "pins.tensorflow-gpu"),
        ("onnxruntime\nonnxruntime-gpu==1.22.0", "pins.twins"),
        ("numpy<2\nnumpy\nnumpy>=2", "pins.conflict"),
        ("xformers>=0.0.28.post1\nxformers==0.0.28.post3", ""),
        ("tensorflow==2.15.0.post1", "pins.no-wheel-for-python"),
        ("-c pins.txt\nonnxruntime-gpu\ntorch", ""),
        ("-c pins.txt\ntorchaudio", "pins.conflict"),
        ("torch>=2\ntorch<2.5", ""),
        ("-r https://example.org/more.txt\ntorch==2.2.2", ""),
        (&format!("{index}/cu121\n-f https://download.pytorch.org/whl/cpu\ntorch==2.4.1+cu121"), ""),
        (&format!("{index}/cu118\n--extra-index-url https://pypi.org/simple\ntorch==2.8.0"), ""),
        ("conda-forge::pre-commit", ""),
        ("torch=2.4.1", "pins.not-a-requirement"),
    ] {
        assert_eq!(rules(&host, "requirements.txt", text), expected, "{text}");
    }
    let frozen = "\u{feff}torch==2.4.1\r\ntorchvision==0.20.1\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(rules(&host, "requirements.txt", frozen.collect::<Vec<_>>()), "pins.conflict");
}

#[test]
fn project_and_conda_files() {
    let host = Host::nvidia("470.82.01", "11.4", &[GTX_1080]);
    for (name, text, expected) in [
        ("pyproject.toml", "[tool.ruff]\nline-length = 100", ""),
        ("pyproject.toml", "[project.optional-dependencies]\na = ['numpy<2']\nb = ['numpy>=2']", ""),
        ("pyproject.toml", "[tool.poetry.dependencies]\njax = '~0.4.30'\njaxlib = '^0.5.0'", "pins.conflict"),
        ("environment.yml", "dependencies: [python=3.10, pytorch=2.1.0, torchvision=0.16, pytorch-cuda=11.8]", ""),
        (
            "pyproject.toml",
            "[tool.poetry]\ngroup.gpu.dependencies.torch = {version = '2.4.1+cu118', source = 'pt'}\n\
             source = [{name = 'pt', url = 'https://download.pytorch.org/whl/cu118', priority = 'explicit'}]",
            "",
        ),
        ("pyproject.toml", "project.dependencies = ['torch==2.4.1+cu118']\ntool.uv.pip.extra-index-url = ['x']", ""),
        ("constraints.txt", "onnxruntime\nonnxruntime-gpu\ntorch==2.2.2", ""),
        ("constraints.txt", "numpy<2\nnumpy>=2", "pins.conflict"),
        ("requirements/gpu/base.txt", "torch==2.4.1+cu118", "pins.index-missing"),
        ("environment.yml", "dependencies: [pytorch=2.1.0, torchvision=0.15]", "pins.conflict"),
        ("environment.yml", "dependencies: [pytorch=2.1.0, pytorch-cuda=12.1]", "base.newer-than-driver"),
    ] {
        assert_eq!(rules(&host, name, text), expected, "{text}");
    }
}

#[test]
fn dockerfiles() {
    let host = Host::nvidia("550.54.15", "12.4", &[RTX_4090]);
    let from = |tag: &str, rest: &str| format!("FROM nvidia/cuda:{tag}-ubuntu22.04\n{rest}\n");
    for (text, expected) in [
        (from("11.8.0-runtime", "RUN pip install -r /app/base.txt"), ""),
        (from("11.8.0-devel", "RUN pip install -r base.txt && pip install flash-attn"), "base.nvcc-differs-from-torch"),
        (from("12.1.1-devel", "RUN pip install torch==2.4.1 flash-attn\nFROM python:3.11\nCOPY --from=0 /w /w"), ""),
        (from("12.1.1-runtime", "RUN apt-get install -y cuda-nvcc-12-1 && nvcc a.cu"), ""),
        (from("12.1.1-base", "ENV FORCE_CUDA=1\nRUN python setup.py install"), "base.no-nvcc"),
        (from("12.1.1-base", "RUN apt-get install -y cuda-drivers"), "base.driver-in-image"),
        (from("12.3.2-runtime", "RUN pip install tensorflow==2.16.2"), "base.cuda-unsuitable"),
        (from("12.3.2-cudnn8-runtime", "RUN pip install tensorflow==2.16.2"), ""),
        (from("11.8.0-base", "RUN pip install 'tensorflow[and-cuda]==2.16.2'"), ""),
        (from("13.0.0-base", ""), "base.newer-than-driver"),
        ("FROM python:3.13-slim\nRUN pip install torch==2.4.1".to_owned(), "pins.no-wheel-for-python"),
        ("FROM pytorch/pytorch:2.4.1-cuda12.1-cudnn9-runtime\nRUN pip install flash-attn".to_owned(), "base.no-nvcc"),
    ] {
        assert_eq!(rules(&host, "Dockerfile", &text), expected, "{text}");
    }
}

#[test]
fn a_dockerfile_is_read_as_its_shell_would() {
    let (index, no_wheel) = ("https://download.pytorch.org/whl/cu121", "pins.no-wheel-for-python");
    let tagged = "pip install torch==2.5.1+cu121";
    for (text, expected) in [
        ("RUN (cd /app && pip install numpy)", ""),
        ("RUN pip install $(grep -v torch requirements.txt) torch==`cat V` numpy\\<3", ""),
        ("RUN --mount=type=cache,target=/root/.cache/pip apt-get install -y g++", ""),
        ("ARG V=\"\"\nRUN pip install torch==$V", ""),
        ("RUN pip install -qr base.txt", no_wheel),
        ("RUN pip install -r /copied/later.txt", ""),
        ("RUN pip install --uploaded-prior-to 2026-01-01T00:00:00Z --only-final :all: 'scipy>=1.0,'", ""),
        ("RUN uv pip install --system --config-setting editable_mode=compat numpy", ""),
        ("RUN pip install --invented-later a=b torch==2.4.1", no_wheel),
        ("RUN pip install --no-cache torch=2.4.1", "pins.not-a-requirement"),
        (&format!("RUN {tagged} --extra-index {index}"), ""),
        ("RUN pip install -Urbase.txt", no_wheel),
        ("RUN bash -lc \"pip install torch==2.4.1\"", no_wheel),
        ("RUN python -m venv /a && /a/bin/pip install torch==2.4.1", no_wheel),
        ("RUN uv venv --python 3.10 && uv pip install torch==2.4.1", ""),
        ("RUN python3.10 -m pip install torch==2.4.1", ""),
        ("RUN /a/bin/pip install torchvision==0.21.0\nRUN /b/bin/pip install torch==2.5.1", ""),
        ("RUN pip install torchvision==0.21.0\nRUN pip install torch==2.5.1", "pins.conflict"),
        ("RUN pip install torch==2.5.1\nRUN pip install torchvision==0.21.0", ""),
        ("RUN pip install onnxruntime\nRUN pip install onnxruntime-gpu", "pins.twins"),
        ("RUN pip install onnxruntime\nRUN pip uninstall -y onnxruntime && pip install onnxruntime-gpu", ""),
        ("RUN if [ $GPU ]; then pip install onnxruntime-gpu; else pip install onnxruntime; fi", ""),
        ("RUN pip install onnxruntime-gpu || pip install onnxruntime", ""),
        (&format!("RUN {tagged}"), "pins.index-missing"),
        (&format!("RUN PIP_EXTRA_INDEX_URL={index} {tagged}"), ""),
        (&format!("RUN export PIP_INDEX_URL={index} && {tagged}"), ""),
        (&format!("RUN pip config set global.extra-index-url {index}\nRUN {tagged}"), ""),
        (&format!("COPY pip.conf /etc\nRUN {tagged}"), ""),
        (&format!("RUN {tagged} -i https://download.pytorch.org/whl/$CUDA"), ""),
    ] {
        assert_eq!(rules(&Host::new(), "Dockerfile", format!("FROM python:3.13\n{text}\n")), expected, "{text}");
    }
}

#[test]
fn what_turns_on_an_image_s_unknown_python_is_not_claimed() {
    let host = Host::nvidia("550.54.15", "12.4", &[RTX_4090]);
    for (ubuntu, run, expected) in [
        ("20.04", "pip install torch==1.13.0", ""),
        ("22.04", "pip install torch==1.13.0", "pins.numpy-unbounded"),
        ("20.04", "pip install torch", ""),
        ("22.04", "pip install torch", "compat.driver-too-old"),
        ("22.04", "uv pip install torch --extra-index-url https://download.pytorch.org/whl/cu117", ""),
        ("22.04", "pip install onnxruntime-gpu", ""),
        ("20.04", "python3.10 -m pip install onnxruntime-gpu", "base.cuda-unsuitable"),
        ("20.04", "python3.10 -m pip install onnxruntime-gpu torch==2.4.1", ""),
    ] {
        let text = format!("FROM nvidia/cuda:12.1.0-runtime-ubuntu{ubuntu}\nRUN {run}\n");
        assert_eq!(rules(&host, "Dockerfile", &text), expected, "{text}");
    }
}

#[test]
fn in_a_folder_a_familiar_name_is_not_enough() {
    let sandbox = Sandbox::new();
    for (name, text) in [
        ("requirements.txt", "numpy"),
        ("environment.yaml", "name: CartPole-v1\nmax_steps: 500"),
        ("apt-requirements.txt", "g++\nffmpeg"),
        ("hardware_requirements.txt", "Two GPUs of 24 GB."),
        ("dockerfile-notes.txt", "Build it on a large machine."),
    ] {
        sandbox.write(&format!("app/{name}"), text);
    }
    let outcome = sandbox.run(&["check", "app", "--no-host"]);
    assert!(outcome.code == 0 && outcome.stdout.contains("1 requirement"), "{outcome:#?}");
}

#[test]
fn a_file_that_cannot_be_read_is_no_pass() {
    let aliases: String = (1..40).map(|n| format!("k{n}: &a{n} [*a{0},*a{0}]\n", n - 1)).collect();
    for (name, text, says) in [
        ("pyproject.toml", "[project", "not valid TOML"),
        ("environment.yml", "name: x", "no `dependencies` list"),
        ("environment.yml", &format!("k0: &a0 [1]\n{aliases}"), "too large"),
        ("environment.yml", &"- ".repeat(100_000), "too deeply nested"),
        ("Dockerfile", "", "no FROM line"),
        ("requirements.txt", "\0\0", "not text"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(name, text);
        let outcome = sandbox.run(&["check", name, "--no-host"]);
        assert!(outcome.code == 2 && outcome.stderr.contains(says), "{outcome:#?}");
    }
}

#[test]
fn a_list_is_known_from_within_its_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("requirements/ci.txt", "torch=2.4.1");
    let mut command = sandbox.command(&["check", "ci.txt", "--no-host"]);
    assert_eq!(Outcome::of(command.current_dir(sandbox.path().join("requirements")), b"").code, 1);
}

#[test]
fn an_environment_s_own_pip_is_the_judge() {
    let with = |version| Host::new().with("packages.pip", serde_json::json!({"version": version}));
    for (text, last_to_take, first_to_refuse) in [
        ("demo>=1.*", "24.0", "24.1"),
        ("demo --global-option=a", "25.2", "25.3"),
        ("git+https://example.org/demo#egg=demo[a]", "25.3", "26.0"),
    ] {
        assert_eq!(rules(&with(last_to_take), "requirements.txt", text), "", "{text}");
        assert_ne!(rules(&with(first_to_refuse), "requirements.txt", text), "", "{text}");
    }
    let legacy = b"demo  # caf\xe9\n";
    assert_eq!(rules(&Host::new().with("system.os", "windows"), "requirements.txt", legacy), "");
}

#[cfg(unix)]
#[test]
fn nothing_waits_on_a_pipe_or_reads_a_device() {
    let sandbox = Sandbox::new();
    assert!(std::process::Command::new("mkfifo").arg(sandbox.path().join("pipe")).status().unwrap().success());
    for special in ["pipe", "/dev/zero"] {
        sandbox.write("requirements.txt", format!("-r {special}\n"));
        assert_eq!(sandbox.run(&["check", "requirements.txt", "--no-host"]).code, 1);
        let outcome = sandbox.run(&["check", "--host", special]);
        assert!(outcome.code == 2 && outcome.stderr.contains("not a regular file"), "{outcome:#?}");
    }
    let report = fs::read(repository("fixtures/reports/workstation.json")).unwrap();
    assert_eq!(Outcome::of(&mut sandbox.command(&["check", "--host", "/dev/stdin"]), &report).code, 0);
}
