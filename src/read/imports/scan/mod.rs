//! Reduces Python source to what importing it is sure to do, and to the names that it may define.
//!
//! `import torchvision` reads some 1,500 files, which is why this is a scanner and not a parser.

#[cfg(test)]
mod against_parser;
mod condition;
mod lexer;
mod simple;
#[cfg(test)]
mod tests;

use rustc_hash::{FxHashMap, FxHashSet};

pub use condition::Setting;
pub use lexer::is_word;
use lexer::{Lexer, Token};

/// Python's own limit on indentation.
const DEEPEST: usize = 100;

/// One thing that running a module does. `at` is a byte offset in its source.
#[derive(Debug, PartialEq)]
pub enum Step {
    Import {
        module: String,
        at: usize,
    },
    /// `names` is empty for `*`.
    From {
        module: String,
        names: Vec<String>,
        at: usize,
    },
    /// Reads `package.attribute.attribute`.
    Use {
        path: String,
        at: usize,
    },
    Raise {
        exception: Option<String>,
    },
    /// Inside a `try`: something that may raise for reasons that are out of sight.
    Unseen,
    Try(Box<Try>),
}

#[derive(Debug, Default, PartialEq)]
pub struct Try {
    pub body: Vec<Step>,
    pub handlers: Vec<Handler>,
    pub otherwise: Vec<Step>,
}

#[derive(Debug, PartialEq)]
pub struct Handler {
    /// Empty for a bare `except`.
    pub exceptions: Vec<String>,
    pub body: Vec<Step>,
}

#[derive(Debug, Default)]
pub struct Scan {
    pub steps: Vec<Step>,
    /// The modules that any branch takes `*` from.
    pub stars: Vec<String>,
    /// `from module import name` in branches that are not followed, where lazy packages list their contents.
    pub unfollowed: Vec<(String, Vec<String>)>,
    /// `__all__`, if it is one plain list.
    pub exported: Option<Vec<String>>,
    /// Whether `unfollowed` also holds the imports of a stub.
    pub has_stub: bool,
    /// Whether some of the source made no sense, so that names may have been missed.
    pub incomplete: bool,
    /// The names bound in any branch, each between spaces. Few modules are ever asked.
    bound: String,
}

impl Scan {
    pub fn defines_nothing(&self) -> bool {
        self.bound.trim().is_empty() && self.stars.is_empty()
    }

    pub fn binds(&self, name: &str) -> bool {
        let bound = self.bound.as_bytes();
        let is_whole = |at: usize| at > 0 && bound[at - 1] == b' ' && bound.get(at + name.len()) == Some(&b' ');
        memchr::memmem::find_iter(bound, name).any(is_whole)
    }
}

/// The first part of a dotted name. It is asked for so often that `split` would show.
pub fn top_of(dotted: &str) -> &str {
    &dotted[..dotted.bytes().position(|byte| byte == b'.').unwrap_or(dotted.len())]
}

/// Where the source stands among packages.
pub struct Place<'a> {
    /// What `from . import` starts from.
    pub package: &'a str,
    /// Whether the source is that package's `__init__.py`.
    pub is_package: bool,
    /// False for a stub, which is never run.
    pub runs: bool,
}

pub fn scan(text: &str, place: &Place, setting: &Setting) -> Scan {
    let mut scanner = Scanner {
        lexer: Lexer::new(text),
        place,
        setting,
        scan: Scan { bound: " ".into(), ..Scan::default() },
        aliases: FxHashMap::default(),
        used: FxHashSet::default(),
        lazy_annotations: setting.version >= [3, 14, 0],
    };
    let context = Context { live: place.runs, in_class: false, in_try: false, in_handler: false, depth: 0 };
    let mut steps = Vec::new();
    scanner.block(0, context, &mut steps);
    let mut scan = Scan { steps, ..scanner.scan };
    scan.incomplete |= scanner.lexer.lost;
    scan.exported.take_if(|_| memchr::memmem::find_iter(text.as_bytes(), "__all__").nth(1).is_some());
    scan
}

struct Scanner<'a> {
    lexer: Lexer<'a>,
    place: &'a Place<'a>,
    setting: &'a Setting<'a>,
    scan: Scan,
    /// Local names that surely stand for something of another package.
    aliases: FxHashMap<&'a str, String>,
    used: FxHashSet<String>,
    lazy_annotations: bool,
}

#[derive(Clone, Copy)]
struct Context {
    /// Whether these statements run whenever the enclosing ones do.
    live: bool,
    in_class: bool,
    in_try: bool,
    in_handler: bool,
    depth: usize,
}

impl Context {
    fn only_if(self, live: bool) -> Self {
        Self { live: self.live && live, ..self }
    }
}

/// What an `elif`, `else` or `except` continues.
#[derive(Clone, Copy)]
enum Previous {
    /// Whether an earlier branch ran.
    If(Option<bool>),
    Try,
    Other,
}

impl<'a> Scanner<'a> {
    fn block(&mut self, indent: usize, context: Context, steps: &mut Vec<Step>) {
        let mut tokens = Vec::new();
        let mut previous = Previous::Other;
        while let Some(found) = self.lexer.indent().filter(|&found| found >= indent) {
            if found > indent {
                self.scan.incomplete |= !context.in_class;
                self.lexer.pass_block(indent);
                continue;
            }
            self.lexer.logical_line(&mut tokens);
            let line = &tokens[usize::from(tokens.first().is_some_and(|first| first.text == "async"))..];
            previous = match Clause::of(line, indent) {
                Some(clause) => self.compound(&clause, previous, context, steps),
                None => {
                    self.simple_statements(line, context, steps);
                    Previous::Other
                }
            };
        }
    }

