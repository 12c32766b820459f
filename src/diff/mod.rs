//! Comparison of saved reports.

mod profile;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use crate::model::Observation;
use crate::model::diff::{Compared, Diff, Difference, Group};
use crate::model::kinds::host::{Differs, OddOnesOut};
pub use profile::Profile;
use profile::Value;

/// The facts that most often decide whether a run works, weightiest first, with what people call them.
const LEADING: &[(&str, &str)] = &[
    ("system.os", "OS"),
    ("system.arch", "architecture"),
    ("system.wsl", "WSL"),
    ("python.start_method", "start method"),
    ("findings", "problems"),
    ("cuda.driver", "driver"),
    ("cuda.driver_cuda", "driver's CUDA"),
    ("gpus.devices", "GPUs"),
    ("gpus.count", "visible GPUs"),
    ("cuda.forward_compatibility", "forward compatibility"),
    ("cuda.toolkit", "CUDA toolkit"),
    ("cuda.cudnn", "cuDNN"),
    ("gpus.rocm", "ROCm"),
    ("python.minor_version", "Python"),
    ("system.avx", "AVX"),
];
const LEADING_PACKAGES: &str = "torch torchvision torchaudio tensorflow tensorflow-cpu tensorflow-gpu tensorflow-macos
    tensorflow-metal tf-nightly keras tf-keras jax jaxlib onnxruntime onnxruntime-gpu numpy transformers tokenizers
    datasets accelerate peft diffusers huggingface-hub lightning pytorch-lightning deepspeed vllm triton flash-attn
    xformers bitsandbytes nvidia-nccl-cu12 nvidia-nccl-cu13 protobuf";
/// Every other listed variable changes how libraries behave.
const MINOR_VARIABLES: &str =
    "VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV LANG LC_ALL NVIDIA_VISIBLE_DEVICES MAX_JOBS CC CXX";
/// Machines differ in these as a matter of course, but the nodes of one cluster should not.
const LEADING_AMONG_MANY: &[(&str, &str)] = &[
    ("python.version", "Python"),
    ("system.os_version", "OS version"),
    ("system.kernel", "kernel"),
    ("system.glibc", "glibc"),
    ("system.cpus", "CPUs"),
    ("system.ram", "RAM"),
    ("system.shm", "/dev/shm"),
];
/// Among many reports, this few minor differences are worth a line each.
const FEW: usize = 5;

pub fn compare(profiles: &[(&Path, Profile)], unfold: bool) -> Diff {
    let reports = named(profiles);
    let is_many = reports.len() > 2;
    let missing = Value::Text("not installed".to_owned());
    let mut ranked = BTreeMap::new();
    for (fact, groups) in grouped(profiles, &missing) {
        if groups.len() < 2 || (is_many && fact == "python.minor_version") {
            continue;
        }
        let (rank, label) = aftermath(fact, is_many, &groups);
        let group = |(value, members): Alike| Group {
            value: value.to_string(),
            reports: members.into_iter().map(|at| reports[at].name.clone()).collect(),
        };
        let groups = groups.into_iter().map(group).collect();
        let difference = Difference { fact: fact.to_owned(), label, important: rank.is_some(), folded: false, groups };
        ranked.insert((rank.is_none(), rank, !fact.starts_with("packages."), fact), difference);
    }
    let mut differences: Vec<_> = ranked.into_values().collect();
    let minor = differences.iter().filter(|it| !it.important).count();
    for difference in &mut differences {
        difference.folded = !(difference.important || unfold || (is_many && minor <= FEW));
    }
    Diff { reports, differences }
}

/// What rules may comment on.
pub fn observe(diff: &Diff) -> Vec<Observation> {
    let important = || diff.differences.iter().filter(|difference| difference.important);
    let differs = |it: &Difference| Differs {
        fact: it.fact.clone(),
        values: it.groups.iter().map(|group| group.value.clone()).collect(),
        reports: it.groups.iter().filter_map(|group| group.reports.first().cloned()).collect(),
    };
    let with_majority = || important().filter(|it| it.groups[0].reports.len() * 2 > diff.reports.len());
    let odd: BTreeSet<_> = with_majority().flat_map(|it| &it.groups[1..]).flat_map(|group| &group.reports).collect();
    let odd_ones = OddOnesOut {
        reports: odd.into_iter().cloned().collect(),
        labels: with_majority().map(|it| it.label.clone()).collect(),
        total: diff.reports.len() as u64,
    };
    let odd_ones = (!odd_ones.reports.is_empty()).then(|| Observation::new(odd_ones));
    important().map(differs).map(Observation::new).chain(odd_ones).collect()
}

