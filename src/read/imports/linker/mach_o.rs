//! What a macOS library asks of dyld.

use object::macho::{self, MachHeader64};
use object::read::macho::{FatArch, LoadCommandVariant, MachHeader, MachOFatFile32};
use object::{Architecture, LittleEndian as LE, ReadRef};

use super::{Trouble, lossy};

#[derive(Debug, Default)]
pub struct MachO {
    pub install_name: Option<String>,
    /// Weak ones are left out, as loading does not need them.
    pub needed: Vec<String>,
    pub rpaths: Vec<String>,
    pub minimum_os: Option<(u16, u8)>,
}

/// The part of a file that is for one processor.
pub struct Slice {
    pub machine: &'static str,
    start: u64,
    size: u64,
}

pub fn slices<'a>(data: impl ReadRef<'a>) -> Result<Vec<Slice>, Trouble> {
    let size = data.len().unwrap_or(0);
    if let Ok(fat) = MachOFatFile32::parse(data) {
        let places = fat.arches().iter().map(|it| (name(it.architecture()), it.file_range()));
        let slices: Vec<_> = places.map(|(machine, (start, size))| Slice { machine, start, size }).collect();
        Trouble::unless_within(size, slices.iter().map(|it| it.start + it.size).max().unwrap_or(0))?;
        return Ok(slices);
    }
    let architecture = match header(data, 0)?.cputype(LE) {
        macho::CPU_TYPE_ARM64 => Architecture::Aarch64,
        macho::CPU_TYPE_X86_64 => Architecture::X86_64,
        _ => Architecture::Unknown,
    };
    Ok(vec![Slice { machine: name(architecture), start: 0, size }])
}

fn name(architecture: Architecture) -> &'static str {
    match architecture {
        Architecture::Aarch64 => "arm64",
        Architecture::X86_64 => "x86_64",
        _ => "another processor",
    }
}

fn header<'a>(data: impl ReadRef<'a>, start: u64) -> Result<&'a MachHeader64<LE>, Trouble> {
    MachHeader64::parse(data, start).map_err(|_| Trouble::unreadable("it has no Mach-O header"))
}

impl Slice {
    pub fn parse<'a>(&self, data: impl ReadRef<'a>) -> Result<MachO, Trouble> {
        let (image, end) = self.read(header(data, self.start)?, data).map_err(Trouble::unreadable)?;
        Trouble::unless_within(self.size, end).map(|()| image)
    }

    fn read<'a>(&self, header: &MachHeader64<LE>, data: impl ReadRef<'a>) -> object::Result<(MachO, u64)> {
        let (mut image, mut end) = (MachO::default(), 0);
        let mut commands = header.load_commands(LE, data, self.start)?;
        while let Some(command) = commands.next()? {
            let text = |text| command.string(LE, text).map(lossy);
            let release = |version: macho::Version| Some((version.major(), version.minor()));
            match command.variant()? {
                LoadCommandVariant::Segment64(segment, _) => {
                    end = end.max(segment.fileoff.get(LE).saturating_add(segment.filesize.get(LE)));
                }
                LoadCommandVariant::Dylib(library) if command.cmd() != macho::LC_LOAD_WEAK_DYLIB => {
                    image.needed.push(text(library.dylib.name)?);
                }
                LoadCommandVariant::IdDylib(library) => image.install_name = Some(text(library.dylib.name)?),
                LoadCommandVariant::Rpath(rpath) => image.rpaths.push(text(rpath.path)?),
                LoadCommandVariant::BuildVersion(build, _) => image.minimum_os = release(build.minos.get(LE)),
                LoadCommandVariant::VersionMin(minimum) => image.minimum_os = release(minimum.version.get(LE)),
                _ => {}
            }
        }
        Ok((image, end))
    }
}
