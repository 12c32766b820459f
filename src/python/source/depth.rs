//! Keeps trees shallow enough for recursive code, `drop` included, on any thread's stack.

use std::cell::RefCell;
use std::mem;

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::transformer::{self, Transformer};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, InterpolatedStringElement, Pattern, Stmt, Suite};
use ruff_python_parser::{Mode, lexer};

/// CPython itself stops at 200 brackets and 100 levels of indentation.
pub const LIMIT: usize = 500;

/// Asked before parsing, as the parser walks and drops parts of the tree as it goes.
pub fn has_too_many_brackets(text: &str) -> bool {
    let count = |chunk: &[u8], [a, b, c]: [u8; 3]| {
        chunk.iter().map(|&it| u8::from((it == a) | (it == b) | (it == c))).sum::<u8>()
    };
    let steps = text.as_bytes().chunks(128).map(|chunk| (count(chunk, *b"([{"), count(chunk, *b")]}")));
    // Brackets in strings and comments count in the quick pass, so the lexer has the last word.
    exceeds(steps) && {
        let mut lexer = lexer::lex(text, Mode::Ipython);
        let tokens = std::iter::from_fn(|| Some(lexer.next_token()).filter(|kind| *kind != TokenKind::EndOfFile));
        exceeds(tokens.map(|kind| {
            let opens = matches!(kind, TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace);
            (opens.into(), matches!(kind, TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace).into())
        }))
    }
}

/// Within a step, brackets are taken to come in the worst order.
fn exceeds(mut opens_and_closes: impl Iterator<Item = (u8, u8)>) -> bool {
    let mut depth = 0usize;
    opens_and_closes.any(|(opens, closes)| {
        let deepest = depth + usize::from(opens);
        depth = deepest.saturating_sub(closes.into()).max(opens.into());
        deepest > LIMIT
    })
}

pub fn is_too_deep(body: &[Stmt]) -> bool {
    let mut gauge = Gauge::default();
    gauge.visit_body(body);
    gauge.too_deep
}

#[derive(Default)]
struct Gauge {
    depth: usize,
    too_deep: bool,
}

impl Gauge {
    fn descend(&mut self, walk: impl FnOnce(&mut Self)) {
        self.too_deep |= self.depth >= LIMIT;
        if !self.too_deep {
            self.depth += 1;
            walk(self);
            self.depth -= 1;
        }
    }
}

impl<'a> Visitor<'a> for Gauge {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.descend(|gauge| visitor::walk_stmt(gauge, statement));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.descend(|gauge| visitor::walk_expr(gauge, expression));
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        self.descend(|gauge| visitor::walk_pattern(gauge, pattern));
    }

    fn visit_interpolated_string_element(&mut self, element: &'a InterpolatedStringElement) {
        self.descend(|gauge| visitor::walk_interpolated_string_element(gauge, element));
    }
}

/// Frees a tree node by node, where `drop` would recurse as deep as it is.
pub fn dismantle(mut body: Suite) {
    let loose = Loose::default();
    loose.visit_body(&mut body);
    while let Some(part) = loose.next() {
        match part {
            Part::Statement(mut it) => transformer::walk_stmt(&loose, &mut it),
            Part::Expression(mut it) => transformer::walk_expr(&loose, &mut it),
            Part::Pattern(mut it) => transformer::walk_pattern(&loose, &mut it),
            Part::Element(mut it) => transformer::walk_interpolated_string_element(&loose, &mut it),
        }
    }
}

enum Part {
    Statement(Stmt),
    Expression(Expr),
    Pattern(Pattern),
    Element(InterpolatedStringElement),
}

/// Takes each node that it visits out of its parent, and leaves an empty one there.
#[derive(Default)]
struct Loose(RefCell<Vec<Part>>);

impl Loose {
    fn next(&self) -> Option<Part> {
        self.0.borrow_mut().pop()
    }
}

impl Transformer for Loose {
    fn visit_stmt(&self, statement: &mut Stmt) {
        let empty = ast::StmtPass { node_index: Default::default(), range: Default::default() };
        self.0.borrow_mut().push(Part::Statement(mem::replace(statement, empty.into())));
    }

    fn visit_expr(&self, expression: &mut Expr) {
        self.0.borrow_mut().push(Part::Expression(mem::replace(expression, ast::ExprNoneLiteral::default().into())));
    }

    fn visit_pattern(&self, pattern: &mut Pattern) {
        let empty = ast::PatternMatchStar { node_index: Default::default(), range: Default::default(), name: None };
        self.0.borrow_mut().push(Part::Pattern(mem::replace(pattern, empty.into())));
    }

    fn visit_interpolated_string_element(&self, element: &mut InterpolatedStringElement) {
        let (node_index, range, value) = Default::default();
        let empty =
            InterpolatedStringElement::Literal(ast::InterpolatedStringLiteralElement { node_index, range, value });
        self.0.borrow_mut().push(Part::Element(mem::replace(element, empty)));
    }
}

#[cfg(test)]
mod tests {
    use crate::python::source::Source;

    #[test]
    fn a_tree_far_deeper_than_the_stack_is_refused_and_freed() {
        let chains =
            [("x = 1", "+1", ""), ("x = f'{a", ".b", "}'"), ("def f(x: a", "[0]", "): 0"), ("with a", "()", ": 0")];
        for (start, link, end) in chains {
            let source = Source::script(format!("{start}{}{end}\n", link.repeat(50_000)));
            assert!(source.errors[0].message.contains("levels deep"), "{start}: {}", source.errors[0].message);
        }
    }
}
