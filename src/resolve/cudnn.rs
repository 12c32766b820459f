//! Which cuDNN a framework loads, and which GPUs that runs on.

use std::path::Path;

use crate::model::Facts;
use crate::model::facts::{Gpu, Installation, Package, Source};
use crate::python::version::{is_older, major};
use crate::system::table::Tables;

/// The first cuDNN that no longer runs on this GPU.
pub fn first_without<'a>(gpu: &Gpu, tables: &'a Tables) -> Option<&'a str> {
    let capability = gpu.compute_capability.as_ref()?;
    tables.rows("cudnn").find(|row| is_older(capability, row.text("oldest_gpu"))).map(|row| row.text("cudnn"))
}

/// The first cuDNN that no longer runs on all of them.
pub fn limit<'a>(gpus: &[Gpu], tables: &'a Tables) -> Option<&'a str> {
    gpus.iter()
        .filter_map(|gpu| first_without(gpu, tables))
        .reduce(|one, other| if is_older(other, one) { other } else { one })
}

/// The copy that this framework would load, if that is known.
pub fn loaded<'a>(framework: &str, package: &Package, facts: &'a Facts) -> Option<&'a Installation> {
    let mut copies = facts.cuda.cudnns.value()?.iter();
    if let Some(library) = package.gpu_libraries.iter().find(|library| library.name.contains("cudnn")) {
        let folder = Path::new(library.path.as_ref()?).parent()?;
        let is_same = |other: &Path| other == folder || other.canonicalize().is_ok_and(|other| other == folder);
        return copies.find(|copy| copy.libraries.as_deref().map(Path::new).is_some_and(is_same));
    }
    // JAX does not record which cuDNN it was built with.
    let fits =
        |copy: &Installation| package.cudnn.as_ref().map_or(framework == "jax", |it| major(it) == major(&copy.version));
    copies.find(|copy| fits(copy) && (copy.source != Source::System || copy.on_loader_path))
}
