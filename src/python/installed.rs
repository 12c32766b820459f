//! The distributions on a module path. Listing them reads folders only; their files are read on demand.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Deserialize;

use crate::model::facts::normalise_name;
use crate::system::text;

/// The most that is read of one metadata file. The largest real RECORD has about 3 MB.
const LIMIT: u64 = 64 << 20;

/// Every distribution on a path, in the order in which Python finds them.
#[derive(Debug, Default)]
pub struct Installed {
    pub distributions: Vec<Distribution>,
}

#[derive(Debug)]
pub struct Distribution {
    /// Normalised.
    pub name: String,
    pub version: String,
    /// The path entry that holds it.
    pub site: PathBuf,
    /// Its `.dist-info` or `.egg-info`.
    pub info: PathBuf,
    metadata: OnceLock<Option<Metadata>>,
    record: OnceLock<Option<Record>>,
}

/// The headers of METADATA or PKG-INFO.
#[derive(Debug, Default)]
pub struct Metadata {
    pub version: String,
    /// As written, with their markers and extras.
    pub requirements: Vec<String>,
}

/// The files that a distribution installed.
#[derive(Debug)]
pub struct Record(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordedFile<'a> {
    /// Relative to the distribution's `site`, with forward slashes.
    pub path: &'a str,
    pub size: Option<u64>,
}

/// A package of a conda environment, Python or not.
#[derive(Clone, Debug)]
pub struct CondaPackage {
    pub name: String,
    pub version: String,
    manifest: PathBuf,
}

impl Installed {
    pub fn on_path<P: AsRef<Path>>(path: &[P]) -> Self {
        let mut distributions: Vec<Distribution> = Vec::new();
        let mut seen = Vec::new();
        for site in path.iter().map(AsRef::as_ref) {
            // A venv's lib64 is a link to its lib.
            let Some(real) = site.canonicalize().ok().filter(|real| !seen.contains(real)) else { continue };
            seen.push(real);
            let entries = fs::read_dir(site).into_iter().flatten().flatten();
            let mut here: Vec<_> = entries.filter_map(|it| Distribution::at(site, it.file_name().to_str()?)).collect();
            // An interrupted upgrade leaves two of a name, and the later one's files are those on disk.
            here.sort_by(|a, b| {
                let freshness = |it: &Distribution| (it.metadata().is_some(), it.modified());
                a.name.cmp(&b.name).then_with(|| freshness(b).cmp(&freshness(a)))
            });
            distributions.extend(here);
        }
        Self { distributions }
    }

    /// The copy that Python would use.
    pub fn get(&self, name: &str) -> Option<&Distribution> {
        let name = normalise_name(name);
        self.distributions.iter().find(|distribution| distribution.name == name)
    }

    /// Each name once: the copy that Python would use.
    pub fn active(&self) -> impl Iterator<Item = &Distribution> {
        let mut seen = std::collections::HashSet::new();
        self.distributions.iter().filter(move |distribution| seen.insert(distribution.name.as_str()))
    }
}

impl Distribution {
    /// One that is known only by name and version, and so has no files.
    pub fn named(name: &str, version: &str) -> Self {
        let (site, info, metadata, record) = (PathBuf::new(), PathBuf::new(), None.into(), None.into());
        Self { name: normalise_name(name), version: version.to_owned(), site, info, metadata, record }
    }

