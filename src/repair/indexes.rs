//! Hands uv the index settings that it does not read for itself: pip's, a requirements file's and Poetry's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::system::{Caller, small_text};

/// pip's options by their long names. Those that take several values have them apart by white space.
type Settings = BTreeMap<String, String>;

/// The variables to start uv with. They keep passwords off its command line. What the user told uv itself wins.
pub fn variables(prefix: Option<&Path>, manifests: &[&Path], caller: &Caller) -> Vec<(&'static str, String)> {
    let mut settings = of_pip(prefix, caller);
    manifests.iter().for_each(|file| add_manifest(file, &mut settings));
    let words = |name: &str| settings.get(name).into_iter().flat_map(|value| value.split_whitespace());
    let joined = |name: &str, separator: &str| words(name).collect::<Vec<_>>().join(separator);
    // pip passes over a folder that is not there, and uv stops.
    let mut links: Vec<_> = words("find-links").filter(|it| it.contains("://") || caller.path(it).exists()).collect();
    links.dedup();
    let mut variables = vec![
        ("UV_FIND_LINKS", links.join(",")),
        ("UV_INSECURE_HOST", joined("trusted-host", " ")),
        ("SSL_CERT_FILE", settings.get("cert").cloned().unwrap_or_default()),
        ("SSL_CLIENT_CERT", settings.get("client-cert").cloned().unwrap_or_default()),
        ("ALL_PROXY", joined("proxy", "")),
    ];
    if !uv_has_indexes(caller) {
        let has_none = words("no-index").any(|it| ["1", "true", "yes", "on"].contains(&&*it.to_lowercase()));
        let extra = joined("extra-index-url", " ");
        // pip takes the best version from all of its indexes.
        let strategy = if extra.is_empty() { "" } else { "unsafe-best-match" };
        variables.extend(match has_none {
            true => vec![(NO_INDEX, "1".to_owned())],
            false => vec![
                ("UV_DEFAULT_INDEX", joined("index-url", "")),
                ("UV_INDEX", extra),
                ("UV_INDEX_STRATEGY", strategy.to_owned()),
            ],
        });
    }
    variables.retain(|(name, value)| !value.is_empty() && caller.variable(name).is_none());
    variables
}

/// uv has no variable for `--no-index`, so whoever starts it turns this one into the flag.
pub const NO_INDEX: &str = "UV_NO_INDEX";

/// Read in pip's order, so that the later wins.
fn of_pip(prefix: Option<&Path>, caller: &Caller) -> Settings {
    let name = if cfg!(windows) { "pip.ini" } else { "pip.conf" };
    let named = caller.path_in("PIP_CONFIG_FILE");
    let [shared, own] = configuration_folders(caller);
    let own = own.into_iter().filter(|_| !named.as_ref().is_some_and(|file| file.exists()));
    let legacy = caller.home().map(|home| home.join(if cfg!(windows) { "pip" } else { ".pip" }).join(name));
    let mut files: Vec<_> = shared.iter().flat_map(|it| [it.join("pip").join(name), it.join(name)]).collect();
    files.extend(own.flat_map(|folder| legacy.clone().into_iter().chain([folder.join("pip").join(name)])));
    files.extend(prefix.map(|prefix| prefix.join(name)).into_iter().chain(named.clone()));
    if named.is_some_and(|file| file.ends_with(if cfg!(windows) { "nul" } else { "/dev/null" })) {
        files.clear();
    }
    let texts: Vec<_> = files.iter().filter_map(small_text::read).collect();
    let mut settings = Settings::new();
    for wanted in ["global", "install"] {
        texts.iter().for_each(|text| settings.extend(section(text, wanted)));
    }
    for (name, value) in &caller.variables {
        if let Some(option) = name.to_string_lossy().strip_prefix("PIP_").filter(|_| !value.is_empty()) {
            settings.insert(option_name(option), value.to_string_lossy().into_owned());
        }
    }
    settings
}

/// Those of the machine, and those of the user.
fn configuration_folders(caller: &Caller) -> [Vec<PathBuf>; 2] {
    if cfg!(windows) {
        return ["PROGRAMDATA", "APPDATA"].map(|name| Vec::from_iter(caller.path_in(name)));
    }
    let mut shared =
        Some(caller.folders("XDG_CONFIG_DIRS")).filter(|it| !it.is_empty()).unwrap_or(vec!["/etc/xdg".into()]);
    shared.push("/etc".into());
    let home = caller.home().unwrap_or_default();
    let mut own = vec![caller.path_in("XDG_CONFIG_HOME").unwrap_or(home.join(".config"))];
    if cfg!(target_os = "macos") {
        shared.push("/Library/Application Support".into());
        own.push(home.join("Library/Application Support"));
    }
    [shared, own]
}

/// One section of a file for Python's configparser, in which an indented line continues the value above it.
fn section(text: &str, wanted: &str) -> Vec<(String, String)> {
    let (mut pairs, mut is_inside, mut indent) = (Vec::<(String, String)>::new(), false, usize::MAX);
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with(['#', ';'])) {
        let (depth, line) = (line.len() - line.trim_start().len(), line.trim());
        if let Some((_, value)) = pairs.last_mut().filter(|_| depth > indent) {
            *value = format!("{value} {line}");
        } else if let Some(name) = line.strip_prefix('[') {
            (is_inside, indent) = (name.trim_end_matches(']') == wanted, usize::MAX);
        } else if let Some((name, value)) = line.split_once(['=', ':']).filter(|_| is_inside) {
            pairs.push((option_name(name.trim()), value.trim().to_owned()));
            indent = depth;
        }
    }
    pairs
}

