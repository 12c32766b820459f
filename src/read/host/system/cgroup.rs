//! The memory limit and the kills of this process's cgroup, of either version.

use std::path::{Path, PathBuf};

use crate::system::small_text::{self, field};

/// The memory controller's folders, from our own up to the highest that is mounted. Off Linux there are none.
pub struct Cgroup(Vec<PathBuf>);

impl Cgroup {
    pub fn of_this_process() -> Self {
        let read = |path| small_text::read(path).unwrap_or_default();
        Self(folders(&read("/proc/self/cgroup"), &read("/proc/self/mountinfo")).unwrap_or_default())
    }

    /// A scheduler often sets the limit on a parent.
    pub fn memory_limit(&self) -> Option<u64> {
        let files = self.0.iter().flat_map(|folder| ["memory.max", "memory.limit_in_bytes"].map(|it| folder.join(it)));
        files.filter_map(|file| small_text::read(file)?.trim().parse().ok()).min()
    }

    /// How many processes the kernel has killed for memory so far. The root cgroup has only the machine's count.
    pub fn oom_kills(&self) -> Option<u64> {
        let files = self.0.iter().flat_map(|folder| ["memory.events", "memory.oom_control"].map(|it| folder.join(it)));
        let mut texts = files.chain([PathBuf::from("/proc/vmstat")]).filter_map(small_text::read);
        texts.find_map(|text| field(&text, "oom_kill", ' ')?.parse().ok())
    }
}

fn folders(memberships: &str, mounts: &str) -> Option<Vec<PathBuf>> {
    let has_memory = |list: &str| list.split(',').any(|name| name == "memory");
    let groups = || memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    let version_1 = groups().find(|(controllers, _)| has_memory(controllers));
    let (_, group) = version_1.or_else(|| groups().find(|(controllers, _)| controllers.is_empty()))?;
    mounts.lines().find_map(|line| {
        let (place, kind) = line.split_once(" - ")?;
        let is_ours = match version_1 {
            Some(_) => kind.starts_with("cgroup ") && kind.rsplit(' ').next().is_some_and(has_memory),
            None => kind.starts_with("cgroup2 "),
        };
        let mut words = place.split(' ').skip(3).filter(|_| is_ours);
        let (root, mount_point) = (words.next()?, Path::new(words.next()?));
        // A container is often shown its own group as the root.
        let below = Path::new(group).strip_prefix(root).unwrap_or(Path::new(""));
        Some(below.ancestors().map(|folder| mount_point.join(folder)).collect())
    })
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn takes_the_tightest_limit_above_the_process() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("job/step")).unwrap();
        fs::write(root.path().join("job/memory.max"), "4096\n").unwrap();
        fs::write(root.path().join("job/step/memory.max"), "max\n").unwrap();
        fs::write(root.path().join("job/step/memory.events"), "oom 3\noom_kill 2\n").unwrap();
        let mounts = format!("30 24 0:26 / {} rw shared:4 - cgroup2 cgroup2 rw", root.path().display());
        let cgroup = Cgroup(folders("0::/job/step\n", &mounts).unwrap());
        assert_eq!((cgroup.memory_limit(), cgroup.oom_kills()), (Some(4096), Some(2)));
    }

    #[test]
    fn finds_version_1_inside_a_container() {
        let mounts =
            "1 0 0:1 / /cg/unified rw - cgroup2 cgroup2 rw\n2 0 0:2 /docker/ab /cg/memory ro - cgroup cgroup rw,memory";
        assert_eq!(folders("4:memory:/docker/ab\n0::/\n", mounts).unwrap(), [Path::new("/cg/memory")]);
    }
}
