//! What a requirement in a file asks for: a release, an address or a path.

use std::path::Path;

use super::installer::Installer;
use super::line::{Refusal, refuse};
use crate::model::words::PinProblem;
use crate::python::requirement::{self, Request};
use crate::system::Caller;

pub enum Target {
    Release(Request),
    /// Something to fetch or to build.
    Source(Source),
    /// The installer takes it, but it tells nothing here. With the reason.
    Unknown(&'static str),
}

pub struct Source {
    /// The file or folder, if it is on this machine.
    pub path: Option<String>,
    pub is_archive: bool,
    /// Whether it is written as `name @ place`.
    pub is_named: bool,
    /// Whether a marker may spare the installer from looking for it.
    pub is_conditional: bool,
}

pub fn parse(text: &str, is_editable: bool, installer: &Installer, caller: &Caller) -> Result<Target, Refusal> {
    let is_uv = *installer == Installer::Uv;
    if holds_variable(text) {
        return Ok(Target::Unknown("its value is set elsewhere"));
    }
    let is_name = |name: &str| name.parse::<Request>().is_ok_and(|it| !it.is_limited()) && !name.contains(';');
    let named = text.split_once('@').filter(|(name, _)| is_name(name.trim())).map(|(_, place)| place.trim());
    let place = named.unwrap_or(text);
    let separators: &[&str] = match scheme(place) {
        Some(_) if is_uv => &["; ", " ;"],
        Some(_) if named.is_none() => &["; "],
        _ => &[";"],
    };
    let (place, marker) = separators.iter().find_map(|it| place.split_once(it)).unwrap_or((place, ""));
    let (place, is_conditional) = (place.trim(), !marker.trim().is_empty());
    let bare = place.strip_suffix(']').and_then(|it| it.rsplit_once('[')).map_or(place, |it| it.0.trim_end());
    let file = bare.split(['#', '?']).next().unwrap_or(bare);
    let is_archive = requirement::is_archive(file);
    let is_path = is_archive || bare.starts_with('.') || bare.trim_end_matches('\\').contains(['/', '\\']);
    if named.is_none() && scheme(place).is_none() && !is_path && !is_editable {
        return release(text, installer);
    }
    if place.is_empty() || (is_conditional && requirement::marker(marker).is_none()) {
        return refuse(PinProblem::Syntax, text);
    }
    let parts = file.rsplit(['/', '\\']).next().unwrap_or(file).split('-').count();
    if file.ends_with(".whl") && !(5..=6).contains(&parts) {
        return refuse(PinProblem::WheelName, text);
    }
    let path = match scheme(place) {
        Some("file") => Some(file_path(file)),
        Some(scheme) => {
            check_address(scheme, place, is_archive || file.ends_with(".git"), installer)
                .or_else(|it| refuse(it, text))?;
            // Only pip checks a repository out to edit it, and needs a name for the folder.
            let is_repository = scheme.contains('+') || scheme == "git";
            match is_editable {
                true if is_uv || !is_repository || (named.is_none() && !place.contains("egg=")) => {
                    return refuse(PinProblem::Editable, text);
                }
                false if scheme == "git" => return refuse(PinProblem::Address, text),
                _ => {}
            }
            None
        }
        None if named.is_some() && !is_uv => return refuse(PinProblem::Address, text),
        // A sentence, or a command, that happens to hold a slash.
        None if !bare.starts_with(['.', '/'])
            && bare.contains([' ', '=', '<', '>', '@'])
            && !caller.path(bare).exists() =>
        {
            return refuse(PinProblem::Syntax, text);
        }
        None => Some(bare.to_owned()),
    };
    // A bare folder is looked into for its name, whatever its marker says.
    let is_conditional = is_conditional && (named.is_some() || is_archive);
    Ok(Target::Source(Source { path, is_archive, is_named: named.is_some(), is_conditional }))
}

fn release(text: &str, installer: &Installer) -> Result<Target, Refusal> {
    let is_pip = installer.may_be_pip("any");
    let tidied = if is_pip { text.trim_end_matches(';').trim_end_matches("()") } else { text };
    let limited = text.find(['<', '>', '=', '!', '~']).map(|at| text.split_at(at));
    let limits = limited.filter(|(name, _)| name.parse::<Request>().is_ok()).map_or("", |(_, limits)| limits);
    let has_operator = ["<", ">", "==", "!=", "~="].iter().any(|it| limits.starts_with(it));
    Ok(match tidied.parse() {
        Ok(request) => Target::Release(request),
        Err(_) if text.contains("::") => Target::Unknown("it is written for conda"),
        Err(_) if !requirement::is_short(text) => Target::Unknown("it is too long"),
        Err(_) if is_pip && limits.starts_with("===") => Target::Unknown("its version is not a standard one"),
        Err(_) if has_operator && installer.may_be_pip("<24.1") => Target::Unknown("only pip before 24.1 may read it"),
        Err(_) => return refuse(PinProblem::Syntax, text),
    })
}

fn check_address(scheme: &str, address: &str, has_ending: bool, installer: &Installer) -> Result<(), PinProblem> {
    let (system, transport) = scheme.split_once('+').unwrap_or(("", scheme));
    let is_usable = match installer {
        Installer::Uv if system == "git" => {
            let host = address.split('/').nth(2).and_then(|it| it.rsplit(['@', ']']).next()).unwrap_or_default();
            let has_bad_port =
                host.split_once(':').is_some_and(|(_, port)| !port.bytes().all(|it| it.is_ascii_digit()));
            ["https", "http", "ssh", "file"].contains(&transport) && !has_bad_port
        }
        Installer::Uv => ["https", "http"].contains(&scheme) && has_ending,
        Installer::Pip(_) => {
            ["git", "hg", "svn", "bzr"].contains(&system) || ["https", "http", "ftp", "git"].contains(&scheme)
        }
    };
    let egg = address.split_once("egg=").and_then(|(_, rest)| rest.split('&').next()).unwrap_or_default();
    let is_name = egg.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    match () {
        () if !is_usable => Err(PinProblem::Address),
        () if !is_name && *installer != Installer::Uv && !installer.may_be_pip("<26") => Err(PinProblem::Egg),
        () => Ok(()),
    }
}

/// One letter would be a drive of Windows.
pub fn scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_once(':')?;
    let is_scheme = scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-".contains(c));
    (is_scheme && (scheme == "file" || rest.starts_with("//"))).then_some(scheme)
}

