use std::fs;

use super::APPLY;
use super::lab::{changes, lab, repair};

#[test]
fn a_repair_is_applied_and_undone_to_the_byte_without_the_index() {
    let lab = lab!(&["oldapp==1.0", "chain"], "import oldapp\nfrom chain import old\n");
    let before = lab.files();
    let outcome = lab.fix(APPLY);
    assert_eq!((outcome.code, repair(&outcome, "applied")), (0, "true".to_owned()), "{outcome:#?}");
    lab.tool(&["python", "train.py"]);
    lab.tool(&["uv", "pip", "check"]);

    fs::remove_dir_all(lab.path("../index")).unwrap();
    let undone = lab.fix(&["--undo"]);
    assert_eq!(changes(&undone), ["chain 1.0 2.0", "chainplugin - 1.0", "corelib 1.2 2.1"]);
    assert!(undone.code == 0 && lab.files() == before);
    assert!(lab.fix(&["--undo"]).stderr.contains("nothing to undo"));
}

#[test]
fn undo_keeps_what_was_installed_since() {
    let lab = lab!(&["oldapp==1.0"], "import oldapp\n");
    lab.fix(APPLY);
    lab.tool(&["uv", "pip", "install", "codec"]);
    lab.fix(&["--undo"]);
    lab.tool(&["python", "-c", "import codec; from corelib import new"]);
}

#[test]
fn a_working_environment_is_left_alone() {
    let lab = lab!(&["player==1.0"], "import player\n");
    let before = lab.files();
    let outcome = lab.fix(APPLY);
    assert_eq!((outcome.code, repair(&outcome, "trials"), changes(&outcome).len()), (0, "0".to_owned(), 0));
    assert!(lab.files() == before);
}

#[test]
fn a_repair_that_does_not_hold_outside_the_trial_is_taken_back() {
    let lab = lab!(&["oldapp==1.0"], "import oldapp, sys\nassert 'mldoctor-trial' in sys.prefix\n");
    let before = lab.files();
    let outcome = lab.fix(APPLY);
    assert!(outcome.code == 2 && repair(&outcome, "summary").contains("taken back"), "{outcome:#?}");
    assert!(lab.files() == before && repair(&outcome, "command").contains("corelib==1.2"));
}

#[test]
fn a_uv_project_keeps_the_repair_through_a_sync_and_gets_its_files_back() {
    let lab = lab!(&[], "import oldapp\n");
    lab.write(
        "pyproject.toml",
        "[project]\nname = 'p'\nversion = '1'\nrequires-python = '>=3.8'\ndependencies = ['oldapp']\n",
    );
    lab.tool(&["uv", "sync"]);
    let manifests = || ["pyproject.toml", "uv.lock"].map(|name| fs::read_to_string(lab.path(name)).unwrap());
    let before = (manifests(), lab.files());
    let outcome = lab.fix(&["--apply", "--", "uv", "run", "python", "train.py"]);
    assert!(outcome.code == 0 && repair(&outcome, "command").starts_with("uv add"), "{outcome:#?}");
    lab.tool(&["uv", "run", "python", "train.py"]);
    lab.fix(&["--undo"]);
    assert!((manifests(), lab.files()) == before);
}

/// The installer here removes a package, writes part of another, and then kills mldoctor.
#[cfg(unix)]
#[test]
fn undo_restores_all_after_a_kill_halfway() {
    use std::os::unix::fs::PermissionsExt;

    let lab = lab!(&["oldapp==1.0"], "import oldapp\n");
    let real = lab.tool(&["sh", "-c", "command -v uv"]);
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *mldoctor-trial*) ;; *install*)\n\
         cd \"$VIRTUAL_ENV\"/lib/*/site-packages; rm -r corelib-* corelib/*; touch corelib/half.py; kill -9 $PPID; exit;;\n\
         esac\nexec {} \"$@\"\n",
        real.trim()
    );
    fs::write(lab.program("uv"), script).unwrap();
    fs::set_permissions(lab.program("uv"), fs::Permissions::from_mode(0o755)).unwrap();
    let before = lab.files();
    assert!(!lab.command(APPLY).output().unwrap().status.success());
    assert!(lab.files() != before);

    let refused = lab.command(super::TRAIN).output().unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("run `mldoctor fix --undo` first"));
    assert!(lab.command(&["--undo"]).output().unwrap().status.success());
    assert!(lab.files() == before);
    // This run also clears away the trial that the killed one left.
    assert_eq!(repair(&lab.fix(super::TRAIN), "proven"), "true");
}