    fn at(site: &Path, file_name: &str) -> Option<Self> {
        let stem = file_name.strip_suffix(".dist-info").or_else(|| file_name.strip_suffix(".egg-info"))?;
        // pip renames what it is about to remove to `~name`.
        if !stem.starts_with(|first: char| first.is_ascii_alphanumeric()) {
            return None;
        }
        let version_at =
            stem.match_indices('-').find(|(at, _)| stem[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
        let (name, rest) = version_at.map_or((stem, ""), |(at, _)| (&stem[..at], &stem[at + 1..]));
        let mut distribution = Self {
            name: normalise_name(name),
            version: rest.split('-').next().unwrap_or_default().to_owned(),
            site: site.to_owned(),
            info: site.join(file_name),
            metadata: OnceLock::new(),
            record: OnceLock::new(),
        };
        if distribution.version.is_empty() || distribution.version.contains('_') {
            distribution.version = distribution.metadata()?.version.clone();
        }
        Some(distribution)
    }

    fn modified(&self) -> Option<std::time::SystemTime> {
        self.info.metadata().ok()?.modified().ok()
    }

    fn is_egg(&self) -> bool {
        self.info.extension().is_some_and(|extension| extension == "egg-info")
    }

    pub fn metadata_file(&self) -> PathBuf {
        match self.is_egg() {
            true if self.info.is_file() => self.info.clone(),
            true => self.info.join("PKG-INFO"),
            false => self.info.join("METADATA"),
        }
    }

    /// None if the file is missing or gives no version.
    pub fn metadata(&self) -> Option<&Metadata> {
        let read = || {
            let mut metadata = Metadata::parse(BufReader::new(open(&self.metadata_file())?))?;
            if self.is_egg() && metadata.requirements.is_empty() {
                metadata.requirements = egg_requirements(&self.read("requires.txt").unwrap_or_default());
            }
            Some(metadata)
        };
        self.metadata.get_or_init(read).as_ref()
    }

    pub fn requirements(&self) -> &[String] {
        self.metadata().map_or(&[], |metadata| &metadata.requirements)
    }

    /// The tool that installed it, in lower case: `pip`, `uv`, `conda`, `poetry`.
    pub fn installer(&self) -> Option<String> {
        Some(self.read("INSTALLER")?.split_whitespace().next()?.to_ascii_lowercase())
    }

    pub fn record(&self) -> Option<&Record> {
        self.record.get_or_init(|| self.read("RECORD").map(Record)).as_ref()
    }

    /// A file of the `.dist-info` folder, such as `WHEEL`, `top_level.txt` or `direct_url.json`.
    pub fn read(&self, file: &str) -> Option<String> {
        self.info.file_name().and_then(|_| read_text(&self.info.join(file)))
    }
}

impl Metadata {
    fn parse(file: impl BufRead) -> Option<Self> {
        let mut metadata = Self::default();
        for line in file.split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line);
            if line.trim_end_matches('\r').is_empty() {
                break;
            }
            let Some((header, value)) = line.split_once(':') else { continue };
            let is = |name: &str| header.eq_ignore_ascii_case(name);
            if is("Requires-Dist") {
                metadata.requirements.push(value.trim().to_owned());
            } else if is("Version") {
                value.trim().clone_into(&mut metadata.version);
            }
        }
        (!metadata.version.is_empty()).then_some(metadata)
    }
}

/// The lines of `requires.txt` before its first `[extra:marker]` section.
fn egg_requirements(text: &str) -> Vec<String> {
    let unconditional = text.lines().map(str::trim).take_while(|line| !line.starts_with('['));
    unconditional.filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

impl Record {
    pub fn files(&self) -> impl Iterator<Item = RecordedFile<'_>> {
        self.0.lines().filter_map(RecordedFile::parse)
    }

    /// The files whose path contains `part`. Far quicker than filtering `files`.
    pub fn containing<'a>(&'a self, part: &'a str) -> impl Iterator<Item = RecordedFile<'a>> {
        let text = self.0.as_str();
        memchr::memmem::find_iter(text.as_bytes(), part).filter_map(move |at| {
            let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
            RecordedFile::parse(text[start..].lines().next()?).filter(|file| file.path.contains(part))
        })
    }

    pub fn get<'a>(&'a self, path: &'a str) -> Option<RecordedFile<'a>> {
        self.containing(path).find(|file| file.path == path)
    }
}

impl<'a> RecordedFile<'a> {
    fn parse(row: &'a str) -> Option<Self> {
        let (rest, size) = row.rsplit_once(',')?;
        let (path, _hash) = rest.rsplit_once(',')?;
        Some(Self { path: path.trim_matches('"'), size: size.trim().parse().ok() })
    }
}

impl CondaPackage {
    /// Empty if `prefix` is no conda environment.
    pub fn all_in(prefix: &Path) -> Vec<Self> {
        let entries = fs::read_dir(prefix.join("conda-meta")).into_iter().flatten().flatten();
        let mut packages: Vec<_> = entries.filter_map(|entry| Self::at(entry.path())).collect();
        packages.sort_by(|a, b| a.name.cmp(&b.name));
        packages
    }

    fn at(manifest: PathBuf) -> Option<Self> {
        let (rest, _build) = manifest.file_name()?.to_str()?.strip_suffix(".json")?.rsplit_once('-')?;
        let (name, version) = rest.rsplit_once('-')?;
        Some(Self { name: name.into(), version: version.into(), manifest })
    }

    /// Whether it installed this file, given relative to the prefix with forward slashes.
    pub fn owns(&self, file: &str) -> bool {
        #[derive(Deserialize)]
        struct Manifest {
            files: Vec<String>,
        }
        let text = read_text(&self.manifest).filter(|text| text.contains(file));
        let manifest = text.and_then(|text| serde_json::from_str::<Manifest>(&text).ok());
        manifest.is_some_and(|manifest| manifest.files.iter().any(|it| it == file))
    }
}

