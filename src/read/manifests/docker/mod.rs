//! Dockerfiles: each stage's base image, and what its commands install or compile.

mod call;
mod image;
mod shell;
mod stage;
mod syntax;

use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::{Environment, Knowledge, Source};
use crate::model::Reading;
use stage::{Run, Stage};

pub fn read(source: &Source, knowledge: Knowledge, reading: &mut Reading) -> Result<Vec<Environment>> {
    let (mut global, mut stages) = (HashMap::new(), Vec::<Stage>::new());
    for instruction in syntax::instructions(&source.text) {
        let locate = |words: &str| source.locate(words, instruction.line);
        let variables = stages.last().filter(|_| instruction.keyword != "FROM").map_or(&global, |it| &it.variables);
        let commands = shell::commands(&syntax::expand(&instruction.body, variables));
        let words = commands.first().map_or(&[][..], |command| &command.words);
        // Such a file may name any index.
        if let Some(stage) =
            stages.last_mut().filter(|_| ["pip.conf", "uv.toml"].iter().any(|it| instruction.body.contains(it)))
        {
            stage.variables.insert("PIP_CONFIG_FILE".to_owned(), String::new());
        }
        match (instruction.keyword.as_str(), stages.last_mut()) {
            ("FROM", _) => {
                let place = source.place(instruction.line, &format!("FROM {}", words.join(" ")));
                stages.push(Stage::from(words, place, &stages, reading));
            }
            ("ARG", None) => global.extend(defaults(words)),
            ("ARG", Some(stage)) => {
                stage.variables.extend(words.iter().filter_map(|name| Some((name.clone(), global.get(name)?.clone()))));
                stage.variables.extend(defaults(words));
            }
            ("ENV", Some(stage)) => {
                if instruction.body.starts_with("PATH")
                    && ["env", "conda"].iter().any(|it| instruction.body.to_lowercase().contains(it))
                {
                    stage.leave_environment();
                }
                match words {
                    [name, value, ..] if !name.contains('=') => _ = stage.variables.insert(name.clone(), value.clone()),
                    _ => stage.variables.extend(assignments(words)),
                }
            }
            ("SHELL", Some(stage)) if instruction.body.contains("conda") => stage.leave_environment(),
            ("COPY", Some(stage)) if instruction.body.contains("--from") && instruction.body.contains("cuda") => {
                stage.lose_track()
            }
            ("RUN", Some(stage)) => {
                let variables = stage.variables.clone();
                stage.run(&commands, &mut Run { locate: &locate, source, knowledge, reading, variables }, 0);
            }
            _ => {}
        }
    }
    ensure!(!stages.is_empty(), "{} has no FROM line, so it is no Dockerfile", source.name);
    Ok(stages.into_iter().flat_map(Stage::into_environments).collect())
}

fn assignments(words: &[String]) -> impl Iterator<Item = (String, String)> {
    words.iter().filter_map(|word| word.split_once('=')).map(|(name, value)| (name.to_owned(), value.to_owned()))
}

/// An empty default is one that the build is meant to be given.
fn defaults(words: &[String]) -> impl Iterator<Item = (String, String)> {
    assignments(words).filter(|(_, value)| !value.is_empty())
}
