//! A 64-bit little-endian ELF file as ld.so sees it: through program headers, never sections.
//!
//! `object` reaches symbol versions through section headers only, and those may be stripped or stale.

use std::borrow::Cow;

use super::large_file::LargeFile;

const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const PT_INTERP: u32 = 3;
const DT_NEEDED: u64 = 1;
const DT_PLTRELSZ: u64 = 2;
const DT_HASH: u64 = 4;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_RELA: u64 = 7;
const DT_RELASZ: u64 = 8;
const DT_SONAME: u64 = 14;
const DT_RPATH: u64 = 15;
const DT_JMPREL: u64 = 23;
const DT_RUNPATH: u64 = 29;
const DT_GNU_HASH: u64 = 0x6fff_fef5;
const DT_VERSYM: u64 = 0x6fff_fff0;
const DT_FLAGS_1: u64 = 0x6fff_fffb;
const DT_VERDEF: u64 = 0x6fff_fffc;
const DT_VERNEED: u64 = 0x6fff_fffe;
const DT_FILTER: u64 = 0x7fff_ffff;
const DF_1_NOOPEN: u64 = 0x40;
const DF_1_NODEFLIB: u64 = 0x800;
const DF_1_PIE: u64 = 0x800_0000;
const ET_EXEC: u16 = 2;
const STB_WEAK: u8 = 2;
const VER_FLG_WEAK: u16 = 2;
const VERSYM_HIDDEN: u16 = 0x8000;
/// The size of a symbol, and of a relocation.
const ENTRY: usize = 24;
/// Bounds the lists that a damaged file could make endless.
const LONGEST_LIST: usize = 4096;

/// Why a file cannot be read.
#[derive(Debug)]
pub enum Damage {
    Truncated {
        size: u64,
        needs: u64,
    },
    /// With the reason.
    Unreadable(&'static str),
}

pub struct Elf {
    pub file: LargeFile,
    pub interpreter: Option<String>,
    pub soname: Option<String>,
    pub needed: Vec<String>,
    pub rpath: Option<String>,
    pub runpath: Option<String>,
    pub needs: Vec<Need>,
    flags: u64,
    /// Each version that it defines, with its index.
    versions: Vec<(u16, String)>,
    segments: Vec<Segment>,
    tables: Tables,
}

/// A version that some other file must define.
pub struct Need {
    pub file: String,
    pub version: String,
    pub weak: bool,
    index: u16,
}

/// Offsets in the file.
#[derive(Default)]
struct Tables {
    strings: usize,
    symbols: usize,
    symbol_versions: Option<usize>,
    gnu_hash: Option<usize>,
    hash: Option<usize>,
    relocations: Vec<(usize, usize)>,
}

/// A symbol that another file must define.
pub struct Wanted<'a> {
    pub name: Cow<'a, [u8]>,
    pub need: Option<&'a Need>,
    index: usize,
    hash: u32,
}

struct Segment {
    kind: u32,
    offset: u64,
    address: u64,
    size: u64,
}

fn half(bytes: &LargeFile, at: usize) -> Option<u16> {
    bytes.array(at).map(u16::from_le_bytes)
}

fn word(bytes: &LargeFile, at: usize) -> Option<u32> {
    bytes.array(at).map(u32::from_le_bytes)
}

fn long(bytes: &LargeFile, at: usize) -> Option<u64> {
    bytes.array(at).map(u64::from_le_bytes)
}

/// The processor that the file is for.
pub fn machine(bytes: &LargeFile) -> Result<&'static str, Damage> {
    let header = bytes.array::<64>(0).filter(|header| header.starts_with(b"\x7fELF"));
    let header = header.ok_or(Damage::Unreadable("it has no ELF header"))?;
    Ok(match (header[4], header[5], half(bytes, 18)) {
        (2, 1, Some(62)) => "x86_64",
        (2, 1, Some(183)) => "aarch64",
        (2, 1, Some(21)) => "ppc64le",
        (1, ..) => "a 32-bit processor",
        _ => "another processor",
    })
}

fn segments(bytes: &LargeFile) -> Option<Vec<Segment>> {
    let table = usize::try_from(long(bytes, 32)?).ok().filter(|&at| at < bytes.size())?;
    let segment = |at| {
        Some(Segment {
            kind: word(bytes, at)?,
            offset: long(bytes, at + 8)?,
            address: long(bytes, at + 16)?,
            size: long(bytes, at + 32)?,
        })
    };
    (table..).step_by(56).take(half(bytes, 56)?.into()).map(segment).collect()
}

/// The starts of a list's entries, each of which gives the distance to the next at `link`.
fn linked(bytes: &LargeFile, first: Option<usize>, link: usize) -> impl Iterator<Item = usize> {
    let next = move |at: &usize| Some(at + word(bytes, at + link).filter(|&step| step > 0)? as usize);
    std::iter::successors(first, next).take(LONGEST_LIST)
}

