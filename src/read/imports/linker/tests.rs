//! glibc's loader is tested through the binary, on compiled libraries, in `tests/cli/imports`.

use std::fs;

use proptest::prelude::*;

use super::fixtures::{ARM64, LOAD, LOAD_WEAK, RPATH, X86_64, dll, dylib};
use super::*;
use crate::system::large_file::holding;

const MODULE: &str = "site-packages/pkg/module";

/// Loads `MODULE` from among `files`, and gives what stops it or else what it risks.
fn troubles(os: Os, os_version: &str, files: &[(&str, Vec<u8>)]) -> Vec<Trouble> {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let interpreter = if os == Os::Windows { dll(&[], "main", 44) } else { dylib(ARM64, &[]) };
    fs::create_dir_all(root.join("Windows/System32")).unwrap();
    for (name, bytes) in files.iter().chain(&[("python", interpreter)]) {
        fs::create_dir_all(folder_of(&root.join(name))).unwrap();
        fs::write(root.join(name), bytes).unwrap();
    }
    let shipped = |name: &str| {
        files.iter().filter(|it| it.0.starts_with("site") && it.0.ends_with(name)).map(|it| root.join(it.0)).collect()
    };
    let mut caller = Caller::at(root);
    caller.variables.insert("SystemRoot".into(), root.join("Windows").into());
    let process = Process {
        executable: &root.join("python"),
        prefix: root,
        base_prefix: root,
        os_version: Some(os_version),
        caller: &caller,
        shipped: &shipped,
    };
    let mut loader = loader(os, process).unwrap();
    let faults = loader.load(&root.join(MODULE)).map_or_else(|fault| vec![fault], |_| loader.take_risks());
    faults.into_iter().map(|fault| fault.trouble).collect()
}

fn on_windows(files: &[(&str, Vec<u8>)]) -> Vec<Trouble> {
    troubles(Os::Windows, "11", files)
}

fn missing(library: &str) -> [Trouble; 1] {
    [Trouble::Missing { library: library.into() }]
}

#[test]
fn windows_follows_dlls_to_the_one_that_is_absent() {
    let module = (MODULE, dll(&[("api-ms-win-crt-heap-l1-1-0.dll", "free"), ("core.dll", "run")], "init", 44));
    let core = ("site-packages/pkg.libs/core.dll", dll(&[("VCRUNTIME140_THREADS.dll", "thrd_create")], "run", 44));
    let runtime = |folder| (folder, dll(&[], "thrd_create", 44));
    let with = |folder| on_windows(&[module.clone(), core.clone(), runtime(folder)]);
    assert_eq!(with("Windows/System32/vcruntime140_threads.dll"), []);
    assert_eq!(with("site-packages/other/VCRUNTIME140_THREADS.dll"), missing("VCRUNTIME140_THREADS.dll"));
}

#[test]
fn windows_wants_each_function_and_a_runtime_as_new_as_the_code() {
    let module = (MODULE, dll(&[("MSVCP140.dll", "_Mtx_lock")], "init", 44));
    let with =
        |export, minor| on_windows(&[module.clone(), ("Windows/System32/msvcp140.dll", dll(&[], export, minor))]);
    assert_eq!(with("_Mtx_lock", 44), []);
    assert!(matches!(&with("_Mtx_lock", 29)[..], [Trouble::OldRuntime { version, .. }] if version == "14.29"));
    assert!(matches!(&with("other", 44)[..], [Trouble::Undefined { symbol: Some(it), .. }] if it == "_Mtx_lock"));
}

#[test]
fn a_second_openmp_matters_only_if_mkl_would_load_it() {
    let openmp = dll(&[], "omp", 44);
    let mut files = vec![
        (MODULE, dll(&[("libiomp5md.dll", "omp")], "init", 44)),
        ("site-packages/pkg/libiomp5md.dll", openmp.clone()),
        ("Library/bin/libiomp5md.dll", openmp),
    ];
    assert_eq!(on_windows(&files), []);
    files.push(("Library/bin/mkl_intel_thread.2.dll", Vec::new()));
    assert!(matches!(on_windows(&files)[..], [Trouble::SecondOpenMp { .. }]));
}

#[test]
fn dyld_expands_paths_and_spares_weak_and_system_libraries() {
    let commands = [(RPATH, "@loader_path/../../lib"), (LOAD, "@rpath/a.dylib"), (LOAD_WEAK, "/opt/gone.dylib")];
    let module = (MODULE, dylib(ARM64, &commands));
    let a = ("lib/a.dylib", dylib(ARM64, &[(LOAD, "/usr/lib/libSystem.B.dylib"), (LOAD, "@loader_path/b.dylib")]));
    let b = |cpu| ("lib/b.dylib", dylib(cpu, &[]));
    assert_eq!(troubles(Os::Macos, "macOS 14.0", &[module.clone(), a.clone(), b(ARM64)]), []);
    assert_eq!(troubles(Os::Macos, "macOS 14.0", &[module.clone(), a.clone()]), missing("@loader_path/b.dylib"));
    let foreign = Trouble::Architecture { built_for: "x86_64".into(), wanted: "arm64".into() };
    assert_eq!(troubles(Os::Macos, "macOS 14.0", &[module.clone(), a.clone(), b(X86_64)]), [foreign]);
    assert_eq!(
        troubles(Os::Macos, "macOS 13.6.1", &[module, a, b(ARM64)]),
        [Trouble::NewerOs { needs: "14.0".into() }]
    );
}

