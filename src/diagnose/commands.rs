//! The functions with which rules write commands for the user's own installer and shell.

use std::sync::Arc;

use minijinja::value::{Kwargs, Rest, ValueOrKwargs, from_args};
use minijinja::{Environment, Error, Value};

use super::missing::{GAP, mistake};
use crate::model::Facts;
use crate::model::facts::Gpu;
use crate::python::frameworks;
use crate::python::requirement::Request;
use crate::python::version;
use crate::resolve::command::{self, Install};
use crate::resolve::install::{Installation, index_to_keep};
use crate::resolve::machine::Machine;
use crate::resolve::{cuda, release};
use crate::rules::Tables;

pub fn register(environment: &mut Environment<'static>, facts: &Arc<Facts>, tables: &Tables) {
    let mut add = |name: &'static str, write: fn(&[Value], &Facts, &Tables) -> Result<String, Error>| {
        let (facts, tables) = (Arc::clone(facts), tables.clone());
        environment.add_function(name, move |arguments: Rest<ValueOrKwargs>| {
            write(&arguments.into_values(), &facts, &tables).map(Value::from_safe_string)
        });
    };
    add("install", install);
    add("uninstall", |names, facts, _| Ok(command::uninstall(&words(names)?, facts)));
    add("install_framework", install_framework);
    add("os_install", os_install);
    add("run_python", |_, facts, _| Ok(command::python(facts)));
    add("add_library_path", |folders, facts, _| Ok(command::add_library_folders(&words(folders)?, facts)));
    add("verbatim", |commands, _, _| Ok(words(commands)?.join("\n")));
    add("unsetenv", |arguments, facts, _| Ok(command::unset_variable(from_args::<(&str,)>(arguments)?.0, facts)));
    add("setenv", |arguments, facts, _| {
        let (name, value): (&str, Value) = from_args(arguments)?;
        Ok(command::set_variable(name, &value.to_string(), facts))
    });
    let (facts, known) = (Arc::clone(facts), tables.clone());
    environment.add_function("companion", move |wanted: &str, beside: Option<&str>, version: Option<Value>| {
        companion(wanted, beside, version.map(|version| version.to_string()), &facts, &known)
    });
    let known = tables.clone();
    environment.add_function("first_cuda", move |capability: Value| {
        cuda::first_for(&capability.to_string(), &known).map(str::to_owned)
    });
}

fn install(arguments: &[Value], facts: &Facts, tables: &Tables) -> Result<String, Error> {
    let (requirements, options): (&[Value], Kwargs) = from_args(arguments)?;
    let flag = |name| options.get::<Option<bool>>(name).map(Option::unwrap_or_default);
    let mut install = Install {
        requirements: words(requirements)?,
        index: options.get("index")?,
        upgrade: flag("upgrade")?,
        reinstall: flag("reinstall")?,
        no_deps: flag("no_deps")?,
        no_build_isolation: flag("no_build_isolation")?,
        no_cache: flag("no_cache")?,
        conda: flag("conda")?,
    };
    options.assert_all_used()?;
    install.index = install.index.take().or_else(|| index_to_keep(&install, facts, tables));
    Ok(install.command(facts))
}

/// What `plan install` would print; or, where the facts do not settle that, the command that asks it.
fn install_framework(arguments: &[Value], facts: &Facts, tables: &Tables) -> Result<String, Error> {
    let (names, options): (&[Value], Kwargs) = from_args(arguments)?;
    let names = words(names)?;
    let hint = |name| options.get::<Option<Value>>(name).map(|value| value.map(|value| value.to_string()));
    let mut machine = Machine::of(facts, tables);
    if let Some(capability) =
        hint("capability")?.filter(|_| machine.gpus.iter().all(|it| it.compute_capability.is_none()))
    {
        machine.gpus = vec![Gpu { compute_capability: Some(capability), ..Gpu::default() }];
    }
    machine.driver.cuda = machine.driver.cuda.take().or(hint("driver_cuda")?);
    options.assert_all_used()?;

    let requests: Vec<Request> = names.iter().filter_map(|name| name.parse().ok()).collect();
    let framework = requests.first().and_then(|request| frameworks::framework_of(&request.name));
    let framework = framework.ok_or_else(|| mistake(format!("{names:?} names no framework")))?;
    let knows_gpus =
        !machine.gpus.is_empty() && machine.gpus.iter().all(|it| it.compute_capability.is_some() || it.gfx.is_some());
    if machine.wants != Some("rocm") && (knows_gpus || machine.driver.cuda.is_some()) {
        machine.wants = Some("cuda");
    }
    let is_settled = machine.wants.is_some_and(|kind| kind != "cuda" || knows_gpus || machine.driver.cuda.is_some())
        && machine.python.is_some()
        && facts.system.os.value().is_some();
    Ok(match Installation::plan(framework, &requests, &machine, facts) {
        Ok(mut plan) if is_settled => {
            // A log does not show whether another build of this very release is installed.
            plan.install.reinstall |= framework == "torch"
                && !facts.lists_all_packages()
                && facts.package("torch").is_none_or(|it| it.build.is_none() && !it.version.contains('+'));
            plan.command(facts)
        }
        _ => {
            names.iter().fold("mldoctor plan install".to_owned(), |all, name| all + " " + &command::quote(name, facts))
        }
    })
}

/// `beside` defaults to the installed distribution that leads `wanted`, and `version` to the installed one.
fn companion(
    wanted: &str,
    beside: Option<&str>,
    version: Option<String>,
    facts: &Facts,
    tables: &Tables,
) -> Option<String> {
    let beside = beside.or_else(|| release::leaders(wanted, tables).find(|name| facts.package(name).is_some()))?;
    let version = version.or_else(|| Some(facts.package(beside)?.version.clone()))?;
    release::companion(wanted, beside, &version::release(&version)?, tables)
}

/// Empty if the rule names no packages for this system's manager.
fn os_install(arguments: &[Value], facts: &Facts, _: &Tables) -> Result<String, Error> {
    let (packages,): (Kwargs,) = from_args(arguments)?;
    let (manager, start) = command::system_installer(facts);
    let conda = packages.get::<Option<String>>("conda")?.filter(|_| facts.python.environment.as_str() == Some("conda"));
    if let Some(names) = conda {
        let requirements = names.split(' ').map(str::to_owned).collect();
        return Ok(Install { requirements, conda: true, ..Install::default() }.command(facts));
    }
    let quoted = |names: String| names.split(' ').map(|name| command::quote(name, facts)).collect::<Vec<_>>().join(" ");
    Ok(packages.get::<Option<String>>(manager)?.map(|names| format!("{start} {}", quoted(names))).unwrap_or_default())
}

/// Strings, and the items of lists.
fn words(values: &[Value]) -> Result<Vec<String>, Error> {
    let mut words = Vec::new();
    for value in values {
        match value.as_object() {
            Some(_) => words.extend(value.try_iter()?.map(|item| item.to_string())),
            None if value.is_none() || value.is_undefined() => words.push(GAP.to_owned()),
            None => words.push(value.to_string()),
        }
    }
    Ok(words)
}
