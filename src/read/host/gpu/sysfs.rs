//! The graphics cards that Linux itself lists: all of AMD's facts, and NVIDIA's cards when NVML is silent.

use std::path::Path;

use crate::model::facts::{Gpu, Vendor};
use crate::system::search;
use crate::system::small_text::{self, field};

/// The graphics of Ryzen processors that ROCm does not compute on.
const INTEGRATED: [&str; 9] =
    ["gfx902", "gfx909", "gfx90c", "gfx1013", "gfx1033", "gfx1035", "gfx1036", "gfx1037", "gfx1103"];

pub fn cards() -> Vec<Gpu> {
    cards_under(Path::new("/sys"))
}

fn cards_under(sys: &Path) -> Vec<Gpu> {
    let card = |device: &Path| {
        let read = |name| small_text::read(device.join(name)).map(|text| text.trim().to_owned());
        let vendor = match read("vendor")?.as_str() {
            "0x10de" => Vendor::Nvidia,
            "0x1002" => Vendor::Amd,
            _ => return None,
        };
        // Display controllers and processing accelerators; not the card's audio or bridges.
        read("class").filter(|class| class.starts_with("0x03") || class.starts_with("0x12"))?;
        let bytes = |name| read(name)?.parse::<u64>().ok();
        let (memory, gfx) = (bytes("mem_info_vram_total"), gfx_target(sys, device));
        let listed = || amd_name(&read("device")?, &read("revision")?).filter(|_| vendor == Vendor::Amd);
        let maker = if vendor == Vendor::Amd { "AMD" } else { "NVIDIA" };
        Some(Gpu {
            vendor,
            name: (read("product_name").filter(|name| !name.is_empty()).or_else(listed))
                .unwrap_or(format!("{maker} GPU at {}", search::file_name(device))),
            memory,
            memory_free: memory.zip(bytes("mem_info_vram_used")).map(|(total, used)| total.saturating_sub(used)),
            integrated: gfx.as_deref().is_some_and(|gfx| INTEGRATED.contains(&gfx)),
            gfx,
            ..Gpu::default()
        })
    };
    search::entries(sys.join("bus/pci/devices"), |_| true).iter().filter_map(|device| card(device)).collect()
}

/// ROCm's kernel driver lists each GPU with the render node that belongs to it.
fn gfx_target(sys: &Path, device: &Path) -> Option<String> {
    search::entries(sys.join("class/kfd/kfd/topology/nodes"), |_| true).iter().find_map(|node| {
        let properties = small_text::read(node.join("properties"))?;
        let render_node = format!("drm/renderD{}", field(&properties, "drm_render_minor", ' ')?);
        let target: u32 = field(&properties, "gfx_target_version", ' ')?.parse().ok()?;
        let name = format!("gfx{}{:x}{:x}", target / 10_000, target / 100 % 100, target % 100);
        (target > 0 && device.join(render_node).exists()).then_some(name)
    })
}

fn amd_name(device: &str, revision: &str) -> Option<String> {
    let key = format!("{},\t{},\t", device.strip_prefix("0x")?, revision.strip_prefix("0x")?).to_uppercase();
    let names = small_text::read("/usr/share/libdrm/amdgpu.ids")?;
    names.lines().find_map(|line| line.strip_prefix(&key)).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn reads_an_amd_card_and_passes_over_its_audio_function() {
        let sys = tempfile::tempdir().unwrap();
        for (path, text) in [
            ("bus/pci/devices/a.0/vendor", "0x1002\n"),
            ("bus/pci/devices/a.0/class", "0x038000\n"),
            ("bus/pci/devices/a.0/product_name", "AMD Instinct MI210\n"),
            ("bus/pci/devices/a.0/mem_info_vram_total", "1000\n"),
            ("bus/pci/devices/a.0/mem_info_vram_used", "10\n"),
            ("bus/pci/devices/a.0/drm/renderD128/dev", ""),
            ("bus/pci/devices/a.1/vendor", "0x1002\n"),
            ("bus/pci/devices/a.1/class", "0x040300\n"),
            ("bus/pci/devices/b.0/vendor", "0x10de\n"),
            ("bus/pci/devices/b.0/class", "0x030200\n"),
            ("class/kfd/kfd/topology/nodes/0/properties", "gfx_target_version 0\ndrm_render_minor 0\n"),
            ("class/kfd/kfd/topology/nodes/1/properties", "gfx_target_version 90010\ndrm_render_minor 128\n"),
        ] {
            let path = sys.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let [amd, nvidia] = &cards_under(sys.path())[..] else { panic!("not two cards") };
        assert_eq!((amd.name.as_str(), amd.gfx.as_deref()), ("AMD Instinct MI210", Some("gfx90a")));
        assert_eq!((amd.memory_free, amd.is_cuda_device()), (Some(990), true));
        assert_eq!((nvidia.name.as_str(), nvidia.gfx.as_deref()), ("NVIDIA GPU at b.0", None));
    }
}
