//! A project's `.venv` that the user neither named nor activated. A clone can put anything there,
//! so none of it is run, and its `pyvenv.cfg` can only pick among the user's own interpreters.

use std::env::consts::{ARCH, EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::layout::Venv;
use super::query::{self, Reply, Silence};
use crate::read::host::minor_version;
use crate::system::Caller;
use crate::system::search::{self, file_name};

/// The parts of the standard library that have no source. Any that has no file either is built in.
const COMPILED_MODULES: &str = "array atexit audioop binascii builtins cmath errno faulthandler fcntl gc grp itertools \
    marshal math mmap msvcrt nt posix pwd pyexpat readline resource select sys syslog termios time unicodedata winreg \
    winsound zlib _ast _asyncio _bisect _blake2 _bz2 _codecs _collections _contextvars _csv _ctypes _datetime _decimal \
    _functools _hashlib _heapq _imp _interpreters _io _json _locale _lsprof _lzma _md5 _multibytecodec \
    _multiprocessing _opcode _operator _overlapped _pickle _posixshmem _posixsubprocess _queue _random _scproxy _sha1 \
    _sha2 _sha256 _sha3 _sha512 _signal _socket _sqlite3 _sre _ssl _stat _statistics _string _struct _symtable \
    _sysconfig _thread _tkinter _tokenize _tracemalloc _types _typing _uuid _warnings _weakref _winapi _wmi _zstd";

/// What `interpreter` would answer. None if its folder is no Python environment.
pub fn describe(interpreter: &Path, timeout: Duration, caller: &Caller) -> Option<Result<Reply, Silence>> {
    let venv = Venv::of(interpreter);
    let base = base_of(interpreter, venv.as_ref(), caller);
    match base {
        None if venv.is_some() => Some(Err(Silence::Fails("has no Python behind it".into()))),
        Some(base) if venv.is_some() && is_the_users(&base, caller) => {
            Some(query::ask_about(interpreter, &base, timeout, caller))
        }
        base => from_files(interpreter, &base?, venv.as_ref()).map(Ok),
    }
}

/// The real file that starting `interpreter` leads to.
fn base_of(interpreter: &Path, venv: Option<&Venv>, caller: &Caller) -> Option<PathBuf> {
    let real = interpreter.canonicalize().ok()?;
    let is_copy = interpreter.parent()?.canonicalize().is_ok_and(|folder| real.starts_with(folder));
    let Some(venv) = venv.filter(|_| is_copy) else { return Some(real) };
    let home = &caller.path(venv.get("home")?);
    let names = [format!("python{}", venv.made_with().unwrap_or_default()), "python3".into(), "python".into()];
    names.iter().find_map(|name| search::program_in(home, name))?.canonicalize().ok()
}

/// Whether it is a Python that the user's `PATH` offers, or that their pyenv or uv installed.
fn is_the_users(base: &Path, caller: &Caller) -> bool {
    let name = file_name(base);
    let version = name.trim_end_matches(EXE_SUFFIX).strip_prefix("python");
    let is_python = version.is_some_and(|it| it.chars().all(|c| c.is_ascii_digit() || ".tm".contains(c)));
    let is_on_path = || caller.programs(name).any(|program| program.canonicalize().is_ok_and(|real| real == base));
    let stores = [
        ("PYENV_ROOT", "versions"),
        ("HOME", ".pyenv/versions"),
        ("UV_PYTHON_INSTALL_DIR", ""),
        ("HOME", ".local/share/uv/python"),
        ("APPDATA", "uv/python"),
    ];
    let mut stores =
        stores.iter().filter_map(|(variable, place)| caller.path_in(variable)?.join(place).canonicalize().ok());
    is_python && (is_on_path() || stores.any(|store| base.starts_with(store)))
}

/// The same answer from the layout alone, for a conda environment or a base that the user may not know.
fn from_files(interpreter: &Path, base: &Path, venv: Option<&Venv>) -> Option<Reply> {
    let prefix = venv.map(|venv| venv.prefix.as_path()).or_else(|| Some(installation(interpreter)?.0))?;
    let installation = installation(base);
    let recorded = venv.and_then(|venv| venv.get("version").or(venv.get("version_info"))).map(str::to_owned);
    let version = recorded.or_else(|| version_in(prefix, &installation.as_ref()?.1))?;
    let version = version.split('.').take(3).collect::<Vec<_>>().join(".");
    let minor = minor_version(&version);
    let site = libraries(prefix).map(|library| library.join("site-packages")).find(|site| site.is_dir())?;

    let text = |path: &Path| path.display().to_string();
    let mut records = vec![
        ("executable", text(interpreter)),
        ("version", version),
        ("implementation", "cpython".into()),
        ("prefix", text(prefix)),
        ("site", text(&site)),
        ("read", "its files".into()),
    ];
    if let Some((base_prefix, stdlib)) = installation {
        let compiled = if cfg!(windows) { base_prefix.join("DLLs") } else { stdlib.join("lib-dynload") };
        let files = search::entries(&compiled, |_| true);
        let has_file = |name: &&str| files.iter().any(|file| file_name(file).split('.').next() == Some(name));
        records.extend(COMPILED_MODULES.split_whitespace().filter(|it| !has_file(it)).map(|it| ("builtin", it.into())));
        records.extend([("base_prefix", text(base_prefix)), ("stdlib", text(&stdlib))]);
        records.extend([("path", text(&stdlib)), ("path", text(&compiled))]);
        records.extend(suffixes(&minor.replace('.', ""), &files).into_iter().map(|suffix| ("suffix", suffix)));
        let sees_system = venv.is_some_and(|venv| venv.get("include-system-site-packages") == Some("true"));
        records.extend(sees_system.then(|| ("site", text(&stdlib.join("site-packages")))));
    }
    Some(Reply::of(records))
}

/// The folder that a real interpreter is installed in, and its standard library.
fn installation(interpreter: &Path) -> Option<(&Path, PathBuf)> {
    let mut prefixes = interpreter.ancestors().skip(1).take(2);
    prefixes.find_map(|prefix| Some((prefix, libraries(prefix).find(|library| library.join("os.py").is_file())?)))
}

/// conda adds a link such as `python3.1` beside `python3.11`.
fn libraries(prefix: &Path) -> impl Iterator<Item = PathBuf> {
    let versioned = search::entries(prefix.join("lib"), |name| name.starts_with("python3."));
    versioned.into_iter().filter(|library| !library.is_symlink()).chain([prefix.join("Lib")])
}

fn version_in(prefix: &Path, stdlib: &Path) -> Option<String> {
    let records = search::entries(prefix.join("conda-meta"), |name| name.starts_with("python-3."));
    let recorded = records.first().and_then(|record| file_name(record).split('-').nth(1));
    recorded.or(file_name(stdlib).strip_prefix("python")).map(str::to_owned)
}

/// `tag` is such as `311`, and `compiled` holds the standard library's own compiled modules.
fn suffixes(tag: &str, compiled: &[PathBuf]) -> Vec<String> {
    if cfg!(windows) {
        let arch = if ARCH == "aarch64" { "arm64" } else { "amd64" };
        return vec![format!(".cp{tag}-win_{arch}.pyd"), ".pyd".into()];
    }
    let own = compiled.iter().map(|file| file_name(file)).find_map(|name| Some(&name[name.find(".cpython-")?..]));
    let usual = if cfg!(target_os = "macos") { "darwin".into() } else { format!("{ARCH}-linux-gnu") };
    vec![own.map_or(format!(".cpython-{tag}-{usual}.so"), str::to_owned), ".abi3.so".into(), ".so".into()]
}
