//! Where the sections of a compiled library are, be it ELF, PE or Mach-O.

use std::ops::Range;

use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};
use object::read::macho::{FatArch, MachOFatFile32};
use object::{Endianness, Object, ObjectSection};

use super::large_file::LargeFile;

/// Those of `names` that the file has. Of a universal binary, the first processor's.
pub fn find(file: &LargeFile, names: &[&str]) -> Option<Vec<Range<usize>>> {
    let data = &file.for_parsing().ok()?;
    let first = MachOFatFile32::parse(data).ok().and_then(|fat| Some(fat.arches().first()?.file_range()));
    let (base, size) = first.unwrap_or((0, file.size() as u64));
    let places: Vec<_> = match FileHeader64::<Endianness>::parse(data) {
        // `object::File` would read the symbol tables too, which can be tens of megabytes.
        Ok(header) => {
            let endian = header.endian().ok()?;
            let table = header.sections(endian, data).ok()?;
            names
                .iter()
                .filter_map(|name| table.section_by_name(endian, name.as_bytes())?.1.file_range(endian))
                .collect()
        }
        Err(_) => {
            let image = object::File::parse(data.range(base, size)).ok()?;
            names.iter().filter_map(|name| image.section_by_name(name)?.file_range()).collect()
        }
    };
    let within = |(start, length): (u64, u64)| {
        let end = base.checked_add(start)?.checked_add(length).filter(|&end| end <= file.size() as u64)?;
        Some((base + start) as usize..end as usize)
    };
    Some(places.into_iter().filter_map(within).collect())
}
