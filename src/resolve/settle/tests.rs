//! Made-up packages, but for the frameworks, which are known by name.

use std::fs;
use std::path::Path;

use super::*;
use crate::model::facts::{Gpu, Package, Vendor};
use crate::model::{Confidence, Fact, Facts, Severity};
use crate::python::installed::Installed;
use crate::read::manifests::project::Project;
use crate::system::Caller;
use crate::system::table::{Table, Tables};

const RELEASES: &str = "dist version date pythons requires
array 2.1.0 2025-01-01 3.10-3.13 -
array 1.9.4 2023-05-01 3.8-3.11 -
array 1.2.0 2020-05-01 3.6-3.8 -
chain 1.0.0 2025-10-01 3.9- graph+core>=1
chain 0.3.0 2024-10-01 3.9- core<1
science 3.0.0 2025-02-01 3.10-3.13 array>=2
science 2.5.1 2024-02-01 3.9-3.12 array>=1.9
science 2.5.0 2024-01-01 3.9-3.12
science 2.0.0 2022-02-01 3.8-3.11 array>=1.2
torch 9.0.0 2026-01-01 3.9-3.13 -
torch 8.0.0 2024-01-01 3.9-3.13 -
tuner 3.0.0 2026-02-01 3.9- torch>=9
tuner 2.0.0 2025-02-01 3.9- torch>=7
tuner 1.0.0 2024-02-01 3.9- torch";
const API: &str = "name dist change version
Block.__init__(scale) tuner removed 2.0.0
array.old array removed 2.0.0
tuner.later tuner removed 3.0.0";

struct Case {
    folder: tempfile::TempDir,
    facts: Facts,
    tables: Tables,
}

impl Case {
    /// Each package is its name, its version and its requirements.
    fn new(packages: &[&str]) -> Self {
        let mut tables = Tables::default();
        for (name, text) in [("releases", RELEASES), ("api", API)] {
            tables.insert(name.into(), Table::new(text.replace(' ', "\t").replace('+', " ")));
        }
        let mut case =
            Self { folder: tempfile::tempdir().unwrap(), facts: Facts::default(), tables }.with(".git/HEAD", "");
        case.facts.python.version = Fact::known("3.11.7", "test");
        for package in packages {
            let [name, version, requirements @ ..] = &package.split(' ').collect::<Vec<_>>()[..] else { panic!() };
            let lines: String = requirements.iter().map(|it| format!("Requires-Dist: {it}\n")).collect();
            let file = format!(".site/{name}-{version}.dist-info/METADATA");
            case = case.with(&file, &format!("Version: {version}\n{lines}"));
            let package = Package { version: version.to_string(), ..Package::default() };
            case.facts.packages.insert(name.to_string(), Fact::known(package, "test"));
        }
        case
    }

