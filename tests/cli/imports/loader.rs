//! glibc's loader, on libraries compiled with `cc`.

use std::fs;
use std::process::Command;

use super::{Project, QUIET};

/// Multi-phase initialisation needs none of Python's headers.
const MODULE: &str = r#"
void *PyModuleDef_Init(void *), *PyImport_ImportModule(const char *);
static struct { long base[5]; const char *name; long rest[8]; } definition = {{1L << 30}, "fast"};
void *PyInit_fast(void) { return PyModuleDef_Init(&definition); }
void *unused(void) { return PyImport_ImportModule("never"); }
"#;
const OLD: &str = "void demo_start(void) {}";
const NEW: &str = "void demo_start(void) {} void demo_resume(void) {}";
const USER: &str = "void demo_start(void), demo_resume(void); void use(void) { demo_start(); demo_resume(); }";
const RPATH: &str = "-Wl,--disable-new-dtags,-rpath,$ORIGIN/demo";
const RUNPATH: &str = "-Wl,--enable-new-dtags,-rpath,$ORIGIN/demo";

impl Project {
    fn compile(&self, output: &str, code: &str, flags: &[&str]) -> Vec<u8> {
        self.sandbox.write("build/code.c", code);
        let mut compiler = Command::new("cc");
        compiler.current_dir(self.root.join("build")).args(["-shared", "-fPIC", "code.c", "-L.", "-o", output]);
        assert!(compiler.args(flags).status().unwrap().success());
        fs::read(self.root.join("build").join(output)).unwrap()
    }

    /// `fast`, an extension that needs both functions of `libdemo.so`, and `demo`, which has that library.
    fn with_extension(search: &str, library_flags: &[&str]) -> Self {
        let project = Self::new();
        let library = project.compile("libdemo.so", NEW, library_flags);
        let module = project.compile("fast.so", &[MODULE, USER].concat(), &["-ldemo", search]);
        project.install_bytes("demo 2.0", &[], &[("demo/libdemo.so", library)]);
        project.install_bytes("fast 1.0", &["demo>=2"], &[("fast.so", module)]);
        project
    }
}

#[test]
fn ld_library_path_beats_runpath_but_not_rpath() {
    for (search, expected) in [(RPATH, &QUIET[..]), (RUNPATH, &["error symbol-missing"])] {
        let mut project = Project::with_extension(search, &[]);
        project.sandbox.write("old/libdemo.so", project.compile("old.so", OLD, &[]));
        project.variables.push(("LD_LIBRARY_PATH", "old:/opt/other".into()));
        assert_eq!(project.judge("import fast\n"), expected);
        if search == RUNPATH {
            insta::assert_snapshot!(project.report());
        }
    }
}

#[test]
fn the_owner_of_the_winning_library_is_blamed() {
    let project = Project::with_extension(RPATH, &["-Wl,--hash-style=sysv"]);
    assert_eq!(project.judge("import fast\n"), QUIET);
    let old = project.compile("old.so", OLD, &[]);
    project.install_bytes("demo-twin 1.0", &[], &[("demo/libdemo.so", old.clone())]);
    assert_eq!(project.judge("import fast\n"), ["error files-overwritten"]);
    assert!(project.first_command().ends_with("--no-deps demo==2.0"));

    for info in ["demo-2.0.dist-info", "demo_twin-1.0.dist-info"] {
        fs::remove_dir_all(project.site.join(info)).unwrap();
    }
    project.install_bytes("demo 1.0", &[], &[("demo/libdemo.so", old)]);
    assert_eq!(project.judge("import fast\n"), ["error symbol-missing"]);
    assert!(project.first_command().ends_with(" \"demo>=2\""));
}

#[test]
fn symbol_versions_must_be_defined() {
    let scripts = tempfile::tempdir().unwrap();
    let versioned = |version: &str| {
        fs::write(scripts.path().join(version), format!("{version} {{ global: *; }};")).unwrap();
        format!("-Wl,--version-script={}", scripts.path().join(version).display())
    };
    let project = Project::with_extension(RPATH, &[&versioned("DEMO_2")]);
    assert_eq!(project.judge("import fast\n"), QUIET);
    project.put("demo/libdemo.so", project.compile("old.so", NEW, &[&versioned("DEMO_1")]));
    assert_eq!(project.judge("import fast\n"), ["error library-version-missing"]);
}

#[test]
fn a_library_that_is_cut_or_gone_is_found_out() {
    let project = Project::with_extension(RPATH, &[]);
    let library = project.site.join("demo/libdemo.so");
    project.put("demo/libdemo.so", &fs::read(&library).unwrap()[..2000]);
    assert_eq!(project.judge("try:\n    import fast\nexcept Exception:\n    pass\n"), ["error damaged-library"]);
    fs::remove_file(&library).unwrap();
    assert_eq!(project.judge("import fast\n"), ["error files-missing"]);
    assert_eq!(project.judge("pass\n"), ["warning files-missing"]);
    fs::remove_dir_all(project.site.join("demo-2.0.dist-info")).unwrap();
    assert_eq!(project.judge("import fast\n"), ["error library-missing"]);
    assert_eq!(project.judge("try:\n    import fast\nexcept ImportError:\n    pass\n"), QUIET);
}

#[test]
fn a_library_that_a_package_preloads_is_not_missing() {
    let project = Project::with_extension("-Wl,-rpath,/nowhere", &["-Wl,-soname,libdemo.so"]);
    let script = format!("import ctypes\nctypes.CDLL('{}/demo/libdemo.so')\nimport fast\n", project.site.display());
    assert_eq!(project.judge(&script), QUIET);
}

