//! The packages that may be behind a failure, in widening circles.

use std::path::Path;

use crate::model::facts::normalise_name;
use crate::model::kinds::log::Frame;
use crate::model::words::Owner;
use crate::repair::holds::is_framework;
use crate::repair::inventory::Inventory;
use crate::repair::probe::Failure;
use crate::system::{Caller, small_text};

/// How many of the innermost frames have their files' imports read.
const FILES_READ: usize = 3;

#[derive(Debug, Default)]
pub struct Suspects {
    /// What the error names, or else what raised it.
    pub prime: Vec<String>,
    /// Whether the error names them.
    pub is_named: bool,
    /// Those in the traceback, innermost first.
    pub callers: Vec<String>,
    /// Those that the user's own files in it import.
    pub used: Vec<String>,
    /// All of these, and what the failing files import.
    pub near: Vec<String>,
    /// With all that they require, but not what only a framework does.
    pub far: Vec<String>,
}

impl Suspects {
    pub fn of(failure: &Failure, inventory: &Inventory, caller: &Caller) -> Self {
        let installed = |names: &mut dyn Iterator<Item = &String>| {
            let mut found = Vec::<String>::new();
            for name in names.filter(|name| inventory.packages.contains_key(*name)) {
                found.extend((!found.contains(name)).then(|| name.clone()));
            }
            found
        };
        let mentioned = mentioned(&failure.exception.message, inventory);
        let named = installed(&mut failure.provider.iter().chain(&mentioned));
        let callers = installed(&mut failure.packages());
        let frames = failure.exception.stack.iter().filter(|it| !matches!(it.owner, Owner::Python | Owner::Generated));
        let imported: Vec<_> = frames.take(FILES_READ).flat_map(|frame| imports_of(frame, inventory, caller)).collect();
        let used: Vec<_> = failure
            .user_frames()
            .rev()
            .take(FILES_READ)
            .flat_map(|frame| imports_of(frame, inventory, caller))
            .collect();
        let used = installed(&mut used.iter());
        // When the user's own code asks a package for what it lacks, no third one has a part.
        let is_direct = failure.provider.is_some() && callers.iter().all(|name| named.contains(name));
        let is_absent = callers.is_empty() && failure.missing_module().is_some();
        let near = match is_direct || is_absent {
            true => named.clone(),
            false => installed(&mut named.iter().chain(&callers).chain(&imported).chain(&used)),
        };
        let used: Vec<_> = used.into_iter().filter(|name| near.contains(name)).collect();
        let far = if is_direct { Vec::new() } else { inventory.closure(&near, is_framework) };
        let prime =
            if named.is_empty() { callers.iter().chain(&used).take(1).cloned().collect() } else { named.clone() };
        Self { prime, is_named: !named.is_empty(), callers, used, near, far }
    }
}

/// A bare word counts only before a version, since many a package has a common word for its name.
fn mentioned(message: &str, inventory: &Inventory) -> Vec<String> {
    let is_of_name = |c: char| c.is_alphanumeric() || c == '_';
    let words: Vec<_> = message.split_whitespace().take(200).collect();
    let mut found = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let inside = word.rsplit_once("-packages").map_or(*word, |(_, rest)| rest);
        let start = inside.trim_start_matches(|c| !is_of_name(c));
        let (name, rest) = start.split_at(start.find(|c| !is_of_name(c)).unwrap_or(start.len()));
        let is_dotted = rest.strip_prefix(['.', ':']).is_some_and(|rest| rest.starts_with(is_of_name));
        let is_quoted =
            word.starts_with(['\'', '"', '`']) && at > 0 && ["module", "from", "named"].contains(&words[at - 1]);
        let has_version = rest.starts_with(['<', '>', '='])
            || words
                .get(at + 1)
                .is_some_and(|next| next.starts_with(|c: char| c.is_ascii_digit()) || *next == "version");
        if is_dotted || is_quoted || inside.len() < word.len() {
            found.extend(inventory.providers(name).cloned());
        }
        found.extend(has_version.then(|| normalise_name(start.split(['<', '>', '=']).next().unwrap_or_default())));
    }
    found
}

/// Those that the frame's own line mentions come first.
fn imports_of(frame: &Frame, inventory: &Inventory, caller: &Caller) -> Vec<String> {
    let text = small_text::read(caller.path(Path::new(&frame.file))).unwrap_or_default();
    let line: Vec<_> =
        frame.source.iter().flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
    let mut imports: Vec<Vec<_>> = (text.lines().map(str::trim))
        .filter(|it| it.starts_with("import ") || (it.starts_with("from ") && it.contains(" import ")))
        .map(|it| it.split([' ', ',']).filter(|word| !word.is_empty()).collect())
        .collect();
    imports.sort_by_key(|words| !words[1..].iter().any(|word| *word != "import" && line.contains(word)));
    let modules = imports.iter().flat_map(|words| if words[0] == "from" { &words[1..2] } else { &words[1..] });
    modules
        .filter_map(|it| it.split('.').next())
        .flat_map(|it| inventory.providers(it).cloned().collect::<Vec<_>>())
        .collect()
}
