//! The graphics cards that Windows itself lists.

use std::{mem, ptr};

use windows_sys::Win32::Graphics::Gdi::{DISPLAY_DEVICEW, EnumDisplayDevicesW};
use windows_sys::Win32::System::Registry::{HKEY_LOCAL_MACHINE, RRF_RT_REG_QWORD, RegGetValueW};
use windows_sys::w;

use crate::model::facts::{Gpu, Vendor};

pub fn cards() -> Vec<Gpu> {
    let mut outputs: Vec<_> = (0..64).map_while(output).collect();
    // A card is listed once for each of its outputs.
    outputs.dedup_by_key(|output| text(&output.DeviceKey).rsplit_once('\\').map(|(card, _)| card.to_owned()));
    let card = |output: &DISPLAY_DEVICEW| {
        let vendors = [("VEN_10DE", Vendor::Nvidia), ("VEN_1002", Vendor::Amd)];
        let (_, vendor) = vendors.into_iter().find(|(id, _)| text(&output.DeviceID).contains(id))?;
        let name = text(&output.DeviceString);
        let integrated = vendor == Vendor::Amd && name.ends_with("Graphics");
        Some(Gpu { vendor, name, integrated, memory: memory(&text(&output.DeviceKey)), ..Gpu::default() })
    };
    outputs.iter().filter_map(card).collect()
}

fn output(index: u32) -> Option<DISPLAY_DEVICEW> {
    let mut output = DISPLAY_DEVICEW { cb: mem::size_of::<DISPLAY_DEVICEW>() as u32, ..Default::default() };
    // SAFETY: the struct states its own size, and no name means all adapters.
    (unsafe { EnumDisplayDevicesW(ptr::null(), index, &mut output, 0) } != 0).then_some(output)
}

fn memory(key: &str) -> Option<u64> {
    let key: Vec<u16> = key.to_lowercase().strip_prefix(r"\registry\machine\")?.encode_utf16().chain([0]).collect();
    let (mut bytes, mut size) = (0_u64, 8);
    let (name, value) = (w!("HardwareInformation.qwMemorySize"), (&raw mut bytes).cast());
    // SAFETY: both names end in a NUL, and `size` is that of `bytes`.
    let status = unsafe {
        RegGetValueW(HKEY_LOCAL_MACHINE, key.as_ptr(), name, RRF_RT_REG_QWORD, ptr::null_mut(), value, &mut size)
    };
    (status == 0).then_some(bytes)
}

fn text(wide: &[u16]) -> String {
    String::from_utf16_lossy(wide.split(|unit| *unit == 0).next().unwrap_or_default())
}
