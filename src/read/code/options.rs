//! Values that come from the command line's defaults and from configuration files.

use std::rc::Rc;

use super::heap::Shape;
use super::machine::Machine;
use super::value::{Args, Function, Site, Value};
use crate::python::yaml::{self, Yaml};

const PARSERS: &[&str] = &["argparse.ArgumentParser", "configargparse.ArgumentParser"];
const MOST_DEPTH: usize = 8;

/// The name and default of an option that `add_argument` or `click.option` declares.
fn declared<'a>(args: &Args<'a>) -> Option<(String, Value<'a>)> {
    let flags: Vec<_> = args.positional.iter().filter_map(Value::as_str).collect();
    let flag = flags.iter().find(|flag| flag.starts_with("--")).or(flags.first()).copied();
    let name = args.keyword("dest").and_then(Value::as_str).or(flag)?;
    let value = match (args.keyword("action").and_then(Value::as_str), args.keyword("default")) {
        (_, Some(Value::Bool(default))) => Value::Switch(*default),
        (_, Some(Value::Str(Some(text)))) if args.keyword("type").and_then(Value::as_name) == Some("int") => {
            text.parse().map_or(Value::Unknown, Value::Int)
        }
        // `None` usually stands for an option that the user must give, or that is worked out later.
        (_, Some(Value::None)) => Value::Unknown,
        (_, Some(default)) => default.clone(),
        (Some("store_true"), _) => Value::Switch(false),
        (Some("store_false"), _) => Value::Switch(true),
        _ => Value::Unknown,
    };
    Some((name.trim_start_matches('-').replace('-', "_"), value))
}

pub fn with_click_default<'a>(command: &Value<'a>, option: &Args<'a>) -> Value<'a> {
    let Value::Function(function) = command else { return Value::Unknown };
    let mut function = Function::clone(function);
    function.defaults.extend(declared(option).map(|(name, value)| (name.into(), value)));
    Value::Function(Rc::new(function))
}

impl<'a> Machine<'a> {
    pub fn call_options(&mut self, path: &str, args: &Args<'a>, site: Site<'a>) -> Option<Value<'a>> {
        Some(match path {
            _ if PARSERS.contains(&path) => self.heap.foreign(PARSERS[0], Args::default(), site),
            "typer.Option" | "typer.Argument" => args.value(0, "default"),
            "fire.Fire" | "typer.run" | "absl.app.run" | "tensorflow.app.run" | "tyro.cli" => {
                self.call(&args.first(), Args::default(), site)
            }
            "absl.flags.DEFINE_integer" | "absl.flags.DEFINE_string" | "absl.flags.DEFINE_enum" => {
                self.heap.set(self.process, &format!("--{}", args.first().as_str()?), args.value(1, "default"));
                Value::Unknown
            }
            "json.load"
            | "json.loads"
            | "yaml.load"
            | "yaml.safe_load"
            | "yaml.full_load"
            | "omegaconf.OmegaConf.load" => self.configuration(&args.first()).unwrap_or_default(),
            "easydict.EasyDict" | "munch.Munch" | "addict.Dict" => self.call_builtin("dict", args, site)?,
            _ => return None,
        })
    }

    pub fn options_method(
        &mut self,
        parser: &Value<'a>,
        name: &str,
        args: &Args<'a>,
        site: Site<'a>,
    ) -> Option<Value<'a>> {
        let id = parser.id().filter(|_| self.heap.path(parser) == Some(PARSERS[0]))?;
        Some(match name {
            "error" | "exit" => Value::Never,
            "add_argument" | "set_defaults" => {
                let declared =
                    declared(args).filter(|_| name == "add_argument").map(|(key, value)| (key.into(), value));
                let defaults = if name == "set_defaults" { args.named.clone() } else { Vec::from_iter(declared) };
                for (key, value) in defaults {
                    // Subcommands share one table here, and each may have a default of its own.
                    let has_subcommands = self.heap.get(id, "subcommands").is_some();
                    let before = self.heap.get(id, &key).filter(|_| has_subcommands).cloned();
                    self.heap.set(id, &key, before.map_or(value.clone(), |before| before.join(value)));
                }
                Value::Unknown
            }
            "parse_args" | "parse_known_args" => {
                let mut options = Args { rest: Some(Value::Unknown), ..self.heap.contents(id) };
                // Arguments that are spelled out in the call replace the defaults.
                let words = self.heap.items(&args.value(0, "args")).unwrap_or_default().to_vec();
                for (index, word) in words.iter().enumerate() {
                    if let Some(flag) = word.as_str().and_then(|word| word.strip_prefix("--")) {
                        let next = words.get(index + 1).and_then(Value::as_str).unwrap_or_default();
                        let (key, text) = flag.split_once('=').unwrap_or((flag, next));
                        let value = text.parse().map_or(Value::Unknown, Value::Int);
                        options.named.push((key.replace('-', "_").into(), value));
                    }
                }
                let options = self.heap.foreign("argparse.Namespace", options, site);
                if name == "parse_args" { options } else { self.heap.list(vec![options, Value::Unknown], false) }
            }
            _ => {
                if name == "add_subparsers" {
                    self.heap.set(id, "subcommands", Value::Unknown);
                }
                parser.clone()
            }
        })
    }

    /// The content of a small JSON or YAML file beside the script.
    fn configuration(&mut self, source: &Value<'a>) -> Option<Value<'a>> {
        let name = self.text_of(source).or_else(|| self.text_of(&self.argument(source, 0, "file")))?;
        let mut folders = std::iter::once(self.entry.folder()).chain(self.search_path.iter().map(|it| it.as_path()));
        let path = folders.find_map(|folder| Some(folder.join(&name)).filter(|path| self.project.is_file(path)))?;
        let document = yaml::parse(&crate::system::text::read(&path, 64 << 10).ok()?).ok()?;
        Some(self.yaml_value(&document, 0))
    }

    fn yaml_value(&mut self, yaml: &Yaml, depth: usize) -> Value<'a> {
        match yaml {
            Yaml::Integer(int) => Value::Int(*int),
            Yaml::Boolean(truth) => Value::Switch(*truth),
            Yaml::String(text) if !text.contains("${") => Value::text(text),
            Yaml::Hash(entries) if depth < MOST_DEPTH => {
                let named = entries.iter().filter_map(|(key, value)| Some((key.as_str()?, value)));
                let named = named.map(|(key, value)| (key.into(), self.yaml_value(value, depth + 1))).collect();
                self.heap.filled(Shape::Dict, Args { named, rest: Some(Value::Unknown), ..Args::default() })
            }
            _ => Value::Unknown,
        }
    }
}
