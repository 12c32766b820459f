//! What the strings in a compiled module tell.

use std::path::Path;

use crate::system::sections;

/// The NumPy whose headers a module was compiled with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumpyBuild {
    /// `checks_sizes`: Cython compares struct sizes first, and raises `ValueError`.
    One {
        checks_sizes: bool,
    },
    Two,
}

/// None if the module does not use NumPy's C API, or does not show which.
pub fn numpy_build(file: &Path) -> Option<NumpyBuild> {
    with_strings(file, |has| {
        if !has("._multiarray_umath") || !has("_ARRAY_API") {
            return None;
        }
        if has("numpy._core") {
            return Some(NumpyBuild::Two);
        }
        has("numpy.core._multiarray_umath").then(|| NumpyBuild::One { checks_sizes: has("size changed") })
    })
}

/// Whether the module may define `name`. Only Cython is known to keep every name in the file, and
/// only until it began to compress them.
pub fn may_define(file: &Path, name: &str) -> bool {
    let lacks = |has: &dyn Fn(&str) -> bool| Some(has("cython_runtime") && !has(name) && !has("decompress"));
    with_strings(file, lacks) != Some(true)
}

fn with_strings<T>(file: &Path, ask: impl FnOnce(&dyn Fn(&str) -> bool) -> Option<T>) -> Option<T> {
    let file = super::open(file).ok()?;
    let sections = sections::find(&file, &[".rodata", ".rdata", "__cstring", "__const"])?;
    let answer = ask(&|text| sections.iter().any(|section| file.contains(section.clone(), text)));
    answer.filter(|_| !file.has_changed())
}
