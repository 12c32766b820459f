//! Which GPUs CUDA shows a program, given `CUDA_VISIBLE_DEVICES` and MIG.

use crate::model::facts::Gpu;
use crate::model::words::SelectionProblem;

pub struct Selector<'a> {
    pub value: Option<&'a str>,
    /// Whether `CUDA_DEVICE_ORDER` makes CUDA count as NVML does.
    pub in_bus_order: bool,
    /// Before driver 570, a process gets only one MIG instance, and no whole GPU beside it.
    pub one_instance_only: bool,
    pub mig_unknown: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Selection {
    /// None if an entry can be neither found nor ruled out.
    pub count: Option<usize>,
    pub ambiguous: bool,
    /// The problem, and the entry that has it.
    pub fault: Option<(SelectionProblem, String)>,
}

enum Entry {
    Device(usize),
    Fault(SelectionProblem),
    Unknowable,
}

impl Selector<'_> {
    /// Marks the devices that a program would not get as hidden.
    pub fn apply(&self, devices: &mut [Gpu]) -> Selection {
        let mut selection = Selection::default();
        let mut chosen = Vec::new();
        let Some(value) = self.value else {
            chosen.extend((0..devices.len()).filter(|at| !devices[*at].hidden));
            return Selection { count: Some(self.keep(&chosen, devices)), ..selection };
        };
        let mut by_number = false;
        for (place, entry) in value.split(',').map(str::trim).enumerate() {
            let fault = match self.resolve(entry, devices) {
                Entry::Unknowable => return selection,
                Entry::Device(at) if chosen.contains(&at) => {
                    chosen.clear();
                    SelectionProblem::Repeated
                }
                Entry::Device(at) => {
                    by_number |= !entry.starts_with(['G', 'M']);
                    chosen.push(at);
                    continue;
                }
                // Ending the list with -1 or a comma is harmless.
                Entry::Fault(SelectionProblem::HidesAll) if place > 0 && value.split(',').count() == place + 1 => break,
                Entry::Fault(SelectionProblem::HidesAll) if place > 0 => SelectionProblem::Malformed,
                Entry::Fault(problem) => problem,
            };
            selection.fault = Some((fault, entry.to_owned()));
            break;
        }
        let unlike = |one: &Gpu| one.name != devices[0].name || one.compute_capability != devices[0].compute_capability;
        selection.ambiguous = by_number
            && !self.in_bus_order
            && (1..devices.len()).contains(&chosen.len())
            && devices.iter().any(unlike)
            && !devices.iter().any(|device| device.mig);
        selection.count = Some(if selection.ambiguous { chosen.len() } else { self.keep(&chosen, devices) });
        selection
    }

    fn resolve(&self, entry: &str, devices: &[Gpu]) -> Entry {
        if entry.is_empty() || entry == "NoDevFiles" || entry.strip_prefix('-').is_some_and(|it| number(it).is_some()) {
            return Entry::Fault(SelectionProblem::HidesAll);
        }
        if let Some(number) = number(entry) {
            let mut whole = (0..devices.len()).filter(|at| !devices[*at].mig);
            return whole.nth(number).map_or(Entry::Fault(SelectionProblem::NoSuchGpu), |at| usable(at, devices));
        }
        if !entry.starts_with("GPU-") && !entry.starts_with("MIG-") {
            return Entry::Fault(SelectionProblem::Malformed);
        }
        let having = |prefix: &str| {
            let starts = |uuid: &String| uuid.to_lowercase().starts_with(&prefix.to_lowercase());
            (0..devices.len()).filter(|at| devices[*at].uuid.as_ref().is_some_and(starts)).collect::<Vec<_>>()
        };
        // The older form, `MIG-GPU-<uuid>/<instance>/<instance>`, names an instance by its GPU.
        let parent = entry.strip_prefix("MIG-").and_then(|rest| rest.split_once('/')).map(|(parent, _)| having(parent));
        match (&having(entry)[..], parent.as_deref()) {
            ([at], _) => usable(*at, devices),
            ([], Some([at])) if devices[*at].hidden => usable(*at, devices),
            ([], _) if devices.iter().any(|device| device.uuid.is_none()) => Entry::Unknowable,
            ([], _) if entry.starts_with("MIG-") && self.mig_unknown => Entry::Unknowable,
            _ => Entry::Fault(SelectionProblem::NoSuchGpu),
        }
    }

    fn keep(&self, chosen: &[usize], devices: &mut [Gpu]) -> usize {
        let only = chosen.iter().find(|at| self.one_instance_only && devices[**at].mig);
        let kept = only.map_or(chosen, std::slice::from_ref);
        for (at, device) in devices.iter_mut().enumerate() {
            device.hidden |= !kept.contains(&at);
        }
        devices.iter().filter(|device| !device.hidden).count()
    }
}

