//! Build facts in compiled libraries. They can be a gigabyte, so only the part in question is touched.

use std::ops::Range;
use std::path::{Path, PathBuf};

use object::Endianness;
use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH, SHT_DYNSYM};
use object::read::elf::{Dyn, FileHeader, SectionHeader, Sym};

use crate::system::large_file::LargeFile;
use crate::system::ld_search::LdSearch;
use crate::system::sections;

type Header = object::elf::FileHeader64<Endianness>;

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

    /// The bytes of an exported variable of that size.
    pub fn variable<const N: usize>(&self, name: &str) -> Option<[u8; N]> {
        let (data, names) = (&self.file.for_parsing().ok()?, self.section(&[".dynstr"])?.start);
        let header = Header::parse(data).ok()?;
        let endian = header.endian().ok()?;
        let sections = header.sections(endian, data).ok()?;
        let symbols = sections.symbols(endian, data, SHT_DYNSYM).ok()?;
        let (index, symbol) = symbols.enumerate().find(|(_, symbol)| {
            symbol.st_size(endian) == N as u64
                && self.text(names + symbol.st_name(endian) as usize).is_some_and(|it| it == name)
        })?;
        let section = sections.section(symbols.symbol_section(endian, symbol, index).ok()??).ok()?;
        let into = symbol.st_value(endian).checked_sub(section.sh_addr(endian))?;
        self.file.array(section.file_range(endian)?.0.checked_add(into)? as usize)
    }

    pub fn dynamic(&self, search: &LdSearch) -> Option<Dynamic> {
        let (data, names) = (&self.file.for_parsing().ok()?, self.section(&[".dynstr"])?.start);
        let header = Header::parse(data).ok()?;
        let endian = header.endian().ok()?;
        let (entries, _) = header.sections(endian, data).ok()?.dynamic(endian, data).ok()??;
        let mut dynamic = Dynamic::default();
        for entry in entries {
            let text = || self.text(names.checked_add(entry.d_val(endian) as usize)?);
            match entry.tag(endian) {
                DT_NEEDED => dynamic.needed.push(text()?),
                DT_RPATH => dynamic.rpath = search.run_path(&text()?, &self.path),
                DT_RUNPATH => dynamic.runpath = search.run_path(&text()?, &self.path),
                _ => {}
            }
        }
        Some(dynamic)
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

    proptest! {
        #[test]
        fn survives_a_damaged_fatbin(edits in prop::collection::vec((0..160_usize, any::<u8>()), 0..12), cut in 0..=160_usize) {
            let mut bytes = fatbin();
            edits.into_iter().for_each(|(at, byte)| bytes[at] = byte);
            prop_assert!(architectures(&bytes[..cut]).is_none_or(|found| found.len() <= cut));
        }
    }
}