/// Opening a pipe would wait for ever, so only plain files are opened.
fn open(path: &Path) -> Option<std::io::Take<File>> {
    path.is_file().then(|| File::open(path).ok())?.map(|file| file.take(LIMIT))
}

/// An installed text file, with any bytes that are not UTF-8 replaced.
pub fn read_text(path: &Path) -> Option<String> {
    let mut file = open(path)?;
    let mut bytes = Vec::with_capacity(file.get_ref().metadata().ok()?.len().min(LIMIT) as usize + 1);
    file.read_to_end(&mut bytes).ok()?;
    // Nearly every file is plain UTF-8, which needs no copy.
    Some(match String::from_utf8(bytes) {
        Ok(plain) if !plain.starts_with('\u{feff}') => text::with_newlines(plain),
        Ok(marked) => text::decode(marked.as_bytes()),
        Err(error) => text::decode(error.as_bytes()),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn site(files: &[(&str, &str)]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        folder
    }

    #[test]
    fn lists_wheels_and_eggs_but_not_leftovers() {
        let folder = site(&[
            ("Py_YAML-6.0.dist-info/METADATA", "Version: 6.0\r\nRequires-Dist: six\r\n\r\nRequires-Dist: prose\r\n"),
            ("Py_YAML-6.0.dist-info/INSTALLER", "Poetry 2.1\n"),
            ("old-1.2-py3.11.egg-info", "Version: 1.2\n"),
            ("mine.egg-info/PKG-INFO", "Version: 0.1\n"),
            ("mine.egg-info/requires.txt", "numpy<2\n\n[test]\npytest\n"),
            ("~orch-2.1.dist-info/METADATA", "Version: 2.1\n"),
        ]);
        let installed = Installed::on_path(&[folder.path(), folder.path()]);
        let listed: Vec<_> = installed.distributions.iter().map(|it| format!("{} {}", it.name, it.version)).collect();
        assert_eq!(listed, ["mine 0.1", "old 1.2", "py-yaml 6.0"]);
        let yaml = installed.get("py.yaml").unwrap();
        assert_eq!(yaml.requirements(), ["six"]);
        assert_eq!(yaml.installer().as_deref(), Some("poetry"));
        assert_eq!(installed.get("mine").unwrap().requirements(), ["numpy<2"]);
    }

    #[test]
    fn the_first_entry_wins_and_an_empty_leftover_loses() {
        let first = site(&[("a-1.0.dist-info/METADATA", "Version: 1.0\n"), ("a-3.0.dist-info/REQUESTED", "")]);
        let second = site(&[("a-2.0.dist-info/METADATA", "Version: 2.0\n")]);
        let installed = Installed::on_path(&[first.path(), second.path()]);
        assert_eq!(installed.active().map(|it| it.version.as_str()).collect::<Vec<_>>(), ["1.0"]);
    }

    #[test]
    fn finds_whole_paths_in_a_record() {
        let record = Record("b/a/x.py,sha256=1,3\r\n\"a/x,y.py\",sha256=2,4\r\na/x.py,,\r\n".into());
        assert_eq!(record.get("a/x.py"), Some(RecordedFile { path: "a/x.py", size: None }));
        assert_eq!(record.get("a/x,y.py").unwrap().size, Some(4));
        assert_eq!(record.get("x.py"), None);
    }

    #[test]
    fn reads_conda_manifests() {
        let prefix = site(&[("conda-meta/libstdcxx-ng-9.3.0-h6de_19.json", r#"{"files": ["lib/libstdc++.so.6"]}"#)]);
        let [package] = &CondaPackage::all_in(prefix.path())[..] else { panic!("expected one package") };
        assert_eq!((package.name.as_str(), package.version.as_str()), ("libstdcxx-ng", "9.3.0"));
        assert!(package.owns("lib/libstdc++.so.6") && !package.owns("lib/libstdc++.so"));
    }

    proptest! {
        #[test]
        fn any_metadata_is_read_without_panic(text in "(Version:|Requires-Dist:|[,\"\r\n/é]|[a-z0-9]{1,3}){0,40}") {
            Metadata::parse(text.as_bytes());
            Distribution::at(Path::new("nowhere"), &format!("{text}.dist-info"));
            let record = Record(text);
            prop_assert!(record.containing("é").all(|found| record.files().any(|file| file == found)));
        }
    }
}
