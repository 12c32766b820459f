//! What a Windows DLL imports and exports.

use std::collections::HashSet;

use object::LittleEndian as LE;
use object::pe::ImageNtHeaders64;
use object::read::pe::{ImageNtHeaders, ImageOptionalHeader, Import, PeFile64, optional_header_magic};
use object::{Object, ObjectSection, ReadRef};

use super::{Trouble, lossy};

/// Bounds the lists that a damaged file could make endless.
const MOST_IMPORTS: usize = 1 << 17;

pub struct Pe<'a, R: ReadRef<'a>>(PeFile64<'a, R>);

/// A DLL that must load first, with the functions that are taken from it by name.
pub struct Dependency {
    pub name: String,
    pub functions: Vec<String>,
}

impl<'a, R: ReadRef<'a>> Pe<'a, R> {
    pub fn parse(bytes: R) -> Result<Self, Trouble> {
        if optional_header_magic(bytes).map_err(|_| Trouble::unreadable("it has no PE header"))? == 0x10b {
            return Err(Trouble::Architecture { built_for: "32-bit Windows".into(), wanted: "64-bit Windows".into() });
        }
        let file = PeFile64::parse(bytes).map_err(Trouble::unreadable)?;
        let sections = file.section_table();
        let ends = sections
            .iter()
            .map(|it| u64::from(it.pointer_to_raw_data.get(LE)) + u64::from(it.size_of_raw_data.get(LE)));
        Trouble::unless_within(bytes.len().unwrap_or(0), ends.max().unwrap_or(0))?;
        Ok(Self(file))
    }

    pub fn machine(&self) -> String {
        format!("{:?}", self.0.architecture()).to_ascii_lowercase()
    }

    pub fn linker_version(&self) -> (u8, u8) {
        let header = self.0.nt_headers().optional_header();
        (header.major_linker_version(), header.minor_linker_version())
    }

    /// The first two parts of the version in its `VS_FIXEDFILEINFO`.
    pub fn file_version(&self) -> Option<(u16, u16)> {
        let resources = self.0.section_by_name(".rsrc")?.data().ok()?;
        let at = memchr::memmem::find(resources, &0xfeef_04bd_u32.to_le_bytes())?;
        let [minor_low, minor_high, major_low, major_high] = *resources.get(at + 8..)?.first_chunk()?;
        Some((u16::from_le_bytes([major_low, major_high]), u16::from_le_bytes([minor_low, minor_high])))
    }

    /// Delay-loaded DLLs are left out, as loading does not need them.
    pub fn dependencies(&self) -> Result<Vec<Dependency>, Trouble> {
        self.read_imports().map_err(Trouble::unreadable)
    }

    fn read_imports(&self) -> object::Result<Vec<Dependency>> {
        let mut dependencies = Vec::new();
        let Some(table) = self.0.import_table()? else { return Ok(dependencies) };
        let mut descriptors = table.descriptors()?;
        let mut budget = 0..MOST_IMPORTS;
        while let Some(descriptor) = budget.next().and(descriptors.next()?) {
            let list = [descriptor.original_first_thunk, descriptor.first_thunk].map(|address| address.get(LE));
            let mut thunks = table.thunks(if list[0] == 0 { list[1] } else { list[0] })?;
            let mut functions = Vec::new();
            while let Some(thunk) = budget.next().and(thunks.next::<ImageNtHeaders64>()?) {
                if let Ok(Import::Name(_, name)) = table.import::<ImageNtHeaders64>(thunk) {
                    functions.push(lossy(name));
                }
            }
            dependencies.push(Dependency { name: lossy(table.name(descriptor.name.get(LE))?), functions });
        }
        Ok(dependencies)
    }

    /// Those of `functions` that it does not export.
    pub fn lacks<'f>(&self, functions: &'f [String]) -> Vec<&'f String> {
        let Ok(Some(table)) = self.0.export_table() else { return functions.iter().collect() };
        let name = |pointer: &object::U32<LE>| table.name_from_pointer(pointer.get(LE)).unwrap_or_default();
        let pointers = table.name_pointers();
        let is_found = |function: &String| pointers.binary_search_by(|it| name(it).cmp(function.as_bytes())).is_ok();
        let mut lacking: Vec<_> = functions.iter().filter(|function| !is_found(function)).collect();
        // Windows tries a hint before it searches, so an unsorted table may still work.
        if !lacking.is_empty() {
            let all: HashSet<_> = pointers.iter().map(name).collect();
            lacking.retain(|function| !all.contains(function.as_bytes()));
        }
        lacking
    }
}