/// A GPU in MIG mode stands for its first instance.
fn usable(at: usize, devices: &[Gpu]) -> Entry {
    Entry::Device(at + usize::from(devices[at].hidden && devices.get(at + 1).is_some_and(|next| next.mig)))
}

/// CUDA reads a number as `strtoul` does, so `0 1` is 0.
fn number(entry: &str) -> Option<usize> {
    let digits = entry.trim_start_matches('+').split(|c: char| !c.is_ascii_digit()).next()?;
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn gpu(name: &str, uuid: &str) -> Gpu {
        Gpu { name: name.to_owned(), uuid: Some(uuid.to_owned()), mig: uuid.starts_with("MIG"), ..Gpu::default() }
    }

    fn twins() -> Vec<Gpu> {
        vec![gpu("T4", "GPU-a1"), gpu("T4", "GPU-a2")]
    }

    fn split() -> Vec<Gpu> {
        let parent = Gpu { hidden: true, ..gpu("A100", "GPU-a") };
        vec![gpu("A100", "GPU-b"), parent, gpu("1g", "MIG-1"), gpu("2g", "MIG-2")]
    }

    fn selector(value: &str) -> Selector<'_> {
        Selector { value: Some(value), in_bus_order: false, one_instance_only: true, mig_unknown: false }
    }

    fn seen(selector: &Selector, mut devices: Vec<Gpu>) -> (String, Option<SelectionProblem>) {
        let selection = selector.apply(&mut devices);
        let visible: Vec<_> = devices.into_iter().filter(|it| !it.hidden).filter_map(|it| it.uuid).collect();
        assert_eq!(selection.count, Some(visible.len()));
        (visible.join(" "), selection.fault.map(|(problem, _)| problem))
    }

    #[test]
    fn stops_at_the_first_entry_that_cuda_refuses() {
        for (value, visible, problem) in [
            ("1", "GPU-a2", None),
            ("0, 1,", "GPU-a1 GPU-a2", None),
            ("GPU-A2", "GPU-a2", None),
            ("GPU-a", "", Some(SelectionProblem::NoSuchGpu)),
            ("0,2,1", "GPU-a1", Some(SelectionProblem::NoSuchGpu)),
            ("0,-1,1", "GPU-a1", Some(SelectionProblem::Malformed)),
            ("\"0\"", "", Some(SelectionProblem::Malformed)),
            ("0,0", "", Some(SelectionProblem::Repeated)),
            ("", "", Some(SelectionProblem::HidesAll)),
            ("-1", "", Some(SelectionProblem::HidesAll)),
            ("MIG-1", "", Some(SelectionProblem::NoSuchGpu)),
        ] {
            assert_eq!(seen(&selector(value), twins()), (visible.to_owned(), problem), "{value}");
        }
    }

    #[test]
    fn before_driver_570_a_mig_instance_shuts_out_all_else() {
        for (value, visible) in [("MIG-2,MIG-1", "MIG-2"), ("0", "GPU-b"), ("0,1", "MIG-1"), ("MIG-GPU-a/7/0", "MIG-1")]
        {
            assert_eq!(seen(&selector(value), split()), (visible.to_owned(), None), "{value}");
        }
        assert_eq!(
            seen(&Selector { value: None, one_instance_only: false, ..selector("") }, split()).0,
            "GPU-b MIG-1 MIG-2"
        );
        assert_eq!(Selector { mig_unknown: true, ..selector("MIG-9") }.apply(&mut twins()).count, None);
    }

    #[test]
    fn a_number_does_not_tell_which_of_unlike_gpus_is_meant() {
        let unlike = || vec![gpu("GTX 1080", "GPU-a"), gpu("RTX 4090", "GPU-b")];
        assert_eq!(selector("0").apply(&mut unlike()), Selection { count: Some(1), ambiguous: true, fault: None });
        assert_eq!(seen(&Selector { in_bus_order: true, ..selector("0") }, unlike()).0, "GPU-a");
        assert_eq!(seen(&selector("GPU-b"), unlike()).0, "GPU-b");
        assert!(!selector("1,0").apply(&mut unlike()).ambiguous);
    }

    proptest! {
        #[test]
        fn any_value_selects_among_the_devices(value in "(GPU-|MIG-|[-+,/ ab0-3é]|9{30}){0,8}") {
            for mut devices in [Vec::new(), twins(), split()] {
                prop_assert!(selector(&value).apply(&mut devices).count.unwrap() <= devices.len());
            }
        }
    }
}
