//! A new environment beside the old, of the time when the project was written.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use jiff::ToSpan;

use super::account::Account;
use super::{Job, TIME_TO_APPLY, Way};
use crate::model::Action;
use crate::repair::environment::Environment;
use crate::repair::prescription;
use crate::repair::probe::{Failure, Outcome};
use crate::repair::rebuild::era::{self, Era};
use crate::repair::rebuild::pythons::{self, Python};
use crate::repair::rebuild::{Built, PINS, Rebuild};
use crate::repair::releases::Releases;
use crate::repair::search::Found;
use crate::repair::uv;
use crate::resolve::command::{quote, render};
use crate::system::search::file_name;
use crate::system::table::Tables;

/// A project that changed within so many months was written for today's releases.
const RECENT: i32 = 3;

impl Job<'_> {
    fn rebuild<'a>(&'a self, tables: &'a Tables) -> Rebuild<'a> {
        let Self { project, folder, holds, statements, probe, uv, .. } = self;
        Rebuild { project, folder, holds, statements, probe, uv, tables }
    }

    /// Whether it lacks most of what the project needs.
    pub(super) fn is_empty(&self, home: &Environment) -> bool {
        let (tables, inventory) = (self.context.catalogue.tables(), &home.inventory);
        let declared = self.holds.asked.keys().map(|name| inventory.packages.contains_key(name));
        let imported =
            self.rebuild(&tables).imported().into_keys().map(|module| inventory.providers(&module).next().is_some());
        let (present, lacking): (Vec<_>, Vec<_>) = declared.chain(imported).partition(|is_there| *is_there);
        !lacking.is_empty() && lacking.len() > 2 * present.len()
    }

    /// None if nothing dates the project, or a venv that is there will do as well.
    pub(super) fn anew(&self) -> Result<Option<Way>> {
        let (tables, pythons) = (self.context.catalogue.tables(), pythons::installed(&self.uv)?);
        let rebuild = self.rebuild(&tables);
        let mut eras = self.eras(&pythons, &tables)?;
        let is_recent = eras.first().is_none_or(|it| it.date > era::today().saturating_sub(RECENT.months()));
        let is_private =
            |home: &Environment| home.is_venv() || home.prefix.join("conda-meta").is_dir() || !self.is_empty(home);
        if (self.holds.asked.is_empty() && rebuild.imported().is_empty())
            || (is_recent && self.home.is_some_and(is_private))
        {
            return Ok(None);
        }
        eras.extend(eras.is_empty().then(|| Era::new(era::today(), "nothing that points further back")));
        Ok(Some(match rebuild.run(&eras, &pythons)? {
            Some(built) => Way::Anew(built.into()),
            None => Way::NeedsPython(eras[0].clone(), rebuild.wanted_python(&eras[0])),
        }))
    }

    fn eras(&self, pythons: &[Python], tables: &Tables) -> Result<Vec<Era>> {
        if let Some(date) = self.request.as_of {
            return Ok(vec![Era::new(date, "--as-of")]);
        }
        let _progress = self.context.caller.progress("finding out when the project was written");
        let Some(newest) = pythons.last() else { return Ok(Vec::new()) };
        let commits = era::commits(self.folder, &self.context.caller);
        era::infer(&commits, &self.holds, &self.project.uses, &Releases::new(&self.uv, &newest.path), tables)
    }

    pub(super) fn offer(&self, built: Built, first: Option<Rc<Failure>>) -> Result<Account> {
        let tables = &self.context.catalogue.tables();
        let folder = self.folder_for(&built.era);
        let mut account = Account::new(first, built.found.clone());
        account.made = Some(folder.clone());
        let (repair, python) = (&mut account.repair, uv::interpreter_in(&folder));
        repair.actions = self.commands(&built, &folder);
        repair.command = render(&repair.actions, self.facts);
        let (Era { date, basis }, shown) = (&built.era, self.shown(&folder));
        repair.notes = vec![format!(
            "{shown} is a new environment, with Python 3.{} and the packages of {date}. That date comes from {basis}.",
            built.python.minor
        )];
        repair.notes.extend(built.notes.iter().cloned().chain(prescription::notes(
            &built.found.changes,
            &self.holds,
            self.facts,
            tables,
        )));
        let earlier = self.first_folder_for(&built.era);
        if earlier != folder && earlier.join(PINS).is_file() {
            let earlier = quote(&self.shown(&earlier), self.facts);
            repair.notes.push(format!(
                "{earlier} is there from an earlier run. To work on that one, add `--python {earlier}`."
            ));
        }
        if repair.proven {
            repair.python = Some(python.display().to_string());
        }
        if self.request.apply && repair.proven {
            let clock = self.uv.clock.anew(TIME_TO_APPLY);
            let made = built.make(&folder, &self.probe, &self.uv.with_clock(&clock));
            let (python, pins) = (self.shown(&python), self.shown(&folder.join(PINS)));
            account.record(
                made,
                format!("Run your code with {python}. The old environment is unchanged, and the pins are in {pins}."),
            )?;
        }
        Ok(account)
    }

    fn commands(&self, built: &Built, folder: &Path) -> Vec<Action> {
        let word = |text: &str| quote(text, self.facts);
        let is_typed = self.context.caller.program("uv").is_some();
        let uv = if is_typed { "uv".to_owned() } else { word(&self.uv.program.display().to_string()) };
        let (shown, pins) = (word(&self.shown(folder)), built.pins());
        let flags = ["--no-deps".to_owned()].into_iter().chain(uv::torch_backend(&pins));
        let pins: Vec<_> = flags.chain(pins.iter().map(|pin| word(pin))).collect();
        let commands = [
            format!("{uv} venv --python {} {shown}", word(&built.python.path.display().to_string())),
            format!("{uv} pip install --python {shown} {}", pins.join(" ")),
            format!("{uv} pip freeze --python {shown} > {}", word(&self.shown(&folder.join(PINS)))),
        ];
        commands.into_iter().map(|command| Action::Run { command }).collect()
    }

    /// Such as `.venv-2020-06`.
    fn first_folder_for(&self, era: &Era) -> PathBuf {
        let beside = self.home.filter(|home| home.is_venv() && !self.folder.starts_with(&home.prefix));
        let old = beside.map_or(self.folder.join(".venv"), |home| home.prefix.clone());
        old.with_file_name(format!("{}-{}", file_name(&old), era.date.strftime("%Y-%m")))
    }

    /// One that is not there yet.
    fn folder_for(&self, era: &Era) -> PathBuf {
        let first = self.first_folder_for(era);
        let numbered = (2..).map(|number| first.with_file_name(format!("{}-{number}", file_name(&first))));
        [first.clone()].into_iter().chain(numbered).find(|it| it.symlink_metadata().is_err()).unwrap_or_default()
    }

    pub(super) fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.context.caller.folder).unwrap_or(path).display().to_string()
    }
}

pub fn name_python(first: Rc<Failure>, era: &Era, minor: i16) -> Account {
    let mut account = Account::new(Some(first.clone()), Found::unchanged(Outcome::Failed(first)));
    // uv has no builds of older ones.
    let get = if minor >= 8 {
        format!("uv python install 3.{minor}")
    } else {
        format!("conda create -y -n python3{minor} python=3.{minor}")
    };
    account.repair.notes.push(format!(
        "The project is of {}, going by {}, and no Python here has wheels of that time. \
             It needs Python 3.{minor}: run `{get}`, and then this again.",
        era.date, era.basis
    ));
    account
}
