//! Files of up to gigabytes, of which only the parts that are looked at get read.
//!
//! They are not mapped: a mapped file that an installer cuts short kills its reader with SIGBUS.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use memchr::memmem;
use object::ReadCache;

const BLOCK: usize = 32 << 10;
/// How much a search holds at a time.
const WINDOW: usize = 256 << 10;
const LARGEST: u64 = 64 << 30;

/// It is opened anew for each read, as a process may load more libraries than it may keep files open.
pub struct LargeFile {
    path: PathBuf,
    metadata: Metadata,
    blocks: Vec<OnceCell<Vec<u8>>>,
}

impl LargeFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let metadata = path.metadata()?;
        // Opening a named pipe would wait for ever.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.len() > LARGEST {
            return Err(io::Error::other(format!("it is over {} GiB", LARGEST >> 30)));
        }
        File::open(path)?;
        let blocks = vec![OnceCell::new(); (metadata.len() as usize).div_ceil(BLOCK)];
        Ok(Self { path: path.to_owned(), metadata, blocks })
    }

    pub fn size(&self) -> usize {
        self.metadata.len() as usize
    }

    /// If so, what was read of it may not belong together.
    pub fn has_changed(&self) -> bool {
        let state = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
        self.path.metadata().ok().as_ref().map(state) != Some(state(&self.metadata))
    }

    /// For the parsers of `object`, which read each table that they are asked for whole.
    pub fn for_parsing(&self) -> io::Result<ReadCache<File>> {
        File::open(&self.path).map(ReadCache::new)
    }

    /// Bytes that are not kept.
    pub fn read(&self, range: Range<usize>) -> Option<Vec<u8>> {
        let mut file = File::open(&self.path).ok().filter(|_| range.end <= self.size())?;
        let mut bytes = vec![0; range.len()];
        file.seek(SeekFrom::Start(range.start as u64)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
        Some(bytes)
    }

    /// The bytes from `at` to the end of their block, which is kept.
    fn rest_of_block(&self, at: usize) -> Option<&[u8]> {
        let start = at - at % BLOCK;
        let read = || self.read(start..self.size().min(start + BLOCK)).unwrap_or_default();
        self.blocks.get(at / BLOCK)?.get_or_init(read).get(at % BLOCK..).filter(|rest| !rest.is_empty())
    }

    #[inline]
    pub fn array<const N: usize>(&self, at: usize) -> Option<[u8; N]> {
        let kept = self.blocks.get(at / BLOCK)?.get().and_then(|block| block.get(at % BLOCK..)?.first_chunk());
        kept.copied().or_else(|| self.read_array(at))
    }

    #[cold]
    fn read_array<const N: usize>(&self, at: usize) -> Option<[u8; N]> {
        let rest = self.rest_of_block(at)?;
        rest.first_chunk()
            .copied()
            .or_else(|| [rest, self.rest_of_block(at + rest.len())?].concat().first_chunk().copied())
    }

    /// The bytes up to the next zero. None if that is more than a block away.
    pub fn c_string(&self, at: usize) -> Option<Cow<'_, [u8]>> {
        let rest = self.rest_of_block(at)?;
        if let Some(end) = memchr::memchr(0, rest) {
            return Some(rest[..end].into());
        }
        let next = self.rest_of_block(at + rest.len())?;
        Some([rest, &next[..memchr::memchr(0, next)?]].concat().into())
    }

    /// Each place in `range` where `needle` starts.
    pub fn find(&self, range: Range<usize>, needle: &[u8]) -> impl Iterator<Item = usize> {
        let window =
            move |start: usize| Some((start, self.read(start..range.end.min(start + WINDOW + needle.len() - 1))?));
        let windows = range.clone().step_by(WINDOW).map_while(window);
        windows
            .flat_map(move |(start, bytes)| memmem::find_iter(&bytes, needle).map(|at| start + at).collect::<Vec<_>>())
    }

    pub fn contains(&self, range: Range<usize>, needle: &str) -> bool {
        !needle.is_empty() && self.find(range, needle.as_bytes()).next().is_some()
    }
}

/// The file lasts as long as the second value.
#[cfg(test)]
pub fn holding(bytes: &[u8]) -> (LargeFile, tempfile::TempPath) {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, bytes).unwrap();
    (LargeFile::open(&path).unwrap(), path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Vec<u8> {
        [vec![1; WINDOW - 2], b"name\0".into(), vec![1; WINDOW]].concat()
    }

    #[test]
    fn what_lies_across_two_blocks_is_whole() {
        let (file, _path) = holding(&sample());
        assert_eq!(file.array(WINDOW - 2), Some(*b"name"));
        assert_eq!(file.c_string(WINDOW - 2).as_deref(), Some(&b"name"[..]));
        assert_eq!(file.find(0..file.size(), b"name").collect::<Vec<_>>(), [WINDOW - 2]);
        assert_eq!((file.array::<4>(file.size() - 3), file.array::<1>(usize::MAX)), (None, None));
    }

    #[test]
    fn a_file_that_is_cut_while_in_use_gives_nothing_more() {
        let (file, path) = holding(&sample());
        assert_eq!((file.array(0), file.has_changed()), (Some([1]), false));
        std::fs::write(&path, "").unwrap();
        assert_eq!((file.array::<4>(WINDOW), file.c_string(WINDOW)), (None, None));
        assert!(!file.contains(0..file.size(), "name") && file.has_changed());
    }
}