    fn compound(
        &mut self,
        clause: &Clause<'a, '_>,
        previous: Previous,
        context: Context,
        steps: &mut Vec<Step>,
    ) -> Previous {
        self.bind_captures(clause.head, context);
        match (clause.keyword, previous) {
            ("if", _) => return self.branch(clause, Some(false), context, steps),
            ("elif" | "else", Previous::If(taken)) => return self.branch(clause, taken, context, steps),
            ("try", _) => {
                let mut attempt = Try::default();
                self.suite(clause, Context { in_try: true, ..context }, &mut attempt.body);
                if context.live {
                    steps.push(Step::Try(Box::new(attempt)));
                }
                return Previous::Try;
            }
            ("except" | "else", Previous::Try) => {
                self.continue_try(clause, context, steps);
                return Previous::Try;
            }
            ("def", _) => {
                self.note_signature(clause.head, context, steps);
                self.bind_first(clause.head, context);
                self.lexer.pass_block(clause.indent);
            }
            ("class", _) => {
                self.note_uses(clause.head, context, steps);
                if context.live {
                    self.suite(clause, Context { in_class: true, ..context }, steps);
                } else {
                    self.lexer.pass_block(clause.indent);
                }
                self.bind_first(clause.head, context);
            }
            (keyword, _) => {
                if keyword == "for" {
                    self.bind_targets(
                        clause.head.split(|token| token.is_outer("in")).next().unwrap_or_default(),
                        context,
                    );
                }
                if keyword == "case" {
                    self.bind_pattern(clause.head, context);
                }
                // Any other context manager may swallow exceptions.
                let runs = keyword == "with" && clause.head.iter().any(|token| token.text == "catch_warnings");
                unseen(context, steps);
                self.suite(clause, context.only_if(runs), steps);
            }
        }
        Previous::Other
    }

    fn branch(
        &mut self,
        clause: &Clause<'a, '_>,
        taken: Option<bool>,
        context: Context,
        steps: &mut Vec<Step>,
    ) -> Previous {
        let test = match clause.keyword {
            "else" => Some(true),
            _ if context.live && taken != Some(true) => self.setting.decide(clause.head),
            _ => None,
        };
        let reached = context.only_if(taken == Some(false));
        if test.is_none() {
            self.note_uses(clause.head, reached, steps);
            unseen(reached, steps);
        }
        self.suite(clause, reached.only_if(test == Some(true)), steps);
        Previous::If(if taken == Some(false) { test } else { taken })
    }

    fn continue_try(&mut self, clause: &Clause<'a, '_>, context: Context, steps: &mut [Step]) {
        let is_handler = clause.keyword == "except";
        let mut body = Vec::new();
        self.suite(clause, Context { in_handler: context.in_handler || is_handler, ..context }, &mut body);
        let Some(Step::Try(attempt)) = steps.last_mut().filter(|_| context.live) else { return };
        if is_handler {
            let caught = clause.head.iter().take_while(|token| token.text != "as");
            let exceptions =
                caught.filter(|token| token.class == lexer::Class::Word).map(|token| token.text.to_owned());
            attempt.handlers.push(Handler { exceptions: exceptions.collect(), body });
        } else {
            attempt.otherwise = body;
        }
    }

    fn suite(&mut self, clause: &Clause<'a, '_>, context: Context, steps: &mut Vec<Step>) {
        if !clause.inline.is_empty() {
            return self.simple_statements(clause.inline, context, steps);
        }
        if let Some(inner) = self.lexer.indent().filter(|&inner| inner > clause.indent && context.depth < DEEPEST) {
            self.block(inner, Context { depth: context.depth + 1, ..context }, steps);
        }
    }
}

fn unseen(context: Context, steps: &mut Vec<Step>) {
    if context.live && context.in_try && steps.last() != Some(&Step::Unseen) {
        steps.push(Step::Unseen);
    }
}

/// `keyword head: inline`
struct Clause<'a, 't> {
    keyword: &'a str,
    head: &'t [Token<'a>],
    inline: &'t [Token<'a>],
    indent: usize,
}

impl<'a, 't> Clause<'a, 't> {
    fn of(line: &'t [Token<'a>], indent: usize) -> Option<Self> {
        let (first, rest) = line.split_first()?;
        let ends_target = |token: &&Token| token.is_outer(":") || token.is_outer("=");
        match first.text {
            "if" | "elif" | "else" | "try" | "except" | "finally" | "def" | "class" | "for" | "while" | "with" => {}
            "match" | "case" if rest.last()?.text == ":" => {}
            // `case` is also a name, which may be assigned to or annotated.
            "case" if !matches!(rest[0].text, "." | ":") && rest.iter().find(ends_target)?.text == ":" => {}
            _ => return None,
        }
        let colon = rest.iter().position(|token| token.is_outer(":"))?;
        Some(Self { keyword: first.text, head: &rest[..colon], inline: &rest[colon + 1..], indent })
    }
}
