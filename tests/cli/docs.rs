//! Keeps the manual true: its commands are run, and its reference pages generated.

use std::fs;
use std::path::PathBuf;

use crate::support::{Outcome, Sandbox, repository};

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|it| it == "md")).chain([repository("README.md")]).collect()
}

/// Each fenced block of this language, with the text before it.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<(&'a str, &'a str)> {
    let parts: Vec<_> = page.split("\n```").collect();
    let body = |pair: &[&'a str]| Some((pair[0], pair.get(1)?.strip_prefix(language)?.strip_prefix('\n')?));
    parts.chunks(2).filter_map(body).collect()
}

/// Splits at blanks outside quotes.
fn words(command: &str) -> Vec<String> {
    let word = regex::Regex::new(r#"'([^']*)'|"([^"]*)"|(\S+)"#).unwrap();
    word.captures_iter(command).map(|found| found.extract::<1>().1[0].to_owned()).collect()
}

/// A `console` block is run where the page's "Save this as" files are, or else in the repository.
/// A line of just `...` stands for any lines.
#[test]
fn documented_commands_print_what_the_manual_shows() {
    let mut count = 0;
    for path in pages() {
        let (page, sandbox) = (fs::read_to_string(&path).unwrap(), Sandbox::new());
        for (before, text) in ["toml", "python", "text"].iter().flat_map(|language| blocks(&page, language)) {
            if let Some((_, name)) =
                before.trim_end().strip_suffix("`:").and_then(|it| it.rsplit_once("Save this as `"))
            {
                sandbox.write(name, text);
            }
        }
        for session in blocks(&page, "console").into_iter().flat_map(|(_, text)| text.split("$ mldoctor ").skip(1)) {
            let (line, shown) = session.split_once('\n').unwrap_or((session, ""));
            let mut command = sandbox.command(&words(line));
            if line.contains("fixtures/") {
                command.current_dir(repository(""));
            }
            let outcome = Outcome::of(&mut command, b"");
            let printed = (outcome.stdout + &outcome.stderr).replace('\\', "/");
            let shown = regex::escape(&format!("{}\n", shown.trim_end().replace('\\', "/")));
            let pattern = regex::Regex::new(&format!("^{}$", shown.replace("\\.\\.\\.\n", "(?s:.*)"))).unwrap();
            assert!(pattern.is_match(&printed), "{}: `mldoctor {line}` prints\n{printed}", path.display());
            count += 1;
        }
    }
    assert!(count >= 3, "only {count} commands were found");
}

#[test]
fn links_between_pages_lead_somewhere() {
    let link = regex::Regex::new(r"\]\(([^):#]+)[#)]").unwrap();
    for page in pages() {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            assert!(page.with_file_name(&found[1]).exists(), "{} links to {}", page.display(), &found[1]);
        }
    }
}

#[test]
fn every_help_has_an_example() {
    let mut pending = vec![Vec::<String>::new()];
    while let Some(command) = pending.pop() {
        let help = Outcome::of(Sandbox::new().command(&command).arg("--help"), b"").stdout;
        assert!(help.contains("\nExample"), "mldoctor {command:?} --help has no example");
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        pending.extend(
            names.filter(|name| !["", "help"].contains(name)).map(|name| [&command[..], &[name.into()]].concat()),
        );
    }
}

#[test]
fn completions_and_the_man_page_know_the_commands() {
    for what in [&["completions", "bash"][..], &["completions", "powershell"], &["man"]] {
        let text = Sandbox::new().run(&[&["generate"], what].concat()).stdout;
        assert!(text.contains("explain") && text.contains("require"), "{what:?}");
    }
}
