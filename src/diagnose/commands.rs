//! The functions with which rules ask for actions.

use std::sync::Arc;

use minijinja::value::{Kwargs, Rest, ValueOrKwargs, from_args};
use minijinja::{Environment, Error, Value};

use super::ledger::Ledger;
use super::missing::{GAP, mistake};
use crate::model::facts::Gpu;
use crate::model::{Action, Facts, Install};
use crate::python::frameworks;
use crate::python::requirement::Request;
use crate::python::version;
use crate::resolve::command;
use crate::resolve::install::{Installation, index_to_keep, installed};
use crate::resolve::machine::Machine;
use crate::resolve::{cuda, release};
use crate::rules::Tables;

type Ask = fn(&[Value], &Facts, &Tables) -> Result<Vec<Action>, Error>;

pub fn register(environment: &mut Environment<'static>, ledger: &Arc<Ledger>, tables: &Tables) {
    let mut add = |name: &'static str, ask: Ask| {
        let (ledger, tables) = (Arc::clone(ledger), tables.clone());
        environment.add_function(name, move |arguments: Rest<ValueOrKwargs>| {
            ask(&arguments.into_values(), &ledger.facts, &tables)
                .map(|actions| Value::from_safe_string(ledger.note(&actions)))
        });
    };
    add("install", install);
    add("uninstall", |names, _, _| Ok(vec![Action::Uninstall { packages: words(names)? }]));
    add("install_framework", install_framework);
    add("os_install", os_install);
    add("add_library_path", |folders, _, _| Ok(vec![Action::AddLibraryPath { folders: words(folders)? }]));
    add("unsetenv", |arguments, _, _| {
        Ok(vec![Action::UnsetVariable { name: from_args::<(&str,)>(arguments)?.0.to_owned() }])
    });
    add("setenv", |arguments, _, _| {
        let (name, value): (&str, Value) = from_args(arguments)?;
        Ok(vec![Action::SetVariable { name: name.to_owned(), value: value.to_string() }])
    });
    environment.add_function("verbatim", |commands: Rest<Value>| {
        words(&commands).map(|lines| Value::from_safe_string(lines.join("\n")))
    });
    let (facts, python) = (&ledger.facts, command::python(&ledger.facts));
    environment.add_function("run_python", move || Value::from_safe_string(python.clone()));
    let (facts, known) = (Arc::clone(facts), tables.clone());
    environment.add_function("companion", move |wanted: &str, beside: Option<&str>, version: Option<Value>| {
        companion(wanted, beside, version.map(|version| version.to_string()), &facts, &known)
    });
    let known = tables.clone();
    environment.add_function("first_cuda", move |capability: Value| {
        cuda::first_for(&capability.to_string(), &known).map(str::to_owned)
    });
}

fn install(arguments: &[Value], facts: &Facts, tables: &Tables) -> Result<Vec<Action>, Error> {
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
        only_binary: Vec::new(),
    };
    options.assert_all_used()?;
    install.index = install.index.take().or_else(|| index_to_keep(&install, facts, tables));
    Ok(vec![Action::Install(install)])
}

/// What `plan install` would print; or, where the facts do not settle that, the command that asks it.
fn install_framework(arguments: &[Value], facts: &Facts, tables: &Tables) -> Result<Vec<Action>, Error> {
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
    let mut machine = machine.keeping(installed(framework, facts).map(|(_, package)| package));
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
            plan.actions()
        }
        _ => {
            vec![run("mldoctor plan install", names.iter().map(String::as_str), facts)]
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
fn os_install(arguments: &[Value], facts: &Facts, _: &Tables) -> Result<Vec<Action>, Error> {
    let (packages,): (Kwargs,) = from_args(arguments)?;
    let (manager, start) = command::system_installer(facts);
    let conda = packages.get::<Option<String>>("conda")?.filter(|_| facts.python.environment.as_str() == Some("conda"));
    if let Some(names) = conda {
        let requirements = names.split(' ').map(str::to_owned).collect();
        return Ok(vec![Action::Install(Install { requirements, conda: true, ..Install::default() })]);
    }
    Ok(Vec::from_iter(packages.get::<Option<String>>(manager)?.map(|names| run(start, names.split(' '), facts))))
}

fn run<'a>(start: &str, arguments: impl Iterator<Item = &'a str>, facts: &Facts) -> Action {
    Action::Run { command: arguments.fold(start.to_owned(), |all, word| all + " " + &command::quote(word, facts)) }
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
