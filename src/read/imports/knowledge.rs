//! What files cannot tell about particular libraries. The caller fills it from the rules' tables.

use crate::model::facts::Os;

pub struct Knowledge<'a> {
    pub entries: Vec<Entry<'a>>,
    pub libraries: Vec<Library<'a>>,
    /// Compiled modules, each with the imports that it makes.
    pub hidden: Vec<(&'a str, &'a str)>,
    pub gates: Vec<Gate<'a>>,
    pub breaks: Vec<Break<'a>>,
    pub guards: Vec<Guard<'a>>,
    pub first_wheels: Vec<FirstWheel<'a>>,
    pub followers: Vec<Follower<'a>>,
    pub index: Box<dyn Index + 'a>,
}

/// The tables that are too large to read whole.
pub trait Index: Sync {
    /// When a dotted name was added or removed.
    fn changes(&self, name: &str) -> Vec<Change<'_>>;

    /// The distribution that provides a module.
    fn provider(&self, module: &str) -> Option<&str>;

    /// What sort of module the table says that it is, such as `pypi` or `platform`.
    fn kind(&self, module: &str) -> Option<&str>;
}

/// Where to start when the user names no code.
pub struct Entry<'a> {
    pub distribution: &'a str,
    /// Python source.
    pub code: &'a str,
    /// Whether many users of the package never run this.
    pub optional: bool,
}

/// A library that a module loads by its path.
pub struct Library<'a> {
    pub module: &'a str,
    pub os: Os,
    /// Relative to the top package's folder. Its last part may hold one `*`.
    pub file: &'a str,
    /// Whether the module carries on if it does not load.
    pub optional: bool,
    /// Whether it comes before the module's own imports.
    pub early: bool,
}

/// A version that a module insists on as it is imported.
pub struct Gate<'a> {
    pub module: &'a str,
    pub dependency: &'a str,
    /// `{}` stands for what `pattern` captures, and `{version}` for the package's own version.
    pub range: &'a str,
    /// The gate exists only in releases where this matches.
    pub pattern: &'a str,
    /// Where to match, in the top package's folder, if not in the module itself.
    pub file: Option<&'a str>,
    /// Text that the module's own source must hold as well.
    pub mentions: Option<&'a str>,
    /// A distribution that lifts the gate.
    pub unless: Option<&'a str>,
    /// Whether the dependency's absence fails too.
    pub required: bool,
}

/// Releases that refuse files which were made for older ones.
pub struct Break<'a> {
    /// The kind of observation that such a file gives.
    pub kind: &'a str,
    pub distribution: &'a str,
    pub refuses: &'a str,
    pub accepts: &'a str,
}

impl Break<'_> {
    pub const NUMPY: &'static str = "numpy-abi";
    pub const PROTOBUF: &'static str = "old-protobuf-code";
}

/// A function that tells whether a package is there.
pub struct Guard<'a> {
    pub function: &'a str,
    pub module: &'a str,
    pub distribution: &'a str,
    /// Variables that make it lie.
    pub variables: Vec<&'a str>,
}

/// The oldest release of a compiled package that works with something newer.
pub struct FirstWheel<'a> {
    pub distribution: &'a str,
    /// A Python such as `3.12`, or `numpy2`.
    pub target: &'a str,
    pub version: &'a str,
}

/// An installed distribution that must move when another does, though no metadata says so.
pub struct Follower<'a> {
    /// None for any.
    pub leader: Option<&'a str>,
    pub distribution: &'a str,
    /// It moves only from a version in this range.
    pub installed: &'a str,
    /// It moves only if the leader goes below its first wheel for this target.
    pub before: Option<&'a str>,
    /// Where it goes, if not to the leader's own range.
    pub range: Option<&'a str>,
}

#[derive(Clone, Copy, Debug)]
pub struct Change<'a> {
    pub distribution: &'a str,
    pub removed: bool,
    /// The first release with the change.
    pub version: &'a str,
    /// The last release without it.
    pub last: &'a str,
    pub replacement: Option<&'a str>,
}
