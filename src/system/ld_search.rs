//! Where this machine's dynamic loader looks for a library.
//!
//! That depends on the processor and on how glibc was built, so the loader is asked.

use std::collections::HashMap;
use std::env::consts::ARCH;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::Caller;

/// Nothing can exist below this.
const NOWHERE: &str = "/dev/null/";
const DEADLINE: Duration = Duration::from_secs(5);

/// The search of a program that the caller starts.
pub struct LdSearch<'a> {
    caller: &'a Caller,
    /// Each folder's own, of a dozen possible subfolders. There are nearly always none.
    subfolders: Mutex<HashMap<PathBuf, Vec<PathBuf>>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Search {
    /// What it tries in each folder before the folder itself, such as `glibc-hwcaps/x86-64-v3`.
    subfolders: Vec<String>,
    /// The values of `$LIB` and `$PLATFORM`.
    lib: String,
    platform: String,
    system: Vec<PathBuf>,
}

/// For a loader that does not tell, such as musl's.
impl Default for Search {
    fn default() -> Self {
        let multiarch = ["/lib", "/usr/lib"].map(|lib| Path::new(lib).join(format!("{ARCH}-linux-gnu")));
        let system = multiarch.into_iter().chain(["/lib64", "/usr/lib64", "/lib", "/usr/lib"].map(PathBuf::from));
        Self { subfolders: Vec::new(), lib: "lib64".into(), platform: ARCH.into(), system: system.collect() }
    }
}

/// Has the system's loader trace its search for a library that does not exist. It then stops, without running the shell.
fn ask(caller: &Caller) -> Option<String> {
    let mut shell = cfg!(target_os = "linux").then(|| caller.command("/bin/sh"))?;
    let masks = ["GLIBC_TUNABLES", "LD_HWCAP_MASK"].into_iter().filter_map(|name| Some((name, caller.variable(name)?)));
    shell.env_clear().envs(masks).envs([
        ("LD_DEBUG", "libs"),
        ("LD_TRACE_LOADED_OBJECTS", "1"),
        ("LD_PRELOAD", "libmldoctor-absent.so"),
        ("LD_LIBRARY_PATH", &format!("{NOWHERE}plain:{NOWHERE}lib/$LIB:{NOWHERE}platform/$PLATFORM")),
    ]);
    Some(super::text::decode(&super::child::run(&mut shell, DEADLINE).ok()?.stderr))
}

impl Search {
    fn parse(trace: &str) -> Option<Self> {
        let listed = |source: &str| {
            let mut lists = trace.lines().filter_map(|line| line.split_once("search path=")?.1.strip_suffix(source));
            Some(lists.next()?.trim().split(':').collect::<Vec<_>>())
        };
        let (chosen, system) = (listed("(LD_LIBRARY_PATH)")?, listed("(system search path)")?);
        let below = |name: &'static str| {
            chosen.iter().filter_map(move |it| it.strip_prefix(NOWHERE)?.strip_prefix(name)).map(str::to_owned)
        };
        let subfolders: Vec<_> = below("plain/").collect();
        let is_subfolder = |path: &str| {
            let parents = subfolders.iter().filter_map(|it| path.strip_suffix(it.as_str())?.strip_suffix('/'));
            { parents }.any(|parent| system.contains(&parent))
        };
        Some(Self {
            system: system.iter().filter(|path| !is_subfolder(path)).map(PathBuf::from).collect(),
            lib: below("lib/").next_back()?,
            platform: below("platform/").next_back().unwrap_or(ARCH.into()),
            subfolders,
        })
    }

    fn expand(&self, path: &str, origin: &str) -> String {
        let mut parts = path.split('$');
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let ends_word = |rest: &&str| !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
            let after = |name: &str| match part.strip_prefix('{') {
                Some(braced) => braced.strip_prefix(name)?.strip_prefix('}'),
                None => part.strip_prefix(name).filter(ends_word),
            };
            let tokens = [("ORIGIN", origin), ("LIB", &self.lib), ("PLATFORM", &self.platform)];
            expanded
                .extend(tokens.iter().find_map(|(name, value)| Some([*value, after(name)?])).unwrap_or(["$", part]));
        }
        expanded
    }
}