impl Elf {
    pub fn parse(bytes: LargeFile) -> Result<Self, Damage> {
        let segments = segments(&bytes).ok_or(Damage::Unreadable("its program headers are cut off"))?;
        let ends = segments.iter().filter(|it| it.kind == PT_LOAD).map(|it| it.offset.saturating_add(it.size));
        let (size, needs) = (bytes.size() as u64, ends.max().unwrap_or(0));
        if needs > size {
            return Err(Damage::Truncated { size, needs });
        }
        Self::link(bytes, segments).ok_or(Damage::Unreadable("its dynamic section is damaged"))
    }

    fn link(data: LargeFile, segments: Vec<Segment>) -> Option<Self> {
        let bytes = &data;
        let start_of = |kind| segments.iter().find(|it| it.kind == kind).map(|it| it.offset as usize);
        let entries = (start_of(PT_DYNAMIC)?..bytes.size()).step_by(16).take(LONGEST_LIST);
        let entries = entries.map_while(|at| Some((long(bytes, at).filter(|&tag| tag != 0)?, long(bytes, at + 8)?)));
        let entries: Vec<_> = entries.collect();
        let value = |tag| entries.iter().find(|entry| entry.0 == tag).map(|entry| entry.1);
        let table = |tag| offset_of(value(tag)?, &segments);
        let strings = table(DT_STRTAB)?;
        let text = |offset: u64| bytes.c_string(strings.checked_add(offset as usize)?).as_deref().map(lossy);
        let text_at = |at| text(word(bytes, at)?.into());

        let mut needs = Vec::new();
        for file in linked(bytes, table(DT_VERNEED), 12) {
            for at in linked(bytes, Some(file + word(bytes, file + 8)? as usize), 12).take(LONGEST_LIST - needs.len()) {
                let (weak, index) = (half(bytes, at + 4)? & VER_FLG_WEAK != 0, half(bytes, at + 6)?);
                needs.push(Need { file: text_at(file + 4)?, version: text_at(at + 8)?, weak, index });
            }
        }
        let version = |at| Some((half(bytes, at + 4)?, text_at(at + word(bytes, at + 12)? as usize)?));
        let relocations = [(DT_JMPREL, DT_PLTRELSZ), (DT_RELA, DT_RELASZ)];
        let relocations = relocations.iter().filter_map(|&(start, size)| Some((table(start)?, value(size)? as usize)));
        let needed = entries.iter().filter(|it| it.0 == DT_NEEDED || it.0 == DT_FILTER);
        Some(Self {
            interpreter: start_of(PT_INTERP).and_then(|at| bytes.c_string(at)).as_deref().map(lossy),
            soname: value(DT_SONAME).and_then(text),
            needed: needed.map(|it| text(it.1)).collect::<Option<_>>()?,
            rpath: value(DT_RPATH).and_then(text),
            runpath: value(DT_RUNPATH).and_then(text),
            needs,
            flags: value(DT_FLAGS_1).unwrap_or(0),
            versions: linked(bytes, table(DT_VERDEF), 16).map(version).collect::<Option<_>>()?,
            tables: Tables {
                strings,
                symbols: table(DT_SYMTAB)?,
                symbol_versions: table(DT_VERSYM),
                gnu_hash: table(DT_GNU_HASH),
                hash: table(DT_HASH),
                relocations: relocations.collect(),
            },
            segments,
            file: data,
        })
    }

