//! The ways in which a module's source reaches beyond plain definitions and imports.

use memchr::memmem;

use super::scan::is_word;

/// Each errs towards true, which only ever makes the analysis quieter.
#[derive(Debug, Default)]
pub struct DynamicUse {
    /// It adds names to itself at run time.
    pub makes_names: bool,
    /// It puts modules into `sys.modules`.
    pub makes_modules: bool,
    /// It changes where its submodules are looked for, or installs a finder.
    pub moves_submodules: bool,
    /// It changes where any module is looked for.
    pub changes_search: bool,
}

impl DynamicUse {
    pub fn of(text: &str) -> Self {
        let has = |part: &str| memmem::find(text.as_bytes(), part.as_bytes()).is_some();
        let has_any = |parts: &[&str]| parts.iter().any(|part| has(part));
        let calls =
            |function| around(text, function).any(|(before, after)| after.starts_with('(') && !before.ends_with('.'));
        let has_finder = has("meta_path");
        let passes_own_name = around(text, "__name__").any(|(before, after)| {
            let is_argument =
                before.trim_end().ends_with(['(', ',', '[']) || before.trim().is_empty() || before.ends_with('=');
            let is_harmless = ["ogger(", "version(", "filename(", "format(", "distribution("];
            is_argument
                && !after.trim_start().starts_with(['=', '!'])
                && !is_harmless.iter().any(|it| before.contains(it))
        });
        let is_changed = |(_, after): (&str, &str)| {
            let changes = ["=", "+=", ".insert", ".append", ".extend", "[:", "[0:0]"];
            changes.iter().any(|change| after.trim_start().starts_with(change)) && !after.trim_start().starts_with("==")
        };
        let stores_module = around(text, "modules").any(|(_, after)| {
            after.starts_with('[') && after.contains("] =")
                || after.starts_with(".setdefault")
                || after.starts_with(".update")
        });
        Self {
            makes_names: passes_own_name
                || ["globals", "exec"].into_iter().any(calls)
                || has_any(&[
                    "vars()",
                    "locals()[",
                    "locals().update",
                    "global_enum",
                    "import modules",
                    "__all__.append(",
                ]),
            makes_modules: stores_module || passes_own_name,
            moves_submodules: has_finder || around(text, "__path__").any(is_changed),
            changes_search: has_finder
                || has("addsitedir")
                || around(text, "sys.path").chain(around(text, "_sys.path")).any(is_changed),
        }
    }
}

/// The rest of the line on each side of every whole `word`, but for comments and doctests.
pub fn around<'t>(text: &'t str, word: &'t str) -> impl Iterator<Item = (&'t str, &'t str)> {
    let bytes = text.as_bytes();
    memmem::find_iter(bytes, word.as_bytes()).filter_map(move |at| {
        let end = at + word.len();
        if at > 0 && is_word(bytes[at - 1]) || bytes.get(end).is_some_and(|&byte| is_word(byte)) {
            return None;
        }
        let before = &text[memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1)..at];
        let after = text[end..].lines().next().unwrap_or_default();
        (!before.trim_start().starts_with('#') && !before.trim_start().starts_with(">>>")).then_some((before, after))
    })
}

/// Whether `name` is a whole string, or is declared `global`: how code refers to a name that it will make.
pub fn prepares(text: &str, name: &str) -> bool {
    around(text, name).any(|(before, after)| {
        before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']) || before.trim_start().starts_with("global ")
    })
}

/// The first name that `text` reads from a module, outside its import statements.
pub fn first_attribute<'t>(text: &'t str, module: &'t str) -> Option<&'t str> {
    let mut uses = around(text, module).filter(|(before, _)| !before.contains("import") && !before.contains("from"));
    uses.find_map(|(_, after)| after.strip_prefix('.')?.split(|c: char| !c.is_alphanumeric() && c != '_').next())
}
