//! A template for reading without a case at hand: a value is its `<name>`, and a choice its last branch.

use minijinja::machinery::ast::{BinOpKind, Call, CallArg, Expr, Stmt};
use minijinja::machinery::parse;

use super::clean;

/// One paragraph.
pub fn prose(template: &str) -> String {
    block(template).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A command or code, with its lines.
pub fn block(template: &str) -> String {
    let mut text = String::new();
    if let Ok(root) = parse(template, "", Default::default()) {
        write(&[root], &mut text);
    }
    clean(text.trim_matches('\n'))
}

fn write(statements: &[Stmt], text: &mut String) {
    for statement in statements {
        match statement {
            Stmt::Template(template) => write(&template.children, text),
            Stmt::EmitRaw(emit) => *text += emit.raw,
            Stmt::EmitExpr(emit) => *text += &value(&emit.expr),
            Stmt::ForLoop(each) => write(&each.body, text),
            // An `if` without `else` is an aside, unless the text begins with it.
            Stmt::IfCond(choice) if choice.false_body.is_empty() && text.trim().is_empty() => {
                write(&choice.true_body, text);
            }
            Stmt::IfCond(choice) => write(&choice.false_body, text),
            _ => {}
        }
    }
}

fn value(expression: &Expr) -> String {
    match expression {
        Expr::Const(constant) => constant.value.to_string(),
        Expr::IfExpr(choice) => value(choice.false_expr.as_ref().unwrap_or(&choice.true_expr)),
        Expr::BinOp(both) if matches!(both.op, BinOpKind::Concat) => value(&both.left) + &value(&both.right),
        Expr::List(list) => list.items.iter().map(value).collect::<Vec<_>>().join(" "),
        Expr::Call(call) => command(call).unwrap_or_else(|| placeholder(expression)),
        _ => placeholder(expression),
    }
}

fn placeholder(expression: &Expr) -> String {
    format!("<{}>", name(expression).unwrap_or("value").replace('_', " "))
}

/// The name of the first value that an expression is worked out from.
fn name<'a>(expression: &'a Expr) -> Option<&'a str> {
    match expression {
        Expr::Var(variable) => Some(variable.id),
        Expr::GetAttr(attribute) => Some(attribute.name),
        Expr::GetItem(item) => name(&item.expr),
        Expr::Slice(slice) => name(&slice.expr),
        Expr::Filter(filter) => name(filter.expr.as_ref()?),
        Expr::BinOp(both) => name(&both.left).or_else(|| name(&both.right)),
        Expr::IfExpr(choice) => name(&choice.true_expr),
        Expr::Call(call) => name(&call.expr).filter(|function| !function.starts_with("find")),
        _ => None,
    }
}

/// A command as it would be for pip, on Debian.
fn command(call: &Call) -> Option<String> {
    let option = |wanted: &str| {
        call.args.iter().find_map(|argument| match argument {
            CallArg::Kwarg(name, given) if *name == wanted => Some(given),
            _ => None,
        })
    };
    let values = call.args.iter().filter_map(|argument| match argument {
        CallArg::Pos(given) | CallArg::PosSplat(given) => Some(value(given)),
        _ => None,
    });
    let values: Vec<_> = values.filter(|value| !value.is_empty()).collect();
    let quoted = |value: &String| {
        let is_plain = !value.contains(['<', '>', '[', '*']) || (value.starts_with('<') && value.ends_with('>'));
        if is_plain { value.clone() } else { format!("\"{value}\"") }
    };
    let words = values.iter().map(quoted).collect::<Vec<_>>().join(" ");
    Some(match name(&call.expr)? {
        "install" => {
            let flags = INSTALL_FLAGS.iter().filter(|(name, _)| option(name).is_some()).map(|(_, flag)| *flag);
            let index = option("index").map(|index| format!(" --index-url {}", value(index)));
            format!("pip install {}{words}{}", flags.collect::<String>(), index.unwrap_or_default())
        }
        "install_framework" => format!("mldoctor plan install {words}"),
        "uninstall" => format!("pip uninstall {words}"),
        "os_install" => format!("sudo apt-get install {}", value(option("apt")?)),
        "setenv" => format!("export {}", values.join("=")),
        "unsetenv" => format!("unset {words}"),
        "add_library_path" => format!("export LD_LIBRARY_PATH={words}:$LD_LIBRARY_PATH"),
        "run_python" => "python".to_owned(),
        "verbatim" => values.concat(),
        _ => return None,
    })
}

const INSTALL_FLAGS: [(&str, &str); 5] = [
    ("upgrade", "--upgrade "),
    ("reinstall", "--force-reinstall "),
    ("no_deps", "--no-deps "),
    ("no_build_isolation", "--no-build-isolation "),
    ("no_cache", "--no-cache-dir "),
];

#[cfg(test)]
mod tests {
    use super::prose;

    #[test]
    fn no_syntax_is_left() {
        for (template, shown) in [
            ("{{ row.dist }} has {{ (obs.free_bytes / 2) | size }}", "<dist> has <free bytes>"),
            ("Install {{ 'them' if obs.modules|length > 1 else 'it' }}:", "Install it:"),
            ("It failed{% if step %} at {{ step }}{% endif %}.", "It failed."),
            ("{% if a %}one{% elif b %}two{% else %}three{% endif %}", "three"),
            ("{{ {'a': 'b'}[name] }}", "<value>"),
            ("{{ install('numpy<2', dist, upgrade=true) }}", "pip install --upgrade \"numpy<2\" <dist>"),
            ("{{ setenv('MODE', 'a' if old else 'b') }}", "export MODE=b"),
        ] {
            assert_eq!(prose(template), shown);
        }
    }
}