    /// Why a running program cannot load it, though it is whole.
    pub fn refusal(&self) -> Option<&'static str> {
        let is_program = half(&self.file, 16) == Some(ET_EXEC) || self.flags & DF_1_PIE != 0;
        let is_closed = (self.flags & DF_1_NOOPEN != 0).then_some("it was linked with -z nodlopen");
        is_program.then_some("it is a program, and not a library").or(is_closed)
    }

    /// Whether it was linked with `-z nodefaultlib`.
    pub fn shuns_system_folders(&self) -> bool {
        self.flags & DF_1_NODEFLIB != 0
    }

    /// A file that defines no versions at all draws only a warning from ld.so.
    pub fn meets(&self, version: &str) -> bool {
        self.versions.is_empty() || self.versions.iter().any(|(_, name)| name == version)
    }

    /// The undefined symbols that are not weak.
    pub fn wanted(&self) -> impl Iterator<Item = Wanted<'_>> {
        // The second word of a GNU hash table is its first symbol, and the undefined ones come before that.
        let count = self.tables.gnu_hash.or(self.tables.hash).and_then(|at| word(&self.file, at + 4));
        let symbols = (1..count.unwrap_or(0) as usize).map_while(|index| Some((index, self.symbol(index)?)));
        symbols.filter(|(_, symbol)| !is_defined(symbol) && symbol[4] >> 4 != STB_WEAK).filter_map(|(index, symbol)| {
            let name = self.name(&symbol).filter(|name| !name.is_empty())?;
            let version = self.version_index(index) & !VERSYM_HIDDEN;
            let hash = gnu_hash(&name);
            Some(Wanted { name, need: self.needs.iter().find(|need| need.index == version), index, hash })
        })
    }

    /// Keeps the symbols that a relocation refers to, as ld.so looks up no others.
    pub fn keep_relocated(&self, wanted: &mut Vec<Wanted>) {
        let tables =
            self.tables.relocations.iter().map(|&(at, size)| at..at.saturating_add(size).min(self.file.size()));
        let indexes = tables.flat_map(|table| table.step_by(ENTRY)).filter_map(|at| word(&self.file, at + 12));
        let used: std::collections::HashSet<_> = indexes.filter(|&index| index != 0).collect();
        wanted.retain(|symbol| used.contains(&(symbol.index as u32)));
    }

    pub fn defines(&self, wanted: &Wanted) -> bool {
        self.search(wanted).is_some()
    }

    /// The bytes of an exported variable of that size.
    pub fn variable<const N: usize>(&self, name: &str) -> Option<[u8; N]> {
        let wanted = Wanted { name: name.as_bytes().into(), need: None, index: 0, hash: gnu_hash(name.as_bytes()) };
        let symbol = self.tables.symbols + self.search(&wanted)? * ENTRY;
        let address = long(&self.file, symbol + 8).filter(|_| long(&self.file, symbol + 16) == Some(N as u64))?;
        self.file.array(offset_of(address, &self.segments)?)
    }

    /// The index of the symbol that defines it.
    fn search(&self, wanted: &Wanted) -> Option<usize> {
        match (self.tables.gnu_hash, self.tables.hash) {
            (Some(table), _) => self.search_gnu_hash(table, wanted),
            (None, Some(table)) => self.search_hash(table, wanted),
            (None, None) => None,
        }
    }

    fn search_gnu_hash(&self, table: usize, wanted: &Wanted) -> Option<usize> {
        let field = |at| word(&self.file, at).map(|value| value as usize);
        let (buckets, first, filters, shift) =
            (field(table)?, field(table + 4)?, field(table + 8)?, field(table + 12)?);
        let hash = wanted.hash as usize;
        let filter = long(&self.file, table + 16 + 8 * ((hash / 64) & filters.checked_sub(1)?))?;
        if (filter >> (hash % 64)) & (filter >> ((hash >> (shift % 32)) % 64)) & 1 == 0 {
            return None;
        }
        let bucket_table = table + 16 + 8 * filters;
        let start = field(bucket_table + 4 * hash.checked_rem(buckets)?)?;
        for index in (start..).take(LONGEST_LIST) {
            let link = field(bucket_table + 4 * (buckets + index.checked_sub(first)?))?;
            if link | 1 == hash | 1 && self.is_match(index, wanted) {
                return Some(index);
            }
            if link & 1 == 1 {
                break;
            }
        }
        None
    }

    fn search_hash(&self, table: usize, wanted: &Wanted) -> Option<usize> {
        let field = |index: usize| word(&self.file, table + 4 * index).map(|value| value as usize);
        let hash = wanted.name.iter().fold(0u32, |hash, &byte| {
            let hash = (hash << 4).wrapping_add(byte.into());
            (hash ^ ((hash & 0xf000_0000) >> 24)) & 0x0fff_ffff
        });
        let buckets = field(0)?;
        let chain =
            std::iter::successors(field(2 + (hash as usize).checked_rem(buckets)?), |at| field(2 + buckets + at));
        chain.take_while(|&index| index != 0).take(LONGEST_LIST).find(|&index| self.is_match(index, wanted))
    }

    fn is_match(&self, index: usize, wanted: &Wanted) -> bool {
        let Some(symbol) = self.symbol(index).filter(is_defined) else { return false };
        let version = self.version_index(index) & !VERSYM_HIDDEN;
        let own = self.versions.iter().find(|(index, _)| *index == version && version > 1);
        self.name(&symbol).as_ref() == Some(&wanted.name)
            && own.zip(wanted.need).is_none_or(|(own, need)| own.1 == need.version)
    }

    fn symbol(&self, index: usize) -> Option<[u8; ENTRY]> {
        self.file.array(self.tables.symbols + index * ENTRY)
    }

    fn name(&self, symbol: &[u8; ENTRY]) -> Option<Cow<'_, [u8]>> {
        self.file.c_string(self.tables.strings + u32::from_le_bytes(*symbol.first_chunk()?) as usize)
    }

    fn version_index(&self, symbol: usize) -> u16 {
        self.tables.symbol_versions.and_then(|table| half(&self.file, table + 2 * symbol)).unwrap_or(1)
    }
}

/// Where in the file the byte is that gets loaded at `address`.
fn offset_of(address: u64, segments: &[Segment]) -> Option<usize> {
    segments.iter().filter(|it| it.kind == PT_LOAD).find_map(|it| {
        address.checked_sub(it.address).filter(|&into| into < it.size).map(|into| (it.offset + into) as usize)
    })
}

fn gnu_hash(name: &[u8]) -> u32 {
    name.iter().fold(5381, |hash, &byte| hash.wrapping_mul(33).wrapping_add(byte.into()))
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn is_defined(symbol: &[u8; ENTRY]) -> bool {
    symbol[6..8] != [0, 0]
}
