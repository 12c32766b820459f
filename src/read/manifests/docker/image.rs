//! What the name of a well-known image tells.

use crate::python::frameworks;
use crate::python::version;
use crate::read::manifests::{Base, Environment, Origin, Pin, Place};

/// The minor version of each Ubuntu's own Python 3.
const UBUNTU_PYTHONS: [(&str, u64); 5] = [("16.04", 5), ("18.04", 6), ("20.04", 8), ("22.04", 10), ("24.04", 12)];
/// Where nothing tells the Python, it is taken to be no older than this.
pub const OLDEST_USUAL_PYTHON: u64 = 8;

pub fn read(image: &str, place: Place) -> Environment {
    let (repository, tag) = image.split('@').next().and_then(|it| it.rsplit_once(':')).unwrap_or((image, ""));
    let part = |prefix: &str| tag.split('-').find_map(|part| part.strip_prefix(prefix));
    let leading = version::release(tag).map(|version| version.to_string());
    let pin = |text: String, origin| Some(Pin { request: text.parse().ok()?, place: place.clone(), origin });
    let base = |cuda: Option<&str>, cudnn| {
        let cuda = cuda.filter(|it| it.contains('.')).map(version::minor);
        Some(Base { name: image.to_owned(), place: place.clone(), cuda, cudnn, has_nvcc: part("devel").is_some() })
    };
    let ubuntu = UBUNTU_PYTHONS.iter().find(|(release, _)| image.contains("ubuntu") && tag.contains(release));
    let oldest_python = Some(ubuntu.map_or(OLDEST_USUAL_PYTHON, |(_, minor)| *minor));
    let mut environment = Environment { is_image: true, oldest_python, ..Environment::default() };
    match repository.trim_start_matches("docker.io/").trim_start_matches("nvcr.io/").trim_start_matches("library/") {
        _ if tag.contains('$') => {}
        "nvidia/cuda" if leading.is_some() => {
            let cudnn = match part("cudnn") {
                // Tags stopped giving the number with cuDNN 9.
                Some("") => Some(9),
                Some(major) => major.parse().ok(),
                None => Some(0),
            };
            environment.base = base(leading.as_deref(), cudnn);
        }
        "pytorch/pytorch" => {
            environment.base = base(part("cuda"), None);
            let torch_index = part("cuda").map(|cuda| frameworks::tag("cuda", Some(cuda)));
            let origin = Origin { torch_index, is_prebuilt: true, ..Origin::default() };
            environment.pins.extend(leading.and_then(|version| pin(format!("torch=={version}"), origin)));
        }
        "python" => {
            environment.base = base(None, None);
            environment.python =
                leading.filter(|it| it.contains('.')).and_then(|it| pin(format!("python=={it}.*"), Origin::default()));
        }
        "ubuntu" | "debian" => environment.base = base(None, None),
        _ => {}
    }
    environment
}
