use proptest::prelude::*;

use super::*;
use crate::model::facts::Os;

fn scanned(text: &str) -> Scan {
    let guard = |function: &str| (function == "is_torch_available").then_some(true);
    let setting = Setting { version: [3, 11, 7], os: Os::Linux, is_main: false, guard: &guard };
    scan(text, &Place { package: "own.sub", is_package: false, runs: true }, &setting)
}

fn outline(steps: &[Step]) -> String {
    let word = |step: &Step| match step {
        Step::Import { module, .. } => module.clone(),
        Step::From { module, names, .. } => format!("{module}:{}", names.join(",")),
        Step::Use { path, .. } => format!("@{path}"),
        Step::Raise { exception } => format!("!{}", exception.as_deref().unwrap_or_default()),
        Step::Unseen => "?".into(),
        Step::Try(it) => {
            let handler = |handler: &Handler| format!("{}[{}]", handler.exceptions.join("|"), outline(&handler.body));
            let handlers: String = it.handlers.iter().map(handler).collect();
            format!("try[{}]{handlers}else[{}]", outline(&it.body), outline(&it.otherwise))
        }
    };
    steps.iter().map(word).collect::<Vec<_>>().join(" ")
}

fn steps(text: &str) -> String {
    outline(&scanned(text).steps)
}

#[test]
fn reads_imports_however_they_are_laid_out() {
    let text = "import a.b as c, d; from .. import (\r\n  e,  # f\r\n  g as h,\r\n)\r\nfrom .i \\\r\n import *\r\n";
    assert_eq!(steps(text), "a.b d own:e,g own.sub.i:");
    assert_eq!(scanned(text).stars, ["own.sub.i"]);
}

#[test]
fn text_and_function_bodies_hide_nothing_and_add_nothing() {
    let text = r##"
"""
import in_docstring
"""
def f(a='#', b=":"):
    x = '"""'  # it's """
    y = f'''
import in_string
\''''
    import in_function
# import in_comment
async def g(): import inline
import real
"##;
    assert_eq!(steps(text), "real");
    assert!(!scanned(text).incomplete);
}

#[test]
fn follows_only_the_branches_that_surely_run() {
    for (test, taken) in [
        ("sys.version_info >= (3, 11)", "yes"),
        ("sys.version_info[:2] > (3, 11)", "no"),
        ("sys.platform.startswith('win') and anything()", "no"),
        ("not (typing.TYPE_CHECKING or __NUMPY_SETUP__)", "yes"),
        ("utils.is_torch_available()", "yes"),
        ("__name__ == '__main__'", "no"),
        ("is_torch_available() and HAS_GPU", ""),
        ("os.environ.get('X') == 'y'", ""),
    ] {
        assert_eq!(steps(&format!("if {test}:\n    import yes\nelse:\n    import no\n")), taken, "{test}");
    }
    assert_eq!(steps("if unknown: pass\nelif True: import a\nwith suppress(ImportError):\n  import b\n"), "");
}

#[test]
fn keeps_the_shape_of_a_try() {
    let text = "try:\n  import a\n  check()\nexcept (ImportError, OSError) as e:\n  raise Bad('x') from e\nelse:\n  import b\n";
    assert_eq!(steps(text), "try[a ?]ImportError|OSError[!Bad]else[b]");
}

#[test]
fn notes_attributes_that_a_definition_evaluates() {
    let text = "import n as m\nclass A(m.Base):\n  @m.deco\n  def f(self, x: m.Hint = m.default):\n    m.later\n";
    assert_eq!(steps(text), "n @n.Base @n.deco @n.Hint @n.default");
    let lazy = format!("from __future__ import annotations\n{text}");
    assert_eq!(steps(&lazy), "n @n.Base @n.deco @n.default");
    for unsure in ["x = m.a if new else m.b", "m.a = 1", "m = other\nm.a", "from z import *\nm.a", "f = lambda: m.a"] {
        assert!(!steps(&format!("import n as m\n{unsure}\n")).contains('@'), "{unsure}");
    }
}

#[test]
fn collects_names_from_every_branch_but_not_from_classes() {
    let scan = scanned(
        "if x:\n  a, (b, c) = 1\nfor d in y: pass\nwith z as e: f: int = (g := 1)\nclass H:\n  i = 1\nj.k = 1\n",
    );
    let bound: String = "abcdefgHijk".chars().filter(|name| scan.binds(&name.to_string())).collect();
    assert_eq!(bound, "abcdefgH");
}

#[test]
fn trusts_only_a_plain_all() {
    assert_eq!(scanned("__all__ = ['a', \"b\"]\n").exported.unwrap(), ["a", "b"]);
    assert_eq!(scanned("__all__ = ['a']\n__all__ += other\n").exported, None);
    assert_eq!(scanned("__all__ = [name for name in dir()]\n").exported, None);
}

#[test]
fn admits_to_source_that_it_cannot_follow() {
    assert!(scanned("x = (\ny = 1\n").incomplete);
    let deep: String = (0..5000).map(|depth| format!("{}if x:\n", " ".repeat(depth))).collect();
    assert!(scanned(&deep).incomplete);
}

const PIECES: &str = r#"(\n|\n  |\n    |\r\n|\t| |import |from |as |if |elif |else|try|except |def |class |raise |not |or |lambda |with |for |in |type |__all__|sys\.version_info|\.startswith\(|[a-c]|é|[.,;:=*#\\()\[\]<>!'"]|'''|"""|:=|f"){0,80}"#;

proptest! {
    #[test]
    fn any_text_is_scanned_without_panic(text in PIECES) {
        for step in scanned(&text).steps {
            if let Step::Import { at, .. } = step {
                prop_assert!(text[at..].starts_with("import"));
            }
        }
    }
}