/// The path in a `file:` address.
pub fn file_path(address: &str) -> String {
    let path = address.trim_start_matches("file:");
    let path = path.strip_prefix("//localhost").or(path.strip_prefix("//")).unwrap_or(path);
    let path = if path.get(2..3) == Some(":") { path.trim_start_matches('/') } else { path };
    percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned()
}

/// Both installers replace `${NAME}` from the environment, which need not be ours.
pub fn holds_variable(text: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    text.split("${").skip(1).any(|rest| rest.split_once('}').is_some_and(|(name, _)| is_name(name)))
}

impl Source {
    /// A relative path starts where the installer is run, which is here, or the file's folder, or one just above that.
    pub fn check(&self, folder: &Path, caller: &Caller) -> Result<(), Refusal> {
        let Some(path) = self.path.as_ref().filter(|_| !self.is_conditional) else { return Ok(()) };
        let folder = caller.absolute(folder.join("."));
        let starts = folder.ancestors().take(4).chain([caller.folder.as_path()]);
        let existing: Vec<_> = starts.map(|start| start.join(path)).filter(|it| it.exists()).collect();
        let is_project = |it: &Path| ["pyproject.toml", "setup.py"].iter().any(|name| it.join(name).is_file());
        match () {
            () if existing.is_empty() => refuse(PinProblem::PathMissing, path),
            () if existing.iter().any(|it| (self.is_archive && it.is_file()) || is_project(it)) => Ok(()),
            () => refuse(PinProblem::NotAProject, path),
        }
    }
}
