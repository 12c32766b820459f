//! The system's libraries, as glibc's loader knows them from `/etc/ld.so.cache`.

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};

use super::ld_search::LdSearch;

const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const HEADER: usize = 48;
const ENTRY: usize = 24;
const LIMIT: u64 = 64 << 20;

#[derive(Debug, Default)]
pub struct LdCache(Vec<(String, PathBuf)>);

impl LdCache {
    /// Empty where there is no cache.
    pub fn load() -> Self {
        let bytes = super::text::read_bytes(Path::new("/etc/ld.so.cache"), LIMIT);
        bytes.ok().and_then(|bytes| Self::parse(&bytes, ARCH)).unwrap_or_default()
    }

    pub fn find(&self, name: &str, search: &LdSearch) -> Option<&Path> {
        let copies = self.entries().filter(|(known, _)| *known == name);
        let usable = copies.filter_map(|(_, path)| Some((search.rank(path)?, path)));
        usable.min_by_key(|(rank, _)| *rank).map(|(_, path)| path)
    }

    /// Each library's name and file.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.0.iter().map(|(name, path)| (name.as_str(), path.as_path()))
    }

    fn parse(bytes: &[u8], arch: &str) -> Option<Self> {
        // Before glibc 2.32 a table in an older format comes first.
        let cache = &bytes[memchr::memmem::find(bytes, MAGIC)?..];
        let number = |at: usize| Some(u32::from_ne_bytes(cache.get(at..at + 4)?.try_into().ok()?) as usize);
        let text = |at: usize| std::ffi::CStr::from_bytes_until_nul(cache.get(number(at)?..)?).ok()?.to_str().ok();
        let wanted_flags = match arch {
            "x86_64" => Some(0x0303),
            "aarch64" => Some(0x0a03),
            _ => None,
        };
        let mut entries = Vec::new();
        for at in (HEADER..).step_by(ENTRY).take(number(MAGIC.len())?) {
            let flags = number(at)?;
            if let (true, Some(name), Some(path)) =
                (wanted_flags.is_none_or(|wanted| flags == wanted), text(at + 4), text(at + 8))
            {
                entries.push((name.to_owned(), PathBuf::from(path)));
            }
        }
        Some(Self(entries))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::Caller;

    #[test]
    fn passes_over_a_build_for_another_processor() {
        let entries = ["/lib/glibc-hwcaps/x86-64-v9/libz.so", "/lib/libz.so"].map(|it| ("libz.so".into(), it.into()));
        assert_eq!(
            LdCache(entries.into()).find("libz.so", &LdSearch::new(&Caller::at("/"))),
            Some(Path::new("/lib/libz.so"))
        );
    }

    #[test]
    fn reads_the_entries_of_this_architecture() {
        let strings = (HEADER + 2 * ENTRY) as u32;
        let mut cache = [MAGIC, &2_u32.to_ne_bytes(), &[0; 24]].concat();
        for (flags, path) in [(0x0003, 8), (0x0303, 12)] {
            cache.extend([flags, strings, strings + path, 0, 0, 0].into_iter().flat_map(u32::to_ne_bytes));
        }
        cache.extend(b"libz.so\0/32\0/64\0");
        let file = [b"ld.so-1.7.0\0\0\0\0\0", &cache[..]].concat();
        assert_eq!(
            LdCache::parse(&file, "x86_64").unwrap().find("libz.so", &LdSearch::new(&Caller::at("/"))),
            Some(Path::new("/64"))
        );
        assert!((0..file.len() - 4).all(|cut| LdCache::parse(&file[..cut], "x86_64").is_none_or(|it| it.0.is_empty())));
    }
}
