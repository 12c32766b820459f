//! The GPU of a Jetson. Before JetPack 6 there is no NVML to tell of it.

use crate::model::facts::Gpu;
use crate::system::small_text;

/// Each chip as the device tree names it, with its GPU's name and compute capability.
const CHIPS: [(&str, &str, &str); 4] = [
    ("nvidia,tegra210", "NVIDIA Tegra X1", "5.3"),
    ("nvidia,tegra186", "NVIDIA Tegra X2", "6.2"),
    ("nvidia,tegra194", "Xavier", "7.2"),
    ("nvidia,tegra234", "Orin", "8.7"),
];

pub fn gpu() -> Option<Gpu> {
    named_in(&small_text::read("/proc/device-tree/compatible")?)
}

fn named_in(compatible: &str) -> Option<Gpu> {
    let (_, name, capability) = CHIPS.into_iter().find(|(chip, ..)| compatible.split('\0').any(|it| it == *chip))?;
    Some(Gpu { name: name.into(), index: Some(0), compute_capability: Some(capability.into()), ..Gpu::default() })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_chip_follows_the_board_s_own_names() {
        let gpu = super::named_in("nvidia,p3449-0000+p3448-0000\0nvidia,jetson-nano\0nvidia,tegra210\0");
        assert_eq!(gpu.unwrap().compute_capability.as_deref(), Some("5.3"));
        assert_eq!(super::named_in("raspberrypi,5-model-b\0brcm,bcm2712\0"), None);
    }
}