    fn with(self, file: &str, text: &str) -> Self {
        let path = self.folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    /// Each fix is the words after `pip install`. Gives the text and the command of those that are left.
    fn fixes(&self, fixes: &[&str]) -> Vec<(String, String)> {
        let fix = |words: &&str| {
            let (flags, requirements): (Vec<_>, Vec<_>) =
                words.split(' ').map(str::to_owned).partition(|it| it.starts_with('-'));
            let has = |flag: &str| flags.iter().any(|it| it == flag);
            let install = Install { requirements, upgrade: has("-U"), reinstall: has("--force"), ..Install::default() };
            let text = if install.upgrade { "Upgrade it:" } else { "Or install it:" }.to_owned();
            Fix { kind: FixKind::Fix, text, command: None, code: None, actions: vec![Action::Install(install)] }
        };
        let (rule, title, cause, location, evidence, folded, links) = Default::default();
        let (severity, confidence, fixes) = (Severity::Error, Confidence::Likely, fixes.iter().map(fix).collect());
        let mut finding =
            Finding { rule, severity, confidence, title, cause, location, evidence, fixes, folded, links };
        let installed = Installed::on_path(&[self.folder.path().join(".site")]);
        let project = Project::find(Path::new("."), &Caller::at(self.folder.path()));
        settle(&mut finding, &World::new(&self.facts, &self.tables, Some(installed), project));
        let short = |command: String| command.replace("python -m pip ", "").replace('"', "");
        finding.fixes.into_iter().map(|fix| (fix.text, fix.command.map(short).unwrap_or_default())).collect()
    }

    #[track_caller]
    fn expect(&self, fix: &str, command: &str, says: &str) {
        let (text, found) = self.fixes(&[fix]).remove(0);
        assert_eq!(found, command, "{text}");
        assert!(text.contains(says), "{text}");
    }
}

#[test]
fn a_move_that_disturbs_nothing_says_so() {
    let case = Case::new(&["array 2.1.0", "science 2.5.1 array>=1.9"]);
    case.expect("array<2", "install array<2", "That is array 1.9.4, from 2023-05. Nothing else has to move:");
}

#[test]
fn dependants_move_along_and_so_do_theirs() {
    let case = Case::new(&["array 2.1.0", "science 3.0.0 array>=2", "plots 5.0 science>=3", "other 1.0 science>=2"])
        .with(".site/plots-5.0.dist-info/WHEEL", "Tag: cp311-cp311-manylinux2014_x86_64");
    let command = "install --only-binary plots array<2 science<=2.5.1 plots<5.0";
    case.expect("array<2", command, "It also moves science and plots");
}

#[test]
fn what_an_unrecorded_move_might_break_is_named() {
    let case = Case::new(&["schema 2.0", "web 9.0 schema>=2 router>=4", "router 4.0", "events 1.0 router>=3"]);
    case.expect("schema<2", "install schema<2 web<9.0 events", "It also moves web");
}

#[test]
fn an_upgrade_does_not_reach_what_is_named_only_to_hold() {
    let mut case = Case::new(&["web 9.0 router", "router 4.0", "events 1.0 router<5"]);
    case.facts.python.installer = Fact::known(Installer::Uv, "test");
    case.expect("-U web", "uv pip install --upgrade-package web web router==4.0", "");
}

#[test]
fn what_came_only_with_the_replaced_release_goes_unless_the_code_imports_it() {
    let packages = ["chain 1.0.0 graph core>=1", "graph 1.0 nodes", "nodes 1.0 core>=1", "core 1.2"];
    Case::new(&packages).expect("chain<1", "install chain<1\nuninstall -y graph nodes", "It removes graph and nodes");
    let case = Case::new(&packages).with("main.py", "import graph");
    case.expect("chain<1", "install chain<1 nodes<1.0", "It also moves core and nodes");
}

#[test]
fn an_upgrade_keeps_the_framework() {
    let case = Case::new(&["torch 8.0.0+cu118", "tuner 1.0.0 torch", "extra 1.0 tuner"]);
    case.expect("-U tuner", "install --upgrade tuner<=2.0.0 torch==8.0.0", "Nothing else has to move");
    case.expect("-U extra", "install --upgrade extra torch==8.0.0", "It keeps torch in place");
    case.expect("kernels", "install kernels torch==8.0.0", "It keeps torch in place");
    case.expect("--force extra", "uninstall -y extra\ninstall extra torch==8.0.0", "It keeps torch in place");
}

#[test]
fn a_framework_moves_only_with_a_word_and_never_against_a_pin() {
    let case = Case::new(&["torch 8.0.0", "tuner 1.0.0 torch"]);
    case.expect("tuner>=3", "install tuner>=3 torch==9.0.0", "It replaces torch 8.0.0 with 9.0.0");
    case.with("requirements.txt", "torch==8.0.0").expect("tuner>=3", "", "torch 8.0.0, which the project pins");
}

#[test]
fn a_patch_whose_requirements_are_not_recorded_is_no_way_round_those_of_its_series() {
    let case = Case::new(&["array 1.9.4", "science 2.5.1 array>=1.9"]);
    case.expect("array==1.5", "install array==1.5 science<=2.0.0", "It also moves science");
}

#[test]
fn a_framework_that_cannot_drive_the_gpu_is_said_not_to() {
    let mut case = Case::new(&["torch 2.8.0"]);
    let gpu = Gpu { vendor: Vendor::Nvidia, compute_capability: Some("12.0".into()), ..Gpu::default() };
    case.facts.gpus.devices = Fact::known(vec![gpu], "test");
    case.tables = Tables::built_in();
    assert!(case.fixes(&["torch<2.1"])[0].0.contains("No such torch has a build for this GPU"));
    assert!(!case.fixes(&["torch<2.8"])[0].0.contains("No such torch"));
}

#[test]
fn the_fix_that_keeps_the_pins_comes_first() {
    let case = Case::new(&["array 2.1.0", "viewer 1.0 array"]).with("requirements.txt", "viewer==1.0");
    let fixes = case.fixes(&["-U viewer", "array<2"]);
    assert!(fixes[0].0.starts_with("Install it.") && fixes[0].1 == "install array<2", "{fixes:?}");
    assert!(fixes[1].0.contains("That leaves viewer==1.0, which requirements.txt asks for"), "{fixes:?}");
}

#[test]
fn what_is_absent_comes_in_the_version_that_the_project_wants() {
    for (file, text, command) in [
        ("requirements.txt", "science[plot]==2.0.0", "install science[plot]==2.0.0"),
        ("requirements.txt", "science==2.5.0", "install science==2.5.0"),
        ("main.py", "import science\nassert science.__version__ == '2.0.0'", "install science==2.0.0"),
        ("poetry.lock", "[[package]]\nname = 'science'\nversion = '2.5.1'", "install science==2.5.1"),
    ] {
        Case::new(&[]).with("pyproject.toml", "").with(file, text).expect("science", command, "");
    }
    Case::new(&[]).with("main.py", "import array\narray.old()").expect("array", "install array<=1.9.4", "");
    let case = Case::new(&[]).with("requirements.txt", "array==1.2.0");
    case.expect("array", "", "asks for array==1.2.0, which takes an environment with Python 3.8");
}

#[test]
fn an_upgrade_that_cannot_help_is_dropped() {
    let newest = Case::new(&["array 2.1.0", "science 3.0.0 array>=2"]);
    assert_eq!(newest.fixes(&["-U science", "array<2"]).len(), 1);
    newest.expect("-U science", "", "science 3.0.0 of 2025-02 is the newest");
    let case = Case::new(&["tuner 1.0.0"]).with("main.py", "from tuner import Block\nBlock(scale=2)");
    case.expect("-U tuner", "", "No newer tuner has `Block.__init__(scale)`");
    let case = Case::new(&["tuner 1.0.0"]).with("main.py", "from tuner import later");
    case.expect("-U tuner", "install --upgrade tuner<=2.0.0", "");
    let guarded = Case::new(&["tuner 1.0.0"]).with("main.py", "try:\n from tuner import later\nexcept: pass");
    guarded.expect("-U tuner", "install --upgrade tuner", "");
}

#[test]
fn where_nothing_has_a_wheel_the_python_that_has_is_named() {
    let mut case = Case::new(&["array 2.1.0"]);
    case.expect("array<1.5", "", "it needs an environment with the older Python 3.8.");
    case.facts.python.version = Fact::known("3.13.0", "test");
    case.expect("science<3", "", "Python 3.12");
}

#[test]
fn a_package_from_a_checkout_is_never_asked_of_an_index() {
    let case = Case::new(&["array 2.1.0", "mine 0.1 array>=2"]).with(".site/mine-0.1.dist-info/direct_url.json", "{}");
    case.expect("array<2 mine", "install array<2", "That breaks what mine");
    case.expect("-U mine", "", "update it where it came from");
}

#[test]
fn a_project_s_tool_is_told_only_what_it_cannot_work_out() {
    let mut case = Case::new(&["array 2.1.0", "science 3.0.0 array>=2"]);
    case.facts.python.installer = Fact::known(Installer::Uv, "test");
    case.facts.python.project = Fact::known(".", "test");
    case.expect("array<2", "uv add array<2", "It also moves science");
    let case = case.with("pyproject.toml", "[project]\ndependencies = ['science==3.0.0']");
    case.expect("array<2", "uv add array<2 science<=2.5.1", "That leaves science==3.0.0");
}
