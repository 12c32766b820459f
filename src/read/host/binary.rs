//! Build facts in compiled libraries. They can be a gigabyte, so only the part in question is touched.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::system::elf::{self, Elf};
use crate::system::large_file::LargeFile;
use crate::system::ld_search::LdSearch;
use crate::system::sections;

pub struct Binary {
    path: PathBuf,
    file: LargeFile,
}

/// What an ELF file tells the loader.
#[derive(Default)]
pub struct Dynamic {
    pub needed: Vec<String>,
    pub rpath: Vec<PathBuf>,
    pub runpath: Vec<PathBuf>,
}

impl Binary {
    pub fn open(path: &Path) -> Option<Self> {
        Some(Self { path: path.to_owned(), file: LargeFile::open(path).ok()? })
    }

    /// The first of these sections that it has.
    fn section(&self, names: &[&str]) -> Option<Range<usize>> {
        sections::find(&self.file, names)?.into_iter().next()
    }

    fn text(&self, at: usize) -> Option<String> {
        self.file.c_string(at).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The strings that start with `prefix`, in the first of these sections that it has.
    pub fn strings(&self, sections: &[&str], prefix: &str) -> Vec<String> {
        let needle = format!("\0{prefix}");
        let starts = self.section(sections).into_iter().flat_map(|range| self.file.find(range, needle.as_bytes()));
        starts.filter_map(|at| self.text(at + 1)).collect()
    }

    fn elf(&self) -> Option<Elf> {
        elf::machine(&self.file).ok()?;
        Elf::parse(LargeFile::open(&self.path).ok()?).ok()
    }

    /// The bytes of an exported variable of that size.
    pub fn variable<const N: usize>(&self, name: &str) -> Option<[u8; N]> {
        self.elf()?.variable(name)
    }

    pub fn dynamic(&self, search: &LdSearch) -> Option<Dynamic> {
        let Elf { needed, rpath, runpath, .. } = self.elf()?;
        let folders = |list: Option<String>| search.run_path(&list.unwrap_or_default(), &self.path);
        Some(Dynamic { needed, rpath: folders(rpath), runpath: folders(runpath) })
    }

    /// The GPU code in it, as `sm_86` and `compute_90`.
    pub fn architectures(&self) -> Vec<String> {
        self.section(&[".nv_fatbin", ".nv_fatb"]).and_then(|it| first_fatbin(&self.file, it)).unwrap_or_default()
    }
}

/// Only the first container counts: later ones hold special kernels for single architectures.
fn first_fatbin(file: &LargeFile, section: Range<usize>) -> Option<Vec<String>> {
    const MAGIC: usize = 0xBA55_ED50;
    const PTX: usize = 1;
    let number = |at: usize, length: usize| {
        let bytes: [u8; 8] = file.array(section.clone().nth(at)?)?;
        Some(bytes[..length].iter().rev().fold(0_usize, |sum, byte| sum << 8 | usize::from(*byte)))
    };
    let mut at = number(6, 2).filter(|_| number(0, 4) == Some(MAGIC))?;
    let end = at.checked_add(number(8, 8)?)?;
    let mut found = Vec::new();
    while at < end {
        let (is_ptx, architecture, flags) = (number(at, 2)? == PTX, number(at + 28, 4)?, number(at + 40, 4)?);
        let variant = [(20, "a"), (21, "f")].into_iter().find(|(bit, _)| flags >> bit & 1 == 1);
        found.push((is_ptx, architecture, variant.map_or("", |(_, letter)| letter)));
        at = at.checked_add(number(at + 4, 4).filter(|header| *header > 0)?)?.checked_add(number(at + 8, 8)?)?;
    }
    found.sort_unstable();
    found.dedup();
    let name = |(is_ptx, number, variant)| format!("{}_{number}{variant}", if is_ptx { "compute" } else { "sm" });
    Some(found.into_iter().map(name).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn architectures(section: &[u8]) -> Option<Vec<String>> {
        let (file, _path) = crate::system::large_file::holding(section);
        first_fatbin(&file, 0..section.len())
    }

    fn fatbin() -> Vec<u8> {
        let entry = |kind: u32, architecture: u32, flags: u32| [kind, 48, 0, 0, 0, 0, 0, architecture, 0, 0, flags, 0];
        let words =
            [&[0xBA55_ED50, 16 << 16, 3 * 48, 0][..], &entry(1, 90, 0), &entry(2, 90, 1 << 20), &entry(2, 80, 0)];
        words.concat().into_iter().flat_map(u32::to_le_bytes).collect()
    }

    #[test]
    fn lists_machine_code_before_ptx() {
        assert_eq!(architectures(&fatbin()).unwrap(), ["sm_80", "sm_90a", "compute_90"]);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn reads_a_compiled_library_s_variable() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.c"), "const char version[4] = {2, 10, 9, 0}; char unset[4];").unwrap();
        for style in ["gnu", "sysv"] {
            let mut cc = std::process::Command::new("cc");
            cc.args(["-shared", "-fPIC", "a.c", "-o", "a.so", &format!("-Wl,--hash-style={style}")]);
            assert!(cc.current_dir(folder.path()).status().unwrap().success());
            let library = Binary::open(&folder.path().join("a.so")).unwrap();
            assert_eq!(library.variable("version"), Some([2, 10, 9, 0]));
            assert_eq!(library.variable::<2>("version"), None);
            assert_eq!(["unset", "absent"].map(|name| library.variable::<4>(name)), [None, None]);
        }
    }

    proptest! {
        #[test]
        fn survives_a_damaged_fatbin(edits in prop::collection::vec((0..160_usize, any::<u8>()), 0..12), cut in 0..=160_usize) {
            let mut bytes = fatbin();
            edits.into_iter().for_each(|(at, byte)| bytes[at] = byte);
            prop_assert!(architectures(&bytes[..cut]).is_none_or(|found| found.len() <= cut));
        }
    }
}
