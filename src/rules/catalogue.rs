//! The built-in rules and tables, with a team's own added.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::parse::Texts;
use super::rule::{Example, Rule, RuleError};
use super::{cells, files, links, parse, spelling, validate};
use crate::system::table::{Table, Tables};
use crate::system::{Caller, config_text};

const RULES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rules.bin"));
const EXAMPLES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/examples.bin"));

type List<'a> = Vec<Rule<'a>>;

self_cell::self_cell! {
    /// The rules, with the texts of those that were added.
    struct Rules {
        owner: Texts,
        #[covariant]
        dependent: List,
    }
}

pub struct Catalogue {
    rules: Rules,
    /// How many of `rules` are built in.
    built_in: usize,
    added_examples: Vec<Example>,
    tables: Tables,
    /// The rule files and tables that were added.
    files: Vec<PathBuf>,
}

impl Catalogue {
    pub fn built_in() -> Result<Self> {
        let rules: Vec<Rule> = postcard::from_bytes(RULES)?;
        Ok(Self { built_in: rules.len(), rules: Rules::new(Texts::new(), |_| rules), ..Self::without_rules() })
    }

    /// Keeps the built-in tables, which the readers need.
    pub fn without_rules() -> Self {
        let tables = Tables::built_in();
        Self {
            rules: Rules::new(Texts::new(), |_| Vec::new()),
            built_in: 0,
            added_examples: Vec::new(),
            tables,
            files: Vec::new(),
        }
    }

    /// Adds rule files, or folders of them. `functions` are the names that their expressions may call.
    pub fn add(&mut self, paths: &[PathBuf], functions: &[String], caller: &Caller) -> Result<()> {
        for path in paths {
            let folder = &caller.path(path);
            if !folder.is_dir() {
                self.add_file(path, caller)?;
                continue;
            }
            let unlisted = || format!("cannot list {}", path.display());
            let as_given = |files: Vec<PathBuf>| Vec::from_iter(files.iter().map(|file| caller.as_given(path, file)));
            let files = files::rule_files(folder).map(as_given).with_context(unlisted)?;
            let tables = files::tables(folder).map(as_given).with_context(unlisted)?;
            ensure!(
                !files.is_empty() || !tables.is_empty(),
                "{} holds no .toml rule file; check the path given to --rules",
                path.display()
            );
            files.iter().try_for_each(|file| self.add_file(file, caller))?;
            self.add_tables(tables, caller)?;
        }
        self.validate(self.built_in, functions)
    }

    fn add_file(&mut self, path: &Path, caller: &Caller) -> Result<()> {
        let text = config_text::read(path, "rule file", caller)?;
        self.files.push(path.to_owned());
        self.rules.with_dependent_mut(|texts, rules| {
            let parsed = parse::parse(&path.display().to_string(), &text, texts)?;
            rules.extend(parsed.rules);
            self.added_examples.extend(parsed.examples);
            Ok(())
        })
    }

    fn add_tables(&mut self, paths: Vec<PathBuf>, caller: &Caller) -> Result<()> {
        for path in paths {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let table = Table::new(config_text::read(&path, "table", caller)?);
            cells::check(&name, &table)
                .with_context(|| format!("{} cannot replace the built-in table", path.display()))?;
            self.tables.insert(name, table);
            self.files.push(path);
        }
        Ok(())
    }

    /// Added rules are validated on load; the built-in ones only here, to keep start-up quick.
    pub fn validate_all(&self, functions: &[String]) -> Result<()> {
        self.validate(0, functions)
    }

    fn validate(&self, from: usize, functions: &[String]) -> Result<()> {
        let errors: Vec<_> =
            validate::validate(self.rules(), from, functions, &self.tables).iter().map(ToString::to_string).collect();
        ensure!(errors.is_empty(), "{}", errors.join("\n"));
        Ok(())
    }

    /// The added rules' sources that are meant as addresses and are none. Such a rule works, without that link.
    pub fn broken_links(&self) -> impl Iterator<Item = RuleError> {
        self.rules()[self.built_in..].iter().flat_map(links::broken)
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub fn rules(&self) -> &[Rule<'_>] {
        self.rules.borrow_dependent()
    }

    pub fn is_built_in(&self, rule: &Rule) -> bool {
        self.rules()[..self.built_in].iter().any(|other| other.id == rule.id)
    }

    /// The known ids among those that a stored configuration names, and a notice for each name that is unknown.
    /// Such a file outlives releases and is shared between them, so it must still load.
    pub fn stored_ids(&self, names: &[String]) -> (Vec<String>, Vec<String>) {
        let (mut ids, mut notices) = (Vec::new(), Vec::new());
        for name in names {
            match self.rules().iter().find(|rule| rule.answers_to(name)) {
                Some(_) => ids.push(name.clone()),
                None => {
                    let nearest = self.rules().iter().min_by_key(|rule| strsim::damerau_levenshtein(name, &rule.id));
                    let hint = nearest.map(|rule| format!("; the nearest is `{}`", rule.id)).unwrap_or_default();
                    notices.push(format!("`ignore` names `{name}`, which is no rule{hint}"));
                }
            }
        }
        (ids, notices)
    }

    /// Finds a rule by its id or by a former one.
    pub fn rule(&self, id: &str) -> Result<&Rule<'_>> {
        if let Some(rule) = self.rules().iter().find(|rule| rule.answers_to(id)) {
            return Ok(rule);
        }
        let hint = spelling::suggestion(id, self.rules().iter().map(|rule| rule.id.as_str()));
        bail!(
            "there is no rule `{id}`{}",
            if hint.is_empty() { "; `mldoctor rules list` shows them all" } else { &hint }
        )
    }

    pub fn examples(&self) -> Result<Vec<Example>> {
        let mut examples: Vec<Example> = if self.built_in > 0 { postcard::from_bytes(EXAMPLES)? } else { Vec::new() };
        examples.extend_from_slice(&self.added_examples);
        Ok(examples)
    }

    pub fn table(&self, name: &str) -> Result<&Table> {
        self.tables.get(name).with_context(|| format!("there is no table `{name}`"))
    }

    pub fn tables(&self) -> Tables {
        self.tables.clone()
    }

    /// Strings in ASCII lower case. A line that holds none of them can fire no `line` trigger.
    pub fn line_literals(&self) -> Vec<&str> {
        let triggers = self.rules().iter().flat_map(|rule| &rule.triggers);
        let mut literals: Vec<_> = triggers
            .filter(|trigger| trigger.on.contains(&"line"))
            .flat_map(|trigger| &trigger.patterns)
            .filter(|pattern| pattern.field == "message" && !pattern.negated)
            .flat_map(|pattern| pattern.literals.iter().copied())
            .collect();
        let mut seen = rustc_hash::FxHashSet::with_capacity_and_hasher(literals.len(), Default::default());
        literals.retain(|literal| seen.insert(*literal));
        literals
    }
}