/// A value, and the reports that have it.
type Alike<'a> = (&'a Value, Vec<usize>);

/// Each fact's values, commonest first. `missing` is that of a package which a report does not list.
fn grouped<'a>(profiles: &'a [(&Path, Profile)], missing: &'a Value) -> HashMap<&'a str, Vec<Alike<'a>>> {
    let mut facts = HashMap::<&str, Vec<Alike>>::new();
    for (at, (_, profile)) in profiles.iter().enumerate() {
        for (fact, value) in &profile.values {
            let groups = facts.entry(fact).or_default();
            match groups.iter_mut().find(|(other, _)| other.is_like(value)) {
                Some((_, members)) => members.push(at),
                None => groups.push((value, vec![at])),
            }
        }
    }
    for (fact, groups) in &mut facts {
        if fact.starts_with("packages.") {
            let mut lacks: Vec<_> = profiles.iter().map(|(_, profile)| profile.lists_all_packages).collect();
            groups.iter().flat_map(|(_, members)| members).for_each(|at| lacks[*at] = false);
            let lacking: Vec<_> = (0..lacks.len()).filter(|at| lacks[*at]).collect();
            groups.extend((!lacking.is_empty()).then_some((missing, lacking)));
        }
        groups.sort_by_key(|(_, members)| (Reverse(members.len()), members[0]));
    }
    facts
}

/// A fact's place among the important ones, if it is one, and its label.
fn aftermath(fact: &str, is_many: bool, groups: &[Alike]) -> (Option<(u8, usize)>, String) {
    let place = |table: &[(&str, &'static str)]| {
        table.iter().enumerate().find_map(|(at, it)| (it.0 == fact).then_some((at, it.1)))
    };
    if let Some((at, label)) = place(LEADING) {
        return (Some((0, at)), label.to_owned());
    }
    if let Some((at, label)) = place(LEADING_AMONG_MANY) {
        let is_cramped = || groups.iter().any(|(value, _)| matches!(value, Value::Size(bytes) if *bytes <= 1 << 30));
        let label = if fact == "python.version" && !is_many { "Python release" } else { label };
        return ((is_many || is_cramped()).then_some((4, at)), label.to_owned());
    }
    match fact.split_once('.').unwrap_or_default() {
        ("packages", name) => {
            (LEADING_PACKAGES.split_whitespace().position(|it| it == name).map(|at| (1, at)), name.to_owned())
        }
        ("python", "protobuf") => (Some((2, 0)), "protobuf implementation".to_owned()),
        ("env", name) => (MINOR_VARIABLES.split(' ').all(|it| it != name).then_some((3, 0)), name.to_owned()),
        _ => (None, fact.to_owned()),
    }
}

fn named(profiles: &[(&Path, Profile)]) -> Vec<Compared> {
    let namings: [fn(&Path, &Profile) -> Option<String>; 3] = [
        |path, _| Some(path.file_stem()?.to_string_lossy().into_owned()),
        |_, profile| profile.host.clone(),
        |path, _| Some(path.display().to_string()),
    ];
    let all = |name: fn(&Path, &Profile) -> _| profiles.iter().map(|(path, profile)| name(path, profile)).collect();
    let mut candidates = namings.into_iter().filter_map::<Vec<String>, _>(all);
    let names = candidates.find(|names| names.iter().collect::<HashSet<_>>().len() == names.len());
    let compared = |(at, (path, profile)): (usize, &(&Path, Profile))| Compared {
        name: names.as_ref().map_or_else(|| format!("{} (#{})", path.display(), at + 1), |names| names[at].clone()),
        file: path.display().to_string(),
        host: profile.host.clone(),
    };
    profiles.iter().enumerate().map(compared).collect()
}
