//! Imports point one way, as `docs/architecture.md` says.

use std::fs;
use std::path::Path;

use crate::support::repository;

/// A part may use only those after it.
const LAYERS: &[&str] = &[
    "cli", "engine", "report", "repair", "watch", "plan", "diff", "forward", "diagnose", "rules", "resolve", "read",
    "python", "system", "secrets", "model",
];

#[test]
fn each_part_uses_only_those_below_it() {
    let path = regex::Regex::new(r"\bcrate::(?:(\w+)|\{([^;]*);)").unwrap();
    for (level, layer) in LAYERS.iter().enumerate() {
        for entry in ignore::Walk::new(repository("src").join(layer)).map(Result::unwrap) {
            let source = fs::read_to_string(entry.path()).unwrap_or_default();
            for found in path.captures_iter(&source) {
                let mut named = found.extract::<1>().1[0].split(['{', '}', ',', ':']).map(str::trim);
                let above = named.find(|name| LAYERS[..level].contains(name));
                assert_eq!(above, None, "{} reaches up", entry.path().display());
            }
        }
    }
}

/// What only a front end may do, and how the source would show it.
const OF_THE_PROCESS: &[(&str, &str)] = &[
    ("prints, or reads the terminal", r"\b(e?print(ln)?|dbg)!|\bstd(in|out|err)\(\)|Stdio::inherit|\bterminal_size\b"),
    ("takes the process's folder", r"\b(set_)?current_dir\(\)|env::(set_)?current_dir|\bpath::absolute\b"),
    ("takes the process's variables", r"\benv::(\{|vars?\b|vars?_os|set_var|remove_var|home_dir|temp_dir|args)"),
    ("starts a child without its caller's folder and variables", r"\bCommand::new\b"),
    ("leaks memory", r"\bleak\(|mem::forget|\bManuallyDrop\b|\binto_raw(_fd|_handle)?\("),
    ("ends the process", r"\bprocess::(exit|abort)\b|\blibc::raise\b"),
    ("sets a hook", r"\b(set|take)_hook\b|\bset_override\b|\bbuild_global\b"),
    ("sets a signal handler", r"\blibc::(signal|sigaction)\(|\bSetConsoleCtrlHandler\("),
    (
        "keeps global state",
        r"\bthread_local!|\bstatic mut\b|\bstatic \w+: [^=]*(Mutex|RwLock|Atomic|OnceLock|Once\b|Cell)",
    ),
];

/// Each file with what it is allowed.
const EXCEPTIONS: &[(&str, &str)] = &[
    // It joins the caller's folder first, and asks for the account's home only if no variable names one.
    ("system/caller.rs", "takes the process's folder"),
    ("system/caller.rs", "takes the process's variables"),
    ("system/caller.rs", "starts a child without its caller's folder and variables"),
    // Constants that are worked out on first use.
    ("model/kinds/mod.rs", "keeps global state"),
    // It runs in a child that ends at once.
    ("read/host/gpu/nvml/calls.rs", "leaks memory"),
    // The probes that are running, for the front end's signal handler to kill.
    ("system/process_group/unix.rs", "keeps global state"),
    // These last only as long as the command that is run.
    ("watch/signals.rs", "sets a signal handler"),
    ("watch/signals.rs", "keeps global state"),
    ("watch/windows.rs", "sets a signal handler"),
    ("watch/windows.rs", "keeps global state"),
];

fn is_only_for_tests(file: &Path) -> bool {
    let declaration = format!("#[cfg(test)]\nmod {};", file.file_stem().unwrap().display());
    let parents = [file.with_file_name("mod.rs"), file.parent().unwrap().with_extension("rs")];
    parents.iter().flat_map(fs::read_to_string).any(|parent| parent.replace('\r', "").contains(&declaration))
}

#[test]
fn only_the_front_end_touches_what_is_the_process_s_own() {
    let tests = regex::Regex::new(r"#\[cfg\((all\()?test\b.*\n(pub )?mod \w+ \{").unwrap();
    let patterns = OF_THE_PROCESS.iter().map(|(what, pattern)| (*what, regex::Regex::new(pattern).unwrap()));
    let (patterns, root, mut found) = (Vec::from_iter(patterns), repository("src"), Vec::new());
    for path in ignore::Walk::new(&root).map(|entry| entry.unwrap().into_path()) {
        let name = path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
        if !name.ends_with(".rs") || name.starts_with("cli/") || is_only_for_tests(&path) {
            continue;
        }
        let source = fs::read_to_string(&path).unwrap();
        let lines = tests.split(&source).next().unwrap().lines().filter(|line| !line.trim_start().starts_with("//"));
        let code = lines.collect::<Vec<_>>().join("\n");
        found.extend(patterns.iter().filter(|it| it.1.is_match(&code)).map(|(what, _)| format!("{name} {what}")));
    }
    let mut allowed: Vec<_> = EXCEPTIONS.iter().map(|(name, what)| format!("{name} {what}")).collect();
    found.sort();
    allowed.sort();
    assert_eq!(found, allowed, "take it from the `Caller`, or leave it to the front end");
}