fn option_name(written: &str) -> String {
    written.to_lowercase().replace('_', "-").trim_start_matches("--").to_owned()
}

fn add_manifest(file: &Path, settings: &mut Settings) {
    let text = small_text::read(file).unwrap_or_default();
    let mut add = |name: &str, value: &str| match name {
        "-i" | "--index-url" => drop(settings.insert("index-url".into(), value.into())),
        "-f" | "--find-links" => *settings.entry("find-links".into()).or_default() += &format!(" {value}"),
        "--extra-index-url" | "--trusted-host" => {
            *settings.entry(option_name(name)).or_default() += &format!(" {value}")
        }
        "--no-index" => drop(settings.insert("no-index".into(), "1".into())),
        _ => {}
    };
    if let Ok(document) = text.parse::<toml::Table>() {
        let sources = document.get("tool").and_then(|tool| tool.get("poetry")?.get("source")?.as_array());
        for source in sources.into_iter().flatten() {
            let is_primary = source.get("priority").is_none_or(|it| it.as_str() == Some("primary"));
            let url = source.get("url").and_then(|url| url.as_str());
            url.into_iter().for_each(|url| add(if is_primary { "-i" } else { "--extra-index-url" }, url));
        }
    }
    for line in text.lines().map(str::trim).filter(|line| line.starts_with('-')) {
        let (name, value) = line.split_once([' ', '=']).unwrap_or((line, ""));
        add(name, value.split_whitespace().next().unwrap_or_default());
    }
}

fn uv_has_indexes(caller: &Caller) -> bool {
    let names_one = |table: &toml::Table| {
        let pip = table.get("pip").and_then(|it| it.as_table());
        [table]
            .into_iter()
            .chain(pip)
            .any(|it| ["index", "index-url", "no-index"].iter().any(|key| it.contains_key(*key)))
    };
    let read = |file: PathBuf| small_text::read(file)?.parse::<toml::Table>().ok();
    let of_project = |folder: &Path| read(folder.join("pyproject.toml"))?.get("tool")?.get("uv")?.as_table().cloned();
    let folders = configuration_folders(caller).into_iter().flatten().map(|folder| folder.join("uv"));
    let files = folders.chain(caller.folder.ancestors().map(Path::to_owned)).map(|folder| folder.join("uv.toml"));
    let mut tables = files.chain(caller.path_in("UV_CONFIG_FILE")).filter_map(read);
    ["UV_DEFAULT_INDEX", "UV_INDEX_URL"].iter().any(|name| caller.variable(name).is_some())
        || tables.any(|table| names_one(&table))
        || caller.folder.ancestors().filter_map(of_project).any(|table| names_one(&table))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables_for(files: &[(&str, &str)], set: &[(&str, &str)]) -> BTreeMap<&'static str, String> {
        let folder = tempfile::tempdir().unwrap();
        let mut caller = Caller::at(folder.path());
        files.iter().for_each(|(name, text)| std::fs::write(caller.path(name), text).unwrap());
        let usual = [("PIP_CONFIG_FILE", "pip.cfg"), ("HOME", "."), ("XDG_CONFIG_HOME", ".")];
        caller.variables = usual.iter().chain(set).map(|(name, value)| (name.into(), value.into())).collect();
        let manifests = [caller.path("requirements.txt"), caller.path("pyproject.toml")];
        variables(None, &[&manifests[0], &manifests[1]], &caller).into_iter().collect()
    }

    #[test]
    fn pip_s_settings_are_taken_in_its_own_order() {
        let file = "[install]\nindex_url: http://b/\n[global]\nindex-url = http://a/\nextra-index-url =\n  http://c/\n  http://d/\n\
                    find-links = gone http://e/\n[download]\nindex-url = http://z/\n";
        let found = variables_for(&[("pip.cfg", file)], &[]);
        assert_eq!(found["UV_DEFAULT_INDEX"], "http://b/");
        assert_eq!(found["UV_INDEX"], "http://c/ http://d/");
        assert_eq!(found["UV_FIND_LINKS"], "http://e/");
        assert_eq!(
            variables_for(&[("pip.cfg", file)], &[("PIP_INDEX_URL", "http://v/")])["UV_DEFAULT_INDEX"],
            "http://v/"
        );
    }

    #[test]
    fn the_project_s_indexes_count_unless_uv_has_its_own() {
        let requirements = ("requirements.txt", "--index-url=http://r/  # ours\nnumpy\n");
        assert_eq!(variables_for(&[requirements], &[])["UV_DEFAULT_INDEX"], "http://r/");
        let poetry = ("pyproject.toml", "[[tool.poetry.source]]\nurl = 'http://p/'\npriority = 'supplemental'\n");
        assert_eq!(variables_for(&[poetry], &[])["UV_INDEX"], "http://p/");
        let own = ("uv.toml", "[[index]]\nurl = 'http://u/'\n");
        assert!(!variables_for(&[requirements, own], &[]).contains_key("UV_DEFAULT_INDEX"));
    }
}
