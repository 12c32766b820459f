//! The smallest libraries of each format, written byte by byte so that no compiler is needed.

fn put(bytes: &mut Vec<u8>, at: usize, value: &[u8]) {
    bytes.resize(bytes.len().max(at + value.len()), 0);
    bytes[at..at + value.len()].copy_from_slice(value);
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn longs(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// An x86-64 ELF library that needs `libdep.so`, and `f` from it in version `V1`.
pub fn elf() -> Vec<u8> {
    let mut bytes = vec![0; 1024];
    put(&mut bytes, 0, b"\x7fELF\x02\x01");
    put(&mut bytes, 18, &[62]);
    put(&mut bytes, 32, &[64]);
    put(&mut bytes, 56, &[2]);
    put(&mut bytes, 64, &longs(&[1, 0, 0, 0, 1024, 1024, 0, 2, 256, 256, 0, 160, 160, 0]));
    let tags = [1, 1, 5, 512, 6, 576, 0x6fff_fef5, 640, 0x6fff_fff0, 704, 0x6fff_fffe, 720, 23, 768, 2, 24, 4, 800];
    put(&mut bytes, 256, &longs(&tags));
    put(&mut bytes, 512, b"\0libdep.so\0f\0V1\0");
    put(&mut bytes, 600, &words(&[11, 0x12]));
    put(&mut bytes, 640, &words(&[1, 2, 1, 6, u32::MAX, u32::MAX, 2, 1]));
    put(&mut bytes, 706, &[2]);
    put(&mut bytes, 720, &words(&[0x1_0001, 1, 16, 0, 0, 0x2_0000, 13, 0]));
    put(&mut bytes, 768, &words(&[0, 0, 7, 1]));
    bytes
}

/// An x86-64 DLL, linked by Visual C++ 14.44 and with the file version 14.`minor`.
pub fn dll(imports: &[(&str, &str)], export: &str, minor: u32) -> Vec<u8> {
    let mut bytes = vec![0; 2048];
    put(&mut bytes, 0, b"MZ");
    put(&mut bytes, 60, &[64]);
    put(&mut bytes, 64, b"PE\0\0\x64\x86\x01");
    put(&mut bytes, 84, &[240, 0, 0x22, 0x20, 0x0b, 0x02, 14, 44]);
    put(&mut bytes, 196, &words(&[16, 512, 128, 1024, 100]));
    put(&mut bytes, 328, b".rsrc");
    put(&mut bytes, 336, &words(&[1536, 512, 1536, 512]));
    put(&mut bytes, 528, &words(&[1, 1, 1, 552, 556, 560, 2000, 564, 0]));
    put(&mut bytes, 564, export.as_bytes());
    put(&mut bytes, 700, &words(&[0xfeef_04bd, 0, 14 << 16 | minor]));
    for (index, (library, function)) in imports.iter().enumerate() {
        let at = 1200 + 128 * index;
        put(&mut bytes, 1024 + 20 * index, &words(&[at as u32, 0, 0, at as u32 + 16, at as u32]));
        put(&mut bytes, at, &longs(&[at as u64 + 64]));
        put(&mut bytes, at + 16, library.as_bytes());
        put(&mut bytes, at + 66, function.as_bytes());
    }
    bytes
}

pub const ARM64: u32 = 0x0100_000c;
pub const X86_64: u32 = 0x0100_0007;
pub const LOAD: u32 = 0xc;
pub const LOAD_WEAK: u32 = 0x8000_0018;
pub const RPATH: u32 = 0x8000_001c;

/// A Mach-O library for macOS 14, with one load command for each path.
pub fn dylib(cpu: u32, paths: &[(u32, &str)]) -> Vec<u8> {
    let mut commands = words(&[0x32, 24, 1, 14 << 16, 0, 0]);
    commands.extend([words(&[0x19, 72, 0, 0, 0, 0]), longs(&[0, 1024, 0, 1024, 0, 0])].concat());
    for (command, path) in paths {
        let mut bytes = words(&[*command, 128, 24, 0, 0, 0]);
        bytes.extend(path.as_bytes());
        bytes.resize(128, 0);
        commands.extend(bytes);
    }
    let mut bytes =
        [words(&[0xfeed_facf, cpu, 0, 6, paths.len() as u32 + 2, commands.len() as u32, 0, 0]), commands].concat();
    bytes.resize(1024, 0);
    bytes
}