#[test]
fn a_cut_or_empty_file_is_a_finding_in_every_format() {
    for (os, whole) in [(Os::Windows, dll(&[], "init", 44)), (Os::Macos, dylib(ARM64, &[]))] {
        let with = |length: usize| troubles(os, "14", &[(MODULE, whole[..length].to_vec())]);
        assert_eq!(with(900), [Trouble::Truncated { size: 900, needs: whole.len() as u64 }]);
        assert!(matches!(with(0)[..], [Trouble::Unreadable(_)]));
    }
    let (file, _path) = holding(&fixtures::elf()[..900]);
    assert!(matches!(elf::Elf::parse(file), Err(Damage::Truncated { size: 900, needs: 1024 })));
}

#[test]
fn elf_symbols_carry_their_versions() {
    let (file, _path) = holding(&fixtures::elf());
    let elf = elf::Elf::parse(file).ok().unwrap();
    let mut wanted: Vec<_> = elf.wanted().collect();
    elf.keep_relocated(&mut wanted);
    let need = wanted[0].need.unwrap();
    assert_eq!((&*wanted[0].name, need.file.as_str(), need.version.as_str()), (&b"f"[..], "libdep.so", "V1"));
    assert!(!elf.defines(&wanted[0]));
}

fn mutated(seed: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![any::<u8>(), Just(0), Just(1), Just(255)];
    let edits = prop::collection::vec((0..seed.len(), byte, prop::sample::select(&[1, 1, 4, 8][..])), 1..24);
    (edits, 0..seed.len() * 8).prop_map(move |(edits, length)| {
        let mut bytes = seed.clone();
        edits.into_iter().for_each(|(at, byte, width)| bytes.iter_mut().skip(at).take(width).for_each(|it| *it = byte));
        bytes.truncate(length);
        bytes
    })
}

proptest! {
    #[test]
    fn damaged_elf_is_read_without_panic(bytes in mutated(fixtures::elf())) {
        let (bytes, _path) = holding(&bytes);
        _ = elf::machine(&bytes);
        if let Ok(elf) = elf::Elf::parse(bytes) {
            let mut wanted: Vec<_> = elf.wanted().filter(|symbol| !elf.defines(symbol)).collect();
            elf.keep_relocated(&mut wanted);
        }
    }

    #[test]
    fn damaged_pe_is_read_without_panic(bytes in mutated(dll(&[("a.dll", "f"), ("b.dll", "g")], "f", 44))) {
        if let Ok(pe) = pe::Pe::parse(&bytes[..]) {
            _ = (pe.machine(), pe.file_version());
            pe.dependencies().iter().flatten().for_each(|dependency| drop(pe.lacks(&dependency.functions)));
        }
    }

    #[test]
    fn damaged_mach_o_is_read_without_panic(bytes in mutated(dylib(ARM64, &[(LOAD, "a"), (RPATH, "b")])), is_fat: bool) {
        let fat = [0xcafe_babe_u32, 1, ARM64, 0, 32, 1024, 0, 0].map(u32::to_be_bytes).concat();
        let bytes = if is_fat { [fat, bytes].concat() } else { bytes };
        mach_o::slices(&bytes[..]).iter().flatten().for_each(|slice| drop(slice.parse(&bytes[..])));
    }
}

/// Windows' own DLLs are stood in for by empty files, as they are asked for.
#[test]
#[ignore = "needs MLDOCTOR_WHEELS: a folder whose `site-packages` holds wheels for Windows, or for macOS on arm64"]
fn every_module_of_real_wheels_loads() {
    let root = PathBuf::from(std::env::var_os("MLDOCTOR_WHEELS").unwrap());
    let entries = ignore::WalkBuilder::new(root.join("site-packages")).standard_filters(false).build();
    let files: Vec<_> = entries.flatten().map(ignore::DirEntry::into_path).collect();
    let ending = |ending: &'static str| files.iter().filter(move |file| file_name(file).ends_with(ending));
    let (os, suffix) = if ending(".pyd").count() > 0 { (Os::Windows, ".pyd") } else { (Os::Macos, ".so") };
    fs::create_dir_all(root.join("System32")).unwrap();
    fs::write(root.join("python"), if os == Os::Windows { dll(&[], "main", 44) } else { dylib(ARM64, &[]) }).unwrap();
    let mut caller = Caller::at(&root);
    caller.variables.insert("SystemRoot".into(), root.as_os_str().into());
    let process = Process {
        executable: &root.join("python"),
        prefix: &root,
        base_prefix: &root,
        os_version: Some("13.0"),
        caller: &caller,
        shipped: &|name| files.iter().filter(|file| file_name(file) == name).cloned().collect(),
    };
    let mut loader = loader(os, process).unwrap();
    for module in ending(suffix) {
        let calling_python = loop {
            match loader.load(module) {
                Err(Fault { trouble: Trouble::Missing { library }, .. }) if os == Os::Windows => {
                    fs::File::create_new(root.join("System32").join(library)).unwrap();
                }
                outcome => break outcome.unwrap(),
            }
        };
        let for_numpy1 = |file: &&PathBuf| matches!(markers::numpy_build(file), Some(markers::NumpyBuild::One { .. }));
        calling_python.iter().filter(for_numpy1).for_each(|file| println!("for NumPy 1: {}", file.display()));
    }
    println!("{} libraries; risks: {:#?}", loader.count(), loader.take_risks());
}
