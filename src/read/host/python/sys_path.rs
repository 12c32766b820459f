//! `sys.path` as the `site` module would build it, with `.pth` files read as text.

use std::path::Path;

use crate::system::path;
use crate::system::{Caller, search, small_text};

#[derive(Default)]
pub struct SysPath {
    pub entries: Vec<String>,
    pub site_packages: Vec<String>,
}

impl SysPath {
    pub fn build(standard: &[String], sites: &[String], caller: &Caller) -> Self {
        let mut path = Self::default();
        for entry in caller.folders("PYTHONPATH").into_iter().chain(standard.iter().map(|entry| caller.path(entry))) {
            path.add(&entry);
        }
        for site in sites {
            path.add_site(site, caller);
        }
        path
    }

    fn add(&mut self, entry: &Path) {
        let entry = abspath(entry);
        if !self.entries.contains(&entry) {
            self.entries.push(entry);
        }
    }

    fn add_site(&mut self, site: &str, caller: &Caller) {
        let site = &caller.path(site);
        if !site.is_dir() || self.site_packages.contains(&abspath(site)) {
            return;
        }
        self.add(site);
        // On Windows the environment's own folder is a site too, though nothing is installed there.
        if !site.join("Lib").is_dir() || !cfg!(windows) {
            self.site_packages.push(abspath(site));
        }
        let files = search::entries(site, |name| name.ends_with(".pth") && !name.starts_with('.'));
        for text in files.iter().filter_map(small_text::read) {
            for line in text.lines().map(str::trim_end).filter(|line| !line.is_empty() && !line.starts_with('#')) {
                if line.starts_with("import ") || line.starts_with("import\t") {
                    added_sites(line).for_each(|other| self.add_site(&other, caller));
                } else if site.join(line).exists() {
                    self.add(&site.join(line));
                }
            }
        }
    }
}

/// The literal arguments of `site.addsitedir`, which is how one environment is layered over another.
fn added_sites(code: &str) -> impl Iterator<Item = String> {
    code.split("addsitedir(").skip(1).filter_map(|call| {
        let literal = call.trim_start_matches('r').strip_prefix(['"', '\''])?.split(['"', '\'']).next()?;
        Some(literal.replace(r"\\", r"\"))
    })
}

/// As `os.path.abspath`, for a path that is absolute already.
fn abspath(path: &Path) -> String {
    path::tidy(path).display().to_string()
}