impl<'a> LdSearch<'a> {
    pub fn new(caller: &'a Caller) -> Self {
        Self { caller, subfolders: Mutex::default() }
    }

    fn search(&self) -> &'a Search {
        let answer = || ask(self.caller).and_then(|trace| Search::parse(&trace)).unwrap_or_default();
        self.caller.ld_search.get_or_init(answer)
    }

    /// Replaces `$ORIGIN`, `$LIB` and `$PLATFORM` in a path that the program or library `file` is given.
    pub fn expand(&self, path: &str, file: &Path) -> PathBuf {
        let origin = file.parent().unwrap_or(Path::new("")).to_string_lossy();
        if path.contains('$') { self.search().expand(path, &origin).into() } else { path.into() }
    }

    /// The folders of its `RPATH` or `RUNPATH`. An empty one among them is the working folder.
    pub fn run_path(&self, list: &str, file: &Path) -> Vec<PathBuf> {
        let folders = list.split(':').filter(|_| !list.is_empty());
        folders.map(|folder| self.caller.path(self.expand(folder, file))).collect()
    }

    /// The folders of `LD_LIBRARY_PATH`, for a program whose links have been resolved.
    pub fn library_path(&self, program: &Path) -> Vec<PathBuf> {
        self.run_path(&self.caller.text("LD_LIBRARY_PATH").unwrap_or_default().replace(';', ":"), program)
    }

    /// Where it looks last.
    pub fn system_folders(&self) -> &'a [PathBuf] {
        &self.search().system
    }

    /// The files that it tries for `name` in `folder`, in its order.
    pub fn within(&self, folder: &Path, name: &str) -> impl Iterator<Item = PathBuf> + use<'a> {
        let existing = || self.search().subfolders.iter().map(|it| folder.join(it)).filter(|it| it.is_dir()).collect();
        let mut known = self.subfolders.lock().unwrap_or_else(PoisonError::into_inner);
        let subfolders = known.entry(folder.to_owned()).or_insert_with(existing);
        subfolders.iter().map(|it| it.join(name)).chain([folder.join(name)]).collect::<Vec<_>>().into_iter()
    }

    /// The place in its order of a library that `ld.so.cache` lists. None for one that this processor cannot use.
    pub fn rank(&self, library: &Path) -> Option<usize> {
        match library.parent().filter(|folder| folder.parent().is_some_and(|it| it.ends_with("glibc-hwcaps"))) {
            Some(folder) => self.search().subfolders.iter().position(|it| folder.ends_with(it)),
            None => Some(usize::MAX),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_loader_s_trace() {
        let list = |folders: &[&str]| {
            let all: Vec<_> = folders.iter().map(|it| format!("{it}/glibc-hwcaps/x86-64-v2:{it}/tls:{it}")).collect();
            all.join(":")
        };
        let chosen = list(&["/dev/null/plain", "/dev/null/lib/lib64", "/dev/null/platform/haswell"]);
        let system = list(&["/lib64", "/usr/lib64"]);
        let trace = format!(
            "7:\t search path={chosen}\t\t(LD_LIBRARY_PATH)\n7:\t search path={system}\t\t(system search path)\n"
        );
        let search = Search::parse(&trace).unwrap();
        assert_eq!(search.subfolders, ["glibc-hwcaps/x86-64-v2", "tls"]);
        assert_eq!(search.system, ["/lib64", "/usr/lib64"].map(PathBuf::from));
        assert_eq!(search.expand("$ORIGIN/${LIB}x/$PLATFORM/$LIBS/${LIB/$", "/a"), "/a/lib64x/haswell/$LIBS/${LIB/$");
        assert_eq!(Search::parse(""), None);
    }
}