#[test]
fn only_a_build_for_numpy_1_clashes_and_only_with_numpy_2() {
    let project = Project::new();
    project.sandbox.write("train.py", "import fast\n");
    let build = |more: &str| {
        let strings = format!(r#"const char *names[] = {{"_ARRAY_API", "numpy.core._multiarray_umath", "{more}"}};"#);
        project.install_bytes(
            "fast 1.0",
            &[],
            &[("fast.so", project.compile("fast.so", &[MODULE, &strings].concat(), &[]))],
        );
        project.findings(&["train.py"])
    };
    project.install("numpy 1.26.4", &[], &[]);
    assert_eq!(build(""), QUIET);
    fs::remove_dir_all(project.site.join("numpy-1.26.4.dist-info")).unwrap();
    project.install("numpy 2.1.3", &[], &[]);
    assert_eq!(build("numpy._core._multiarray_umath"), QUIET);
    assert_eq!(build(""), ["error built-for-numpy1"]);
}

/// What the system's loader tries for this folder of `LD_LIBRARY_PATH`, in its order.
fn tried_for(folder: &str) -> Vec<String> {
    let mut shell = Command::new("/bin/sh");
    let output = shell.args(["-c", ":"]).env("LD_DEBUG", "libs").env("LD_LIBRARY_PATH", folder).output().unwrap();
    let trace = String::from_utf8(output.stderr).unwrap();
    let list = trace.split_once("search path=").unwrap().1.split_whitespace().next().unwrap();
    list.split(':').map(str::to_owned).collect()
}

/// The extension, and the library that it needs, which is not yet anywhere.
fn needing_a_library(flags: &[&str]) -> (Project, Vec<u8>) {
    let project = Project::new();
    let library = project.compile("libdemo.so", NEW, &[]);
    let module = project.compile("fast.so", &[MODULE, USER].concat(), &[&["-ldemo"], flags].concat());
    project.install_bytes("fast 1.0", &[], &[("fast.so", module)]);
    (project, library)
}

#[test]
fn a_subfolder_for_this_processor_comes_before_its_folder() {
    let (mut project, library) = needing_a_library(&[]);
    let folder = project.root.join("libs").display().to_string();
    project.variables.push(("LD_LIBRARY_PATH", format!("{folder}:/opt/other")));
    project.sandbox.write("libs/glibc-hwcaps/x86-64-v9/libdemo.so", &library);
    assert_eq!(project.judge("import fast\n"), ["error library-missing"]);
    let first = format!("{}/libdemo.so", tried_for(&folder)[0]);
    project.sandbox.write(&first, &library);
    assert_eq!(project.judge("import fast\n"), QUIET);
    project.sandbox.write("libs/libdemo.so", &library);
    project.sandbox.write(&first, project.compile("old.so", OLD, &[]));
    assert_eq!(project.judge("import fast\n"), ["error symbol-missing"]);
    assert!(project.report().contains("LD_LIBRARY_PATH=/opt/other"));
}

#[test]
fn a_run_path_may_name_the_system_s_lib_and_platform() {
    let (project, library) = needing_a_library(&["-Wl,-rpath,$ORIGIN/../$LIB/${PLATFORM}"]);
    assert_eq!(project.judge("import fast\n"), ["error library-missing"]);
    let folder = tried_for(&format!("{}/../$LIB/$PLATFORM", project.site.display())).pop().unwrap();
    project.sandbox.write(&format!("{folder}/libdemo.so"), library);
    assert_eq!(project.judge("import fast\n"), QUIET);
}

#[test]
fn origin_in_ld_library_path_is_the_real_interpreter_s_folder() {
    let (mut project, library) = needing_a_library(&[]);
    project.sandbox.write("libs/libdemo.so", library);
    let up = "/..".repeat(32);
    project.variables.push(("LD_LIBRARY_PATH", format!("$ORIGIN{up}{}/libs", project.root.display())));
    assert_eq!(project.judge("import fast\n"), QUIET);
    project.variables.push(("LD_LIBRARY_PATH", "$ORIGIN/../../libs".into()));
    assert_eq!(project.judge("import fast\n"), ["error library-missing"]);
}

#[test]
fn a_library_that_forbids_loading_is_refused() {
    let project = Project::with_extension(RPATH, &["-Wl,-z,nodlopen"]);
    assert_eq!(project.judge("import fast\n"), ["error damaged-library"]);
}

#[test]
fn a_release_that_binds_lazily_may_lack_a_symbol() {
    let lazily = "sys.setdlopenflags(os.RTLD_GLOBAL | os.RTLD_LAZY)\n";
    let on_request = "if os.getenv('NO_libtorch_global_deps'): ";
    for (mentions, expected) in [("", &QUIET[..]), (on_request, &["error symbol-missing"])] {
        let project = Project::new();
        let library = project.compile("libdemo.so", OLD, &[]);
        let module = project.compile("fast.so", &[MODULE, USER].concat(), &["-Wl,--no-as-needed", "-ldemo", RPATH]);
        let mut files = vec![("torch/fast.so", module), ("torch/demo/libdemo.so", library.clone())];
        files
            .push(("torch/__init__.py", format!("import os, sys\n{mentions}{lazily}import torch.fast\n").into_bytes()));
        files.extend((!mentions.is_empty()).then_some(("torch/lib/libtorch_global_deps.so", library)));
        project.install_bytes("torch 1.4.0", &[], &files);
        assert_eq!(project.judge("import torch\n"), expected);
    }
}
