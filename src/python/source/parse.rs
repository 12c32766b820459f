//! Parses a script or a cell, and refuses what the chosen Python would refuse to compile.

use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::token::{Token, TokenKind, Tokens};
use ruff_python_ast::{ExceptHandler, PythonVersion, Stmt, Suite};
use ruff_python_parser::{Mode, ParseOptions};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::{Problem, Release, SyntaxError, depth, semantics};

/// `replaced` is where bytes that are not UTF-8 were. Python overlooks those in comments.
pub fn parse(
    text: &str,
    range: TextRange,
    mode: Mode,
    release: Option<Release>,
    replaced: &[usize],
) -> Result<Suite, SyntaxError> {
    let too_deep = || {
        let message = format!("it is nested more than {} levels deep", depth::LIMIT);
        SyntaxError { message, at: range.start(), problem: Problem::BeyondLimits }
    };
    if depth::has_too_many_brackets(&text[range]) {
        return Err(too_deep());
    }
    let version = release.map_or(PythonVersion::latest_preview(), PythonVersion::from);
    // Until 3.7 `async` could be a name, as in `cuda(async=True)`. The parser does not go back so far.
    let renamed = (version < PythonVersion::PY37).then(|| text.replace("async=", "asynk="));
    let options = ParseOptions::from(mode).with_target_version(version);
    let parsed = ruff_python_parser::parse_cells_unchecked(renamed.as_deref().unwrap_or(text), [range], &options);
    if depth::is_too_deep(parsed.suite()) {
        depth::dismantle(parsed.into_suite());
        return Err(too_deep());
    }

    let error = |message: String, at: TextSize, problem| {
        // An error at the very end belongs to the last line that holds something.
        SyntaxError { message, at: at.min(range.start() + TextSize::of(text[range].trim_end())), problem }
    };
    let undecoded = first_outside_comments(replaced, parsed.tokens());
    let undecoded = undecoded.map(|at| error(super::NOT_UTF_8.into(), at, Problem::Encoding));
    let tabs = first_inconsistent_tab(text, parsed.tokens());
    let tabs = tabs.map(|at| error("inconsistent use of tabs and spaces in indentation".into(), at, Problem::Tabs));
    let invalid = parsed.errors().iter().min_by_key(|it| it.location.start()).map(|it| {
        let at = it.location.start();
        match is_ipythons(text, at) && mode == Mode::Module {
            true => error("this line is for IPython, not for Python".into(), at, Problem::Magic),
            false => error(it.error.to_string(), at, Problem::Invalid),
        }
    });
    let unsupported = parsed.unsupported_syntax_errors().first().filter(|_| release.is_some()).map(|it| {
        let message = it.to_string();
        let added =
            message.rsplit_once("added in Python ").map(|(_, version)| version.trim_end_matches(')').to_owned());
        error(message, it.start(), added.map_or(Problem::Invalid, Problem::TooNew))
    });
    let future = semantics::lazy_annotations(parsed.suite()).filter(|_| version < PythonVersion::PY37);
    let future =
        future.map(|at| error("future feature annotations is not defined".into(), at, Problem::TooNew("3.7".into())));
    let is_self_documenting =
        |pair: &&[Token]| (pair[0].kind(), pair[1].kind()) == (TokenKind::Equal, TokenKind::Rbrace);
    let debug = (version < PythonVersion::PY38).then(|| parsed.tokens().windows(2).find(is_self_documenting)).flatten();
    let debug = debug.map(|pair| {
        error("Cannot use `=` in an f-string's field".into(), pair[0].start(), Problem::TooNew("3.8".into()))
    });
    let bare = first_early_bare_except(parsed.suite());
    let bare = bare.map(|at| error("default 'except:' must be last".into(), at, Problem::Invalid));
    let first =
        [undecoded, tabs, invalid, unsupported, future, debug, bare].into_iter().flatten().min_by_key(|error| error.at);
    let late = || semantics::first_error(parsed.suite(), text, version, mode == Mode::Ipython);
    match first.or_else(|| late().map(|it| error(it.to_string(), it.range.start(), Problem::Invalid))) {
        Some(error) => Err(error),
        None => Ok(parsed.into_suite()),
    }
}

fn first_early_bare_except(body: &[Stmt]) -> Option<TextSize> {
    struct Search(Option<TextSize>);
    impl StatementVisitor<'_> for Search {
        fn visit_stmt(&mut self, statement: &Stmt) {
            let handlers = statement.as_try_stmt().and_then(|it| it.handlers.split_last()).map_or(&[][..], |it| it.1);
            let bare = handlers.iter().find(|ExceptHandler::ExceptHandler(handler)| handler.type_.is_none());
            self.0 = self.0.or(bare.map(Ranged::start));
            walk_stmt(self, statement);
        }
    }
    let mut search = Search(None);
    search.visit_body(body);
    search.0
}

fn first_outside_comments(places: &[usize], tokens: &Tokens) -> Option<TextSize> {
    places.iter().filter_map(|at| TextSize::try_from(*at).ok()).find(|at| {
        let token = tokens.get(tokens.partition_point(|token| token.end() <= *at));
        token.is_none_or(|token| token.kind() != TokenKind::Comment)
    })
}

/// Indentation must mean the same whether a tab is worth one column or reaches the next multiple of eight.
fn first_inconsistent_tab(text: &str, tokens: &Tokens) -> Option<TextSize> {
    use TokenKind::{Comment, Dedent, Indent, Newline, NonLogicalNewline};
    memchr::memchr(b'\t', text.as_bytes())?;
    let mut levels = vec![(0, 0)];
    let lines = tokens.split(|token| token.kind() == Newline);
    let firsts = lines
        .filter_map(|line| line.iter().find(|it| !matches!(it.kind(), Comment | Dedent | Indent | NonLogicalNewline)));
    let mut starts = firsts.map(|token| text[..token.start().to_usize()].rfind(['\n', '\x0c']).map_or(0, |at| at + 1));
    let found = starts.find(|start| {
        let line = &text[*start..];
        let margin = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
        let wide = margin.bytes().fold(0, |column, byte| if byte == b'\t' { column / 8 * 8 + 8 } else { column + 1 });
        let open = levels.len();
        levels.retain(|level| level.0 <= wide);
        let (outer_wide, outer_narrow) = levels[levels.len() - 1];
        if wide == outer_wide {
            return margin.len() != outer_narrow;
        }
        // A dedent to no level at all is the parser's to report.
        let is_indent = levels.len() == open;
        levels.push((wide, margin.len()));
        is_indent && margin.len() <= outer_narrow
    })?;
    TextSize::try_from(found).ok()
}

/// Whether the line has a shell command or a magic at `at`.
fn is_ipythons(text: &str, at: TextSize) -> bool {
    let (before, after) = text.split_at_checked(at.to_usize()).unwrap_or_default();
    let before = before.rsplit('\n').next().unwrap_or_default().trim();
    after.starts_with(['!', '%']) && (before.is_empty() || before.ends_with('='))
}
