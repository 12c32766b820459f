//! Statements without a block: imports, assignments and expressions.

use super::lexer::{Class, Token};
use super::{Context, Scanner, Step, top_of, unseen};
use crate::python::finder::absolute_name;

/// In tokens. Resolving a name takes time that grows with the square of its parts.
const LONGEST_NAME: usize = 200;

impl<'a> Scanner<'a> {
    pub(super) fn simple_statements(&mut self, line: &[Token<'a>], context: Context, steps: &mut Vec<Step>) {
        if is_ipythons(line) {
            return unseen(context, steps);
        }
        for statement in line.split(|token| token.is_outer(";")) {
            let Some((first, rest)) = statement.split_first() else { continue };
            match first.text {
                "import" => self.import(rest, first.at, context, steps),
                "from" => self.import_from(rest, first.at, context, steps),
                "raise" if context.live => {
                    let class = rest.iter().take_while(|token| !["(", "from"].contains(&token.text)).last();
                    steps.push(Step::Raise { exception: class.map(|token| token.text.to_owned()) });
                }
                "type" if rest.first().is_some_and(|name| name.class == Class::Word) => self.bind_first(rest, context),
                "pass" => {}
                _ if context.live && is_exit(statement) => {
                    self.note_uses(statement, context, steps);
                    steps.push(Step::Raise { exception: Some("SystemExit".to_owned()) });
                }
                _ if first.class == Class::Text && rest.is_empty() => {}
                _ => self.assignment_or_expression(statement, context, steps),
            }
        }
    }

    fn import(&mut self, list: &[Token<'a>], at: usize, context: Context, steps: &mut Vec<Step>) {
        for (module, alias) in items(list) {
            let Some(top) = module.first().filter(|_| module.len() <= LONGEST_NAME) else { continue };
            let module = joined(module);
            self.bind_import(
                alias.unwrap_or(top.text),
                if alias.is_some() { &module } else { top.text },
                None,
                context,
            );
            if context.live {
                steps.push(Step::Import { module, at });
            }
        }
    }

    fn import_from(&mut self, rest: &[Token<'a>], at: usize, context: Context, steps: &mut Vec<Step>) {
        let Some(split) = rest.iter().position(|token| token.text == "import") else { return };
        if split > LONGEST_NAME {
            return;
        }
        let level = rest.iter().take_while(|token| token.text == ".").count();
        let module = absolute_name(self.place.package, level, &joined(&rest[level..split]));
        let list = match &rest[split + 1..] {
            [open, inner @ .., _] if open.text == "(" => inner,
            list => list,
        };
        let mut names = Vec::new();
        for (name, alias) in items(list) {
            let [name] = name else { continue };
            if name.text == "*" {
                self.aliases.clear();
                self.scan.incomplete |= module.is_none();
                self.scan.stars.extend(module.clone());
                continue;
            }
            match module.as_deref() {
                // Whoever asks this package for the name gets the submodule.
                Some(own)
                    if self.place.is_package && own == self.place.package && alias.is_none_or(|it| it == name.text) => {
                }
                module => {
                    self.bind_import(alias.unwrap_or(name.text), module.unwrap_or_default(), Some(name.text), context)
                }
            }
            names.push(name.text.to_owned());
        }
        match module {
            Some(module) if module == "__future__" => {
                self.lazy_annotations |= names.iter().any(|it| it == "annotations")
            }
            Some(module) if context.live => steps.push(Step::From { module, names, at }),
            Some(module) if self.place.is_package => self.scan.unfollowed.push((module, names)),
            _ => unseen(context, steps),
        }
    }

    fn assignment_or_expression(&mut self, statement: &[Token<'a>], context: Context, steps: &mut Vec<Step>) {
        let before_lambda = statement.split(|token| token.is_outer("lambda")).next().unwrap_or_default();
        let equals = before_lambda.iter().rposition(|token| token.is_outer("="));
        let colon = before_lambda[..equals.unwrap_or(before_lambda.len())].iter().position(|token| token.is_outer(":"));
        if let Some(colon) = colon.filter(|_| !self.lazy_annotations) {
            self.note_uses(&statement[colon..equals.unwrap_or(statement.len())], context, steps);
        }
        let value = match (equals, colon) {
            (Some(equals), _) if is_ipythons(&statement[equals + 1..]) => &[],
            (Some(equals), _) => &statement[equals + 1..],
            (None, Some(_)) => &[],
            (None, None) => statement,
        };
        self.note_uses(value, context, steps);
        if equals.is_none() || value.len() > 1 {
            unseen(context, steps);
        }
        let targets = &statement[..colon.or(equals).unwrap_or(0)];
        self.bind_targets(targets, context);
        self.bind_captures(value, context);
        if matches!(targets, [only] if only.text == "__all__") && !context.in_class {
            let items = value.iter().filter(|token| !["[", "]", "(", ")", ","].contains(&token.text));
            self.scan.exported = items.map(|token| token.string().map(str::to_owned)).collect();
        }
    }

    /// Default values are computed when a function is defined, and so are annotations unless they are lazy.
    pub(super) fn note_signature(&mut self, head: &[Token<'a>], context: Context, steps: &mut Vec<Step>) {
        if !self.lazy_annotations {
            return self.note_uses(head, context, steps);
        }
        for parameter in head.split(|token| token.depth == 0 || token.depth == 1 && token.text == ",") {
            if let Some(equals) = parameter.iter().position(|token| token.depth == 1 && token.text == "=") {
                self.note_uses(&parameter[equals..], context, steps);
            }
        }
    }

    pub(super) fn note_uses(&mut self, tokens: &[Token<'a>], context: Context, steps: &mut Vec<Step>) {
        let skips_parts = |token: &Token| matches!(token.text, "if" | "for" | "and" | "or" | "lambda");
        if !context.live || self.aliases.is_empty() || tokens.iter().any(skips_parts) {
            return;
        }
        for (index, pair) in tokens.windows(2).enumerate() {
            if pair[1].text != "." || index > 0 && tokens[index - 1].text == "." {
                continue;
            }
            let Some(mut path) = self.aliases.get(pair[0].text).cloned() else { continue };
            let links = tokens[index + 1..].chunks_exact(2);
            for link in links.take_while(|link| link[0].text == "." && link[1].class == Class::Word) {
                path.extend([".", link[1].text]);
            }
            if context.in_try || self.used.insert(path.clone()) {
                steps.push(Step::Use { path, at: pair[0].at });
            }
        }
    }

    fn bind_import(&mut self, name: &'a str, module: &str, member: Option<&str>, context: Context) {
        self.bind(name, context);
        let is_foreign = !module.is_empty() && top_of(module) != top_of(self.place.package);
        if context.live && is_foreign && !context.in_handler && !context.in_class {
            self.aliases.insert(name, member.map_or_else(|| module.to_owned(), |member| format!("{module}.{member}")));
        }
    }

    pub(super) fn bind_first(&mut self, tokens: &[Token<'a>], context: Context) {
        self.bind_targets(&tokens[..tokens.len().min(1)], context);
    }

    pub(super) fn bind_targets(&mut self, targets: &[Token<'a>], context: Context) {
        let mut index = 0;
        while let Some(token) = targets.get(index) {
            let is_attribute = index > 0 && targets[index - 1].text == ".";
            let is_container = targets.get(index + 1).is_some_and(|next| matches!(next.text, "." | "[" | "("));
            if token.class == Class::Word && !is_attribute && !is_container {
                self.bind(token.text, context);
            }
            // What a subscript or a call holds is only read.
            let follows_value = |last: &Token| last.class != Class::Sign || matches!(last.text, ")" | "]" | "}");
            if matches!(token.text, "[" | "(") && targets[..index].last().is_some_and(follows_value) {
                index += targets[index + 1..].iter().take_while(|inner| inner.depth > token.depth).count();
            }
            index += 1;
        }
    }

    /// The names that the pattern of a `case` captures.
    pub(super) fn bind_pattern(&mut self, head: &[Token<'a>], context: Context) {
        let pattern = head.split(|token| token.is_outer("if")).next().unwrap_or_default();
        for (index, token) in pattern.iter().enumerate() {
            let is_name = token.class == Class::Word
                && !token.text.starts_with(|first: char| first.is_ascii_digit())
                && !["_", "as", "None", "True", "False"].contains(&token.text);
            let is_attribute = index > 0 && pattern[index - 1].text == ".";
            let is_read = pattern.get(index + 1).is_some_and(|next| matches!(next.text, "." | "(" | "="));
            if is_name && !is_attribute && !is_read {
                self.bind(token.text, context);
            }
        }
    }

    /// `as target` and `name :=`
    pub(super) fn bind_captures(&mut self, tokens: &[Token<'a>], context: Context) {
        // The depth of the lambda at hand, whose names are its own.
        let mut lambda = None;
        for (index, pair) in tokens.windows(2).enumerate() {
            lambda.take_if(|depth| pair[0].depth < *depth || pair[0].depth == *depth && pair[0].text == ",");
            match (pair[0].text, pair[1].text) {
                ("lambda", _) => lambda = lambda.or(Some(pair[0].depth)),
                ("as", _) => {
                    let (rest, depth) = (&tokens[index + 1..], pair[0].depth);
                    let is_part =
                        |it: &&Token| it.depth > depth || it.depth == depth && !matches!(it.text, "," | "if" | "as");
                    self.bind_targets(&rest[..rest.iter().take_while(is_part).count()], context);
                }
                (name, ":=") if lambda.is_none() => self.bind(name, context),
                _ => {}
            }
        }
    }

    fn bind(&mut self, name: &str, context: Context) {
        if !self.aliases.is_empty() {
            self.aliases.remove(name);
        }
        if !context.in_class {
            self.scan.bound.extend([name, " "]);
        }
    }
}

/// A shell command, a magic or a call for help.
fn is_ipythons(tokens: &[Token]) -> bool {
    tokens.first().is_some_and(|first| ["!", "%", "?"].contains(&first.text))
        || tokens.last().is_some_and(|last| last.text == "?")
}

fn is_exit(statement: &[Token]) -> bool {
    match statement {
        [name, open, ..] if open.text == "(" => ["exit", "quit"].contains(&name.text),
        [module, _, name, open, ..] => (module.text, name.text, open.text) == ("sys", "exit", "("),
        _ => false,
    }
}

/// The parts of `a.b as c, d`.
fn items<'a, 't>(list: &'t [Token<'a>]) -> impl Iterator<Item = (&'t [Token<'a>], Option<&'a str>)> {
    list.split(|token| token.text == ",").map(|item| match item {
        [name @ .., keyword, alias] if keyword.text == "as" => (name, Some(alias.text)),
        name => (name, None),
    })
}

fn joined(tokens: &[Token]) -> String {
    tokens.iter().map(|token| token.text).collect()
}
