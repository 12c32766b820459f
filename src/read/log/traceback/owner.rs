//! Whose code a file holds, as far as its path tells.

use crate::model::words::Owner;
use crate::read::log::text::{contains_any, starts_with_any};

pub fn owner_of(path: &str) -> Owner {
    const GENERATED: &[&str] = &["__autograph_generated", "torchinductor_", "/bin/", "\\Scripts\\"];
    const DEBUGGERS: &[&str] = &["pydev", "debugpy"];
    // Compiled modules give the path that they had when they were built.
    const COMPILED: &[&str] = &[".pyx", ".pxi", ".pxd", ".c", ".cc", ".cpp", "stringsource"];
    const CACHES: &[&str] =
        &["transformers_modules", "diffusers_modules", "datasets_modules", "torch/hub/", "torch\\hub\\"];
    if package_of(path).is_some() {
        if path.contains("-packages") { Owner::Package } else { Owner::Python }
    } else if path == "<stdin>" {
        Owner::User
    } else if path.is_empty() || path.starts_with('<') || contains_any(path, GENERATED) {
        Owner::Generated
    } else if starts_with_any(path, &["pydantic/"])
        || contains_any(path, DEBUGGERS)
        || COMPILED.iter().any(|ending| path.ends_with(ending))
    {
        Owner::Package
    } else if contains_any(path, CACHES) {
        Owner::ModelCode
    } else {
        Owner::User
    }
}

pub fn slashed(path: &str) -> String {
    path.replace("\\\\", "/").replace('\\', "/")
}

/// The top-level module, in an installed package or in Python's own library.
pub fn package_of(printed: &str) -> Option<String> {
    let path = slashed(printed);
    let top = |rest: &str| rest.split(['/', '.']).next().unwrap_or_default().to_owned();
    if let Some((_, rest)) = path.rsplit_once("-packages/") {
        return Some(top(rest.split_once(".egg/").map_or(rest, |(_, inside)| inside)));
    }
    if let Some(module) = path.strip_prefix("<frozen ") {
        return Some(top(module.trim_end_matches('>')));
    }
    let lower = path.to_ascii_lowercase();
    let unix = ["lib/python", "lib64/python"].iter().find_map(|lib| {
        let version = lower.rfind(lib)? + lib.len();
        lower[version..].starts_with(['2', '3']).then_some(version + lower[version..].find('/')? + 1)
    });
    let is_windows = printed.contains('\\') && contains_any(&lower, &["python", "conda", "envs/", "forge"]);
    let windows = || lower.rfind("/lib/").filter(|_| is_windows).map(|at| at + "/lib/".len());
    unix.or_else(windows).map(|start| top(&path[start..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_the_five_owners_apart() {
        let cases = [
            ("/srv/app/train.py", Owner::User),
            ("C:\\env\\Lib\\site-packages\\torch\\hub.py", Owner::Package),
            ("pandas/_libs/index.pyx", Owner::Package),
            ("/root/.cache/huggingface/modules/transformers_modules/org/modeling.py", Owner::ModelCode),
            ("/tmp/torchinductor_me/ab/cab.py", Owner::Generated),
            ("<string>", Owner::Generated),
            ("/usr/lib/python3.11/json/decoder.py", Owner::Python),
            ("<frozen importlib._bootstrap>", Owner::Python),
        ];
        for (path, owner) in cases {
            assert_eq!(owner_of(path), owner, "{path}");
        }
    }
}
