//! The simple commands of a shell script.

use std::iter::Peekable;
use std::str::Chars;

pub struct Command {
    /// Without quotes, redirections and the shell's keywords. A substitution stays one word.
    pub words: Vec<String>,
    /// Whether it may not run, or may fail without harm.
    pub is_optional: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    And,
    Or,
    Open,
    Close,
    Other,
}

/// The JSON form of an instruction is one command.
pub fn commands(script: &str) -> Vec<Command> {
    if let Ok(words) = serde_json::from_str(script) {
        return vec![Command { words, is_optional: false }];
    }
    let mut commands = Vec::<Command>::new();
    // For each open block: what closes it, whether it is optional, and its first command.
    let mut blocks = Vec::<(&str, bool, usize)>::new();
    let (mut follows_or, mut follows_test, mut last_start) = (false, false, 0);
    for (words, end) in split(script) {
        let is_guarded =
            |blocks: &[(&str, bool, usize)]| follows_or || follows_test || blocks.last().is_some_and(|it| it.1);
        let mut words = words.into_iter().peekable();
        let keywords = ["if", "then", "elif", "else", "fi", "case", "esac", "do", "done", "{", "}", "!"];
        while let Some(keyword) = words.next_if(|word| keywords.contains(&word.as_str())) {
            match keyword.as_str() {
                "if" => blocks.push(("fi", true, commands.len())),
                "case" => blocks.push(("esac", true, commands.len())),
                "{" => blocks.push(("}", is_guarded(&blocks), commands.len())),
                closer => last_start = blocks.pop_if(|it| it.0 == closer).map_or(last_start, |it| it.2),
            }
        }
        let words: Vec<_> = words.collect();
        let is_test = words.first().is_some_and(|word| ["[", "[[", "test"].contains(&word.as_str()));
        if !words.is_empty() {
            last_start = commands.len();
            commands.push(Command { words, is_optional: is_guarded(&blocks) });
        }
        match end {
            End::Open => blocks.push((")", is_guarded(&blocks), commands.len())),
            End::Close => last_start = blocks.pop_if(|it| it.0 == ")").map_or(last_start, |it| it.2),
            End::Or => commands[last_start..].iter_mut().for_each(|command| command.is_optional = true),
            End::And | End::Other => {}
        }
        (follows_or, follows_test) = (end == End::Or, (follows_test || is_test) && end != End::Other);
    }
    commands
}

/// The words up to each operator.
fn split(script: &str) -> Vec<(Vec<String>, End)> {
    let script = format!("{script}\n");
    let mut chars = script.chars().peekable();
    let (mut parts, mut words, mut word) = (Vec::new(), Vec::new(), String::new());
    let (mut quote, mut is_redirected) = (None, false);
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => word.push(c),
            // Before a letter it is more likely part of a Windows path.
            (_, '\\') => word.push(chars.next_if(|next| next.is_ascii_punctuation() || *next == ' ').unwrap_or(c)),
            (_, '`') => word.extend(['`'].into_iter().chain(chars.by_ref().take_while(|it| *it != '`'))),
            (_, '$') | (None, '<') if chars.peek() == Some(&'(') => word += &substitution(&mut chars, ['(', ')']),
            (_, '$') if chars.peek() == Some(&'{') => word += &substitution(&mut chars, ['{', '}']),
            (Some(_), _) => word.push(c),
            (None, '"' | '\'') => quote = Some(c),
            (None, '#') if word.is_empty() => while chars.next_if(|next| *next != '\n').is_some() {},
            (None, ' ' | '\u{a0}' | '\t' | '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')') => {
                let is_descriptor = c == '>' && matches!(word.as_str(), "1" | "2");
                if !word.is_empty() && !std::mem::take(&mut is_redirected) && !is_descriptor {
                    words.push(word.clone());
                }
                word.clear();
                let end = match c {
                    '<' | '>' => {
                        is_redirected = true;
                        chars.next_if_eq(&'&');
                        continue;
                    }
                    '&' if chars.peek() == Some(&'>') => continue,
                    '&' if chars.next_if_eq(&'&').is_some() => End::And,
                    '|' if chars.next_if_eq(&'|').is_some() => End::Or,
                    '(' => End::Open,
                    ')' => End::Close,
                    '\n' | ';' | '&' | '|' => End::Other,
                    _ => continue,
                };
                parts.push((std::mem::take(&mut words), end));
            }
            (None, _) => word.push(c),
        }
    }
    parts
}

/// From an opening bracket to the one that closes it.
fn substitution(chars: &mut Peekable<Chars>, [open, close]: [char; 2]) -> String {
    let (mut text, mut depth) = (String::from('$'), 0);
    for c in chars {
        text.push(c);
        depth += i64::from(c == open) - i64::from(c == close);
        if depth == 0 {
            break;
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_commands_as_a_shell_would() {
        for (script, expected) in [
            ("a 'b>=1' c\\<2 $X > log 2>&1 && d; e | f &>g # it's\nh", "a,b>=1,c<2,$X d e f h"),
            ("(cd /app && a b)", "cd,/app a,b"),
            ("a $(b $(c) | d) \"$(e \"f\")\" `g h` -r <(i j)", "a,$(b $(c) | d),$(e \"f\"),`g h,-r,$(i j)"),
            ("a; if b; then c && d; else e; fi; f", "a b? c? d? e? f"),
            ("case $X in a) b;; *) c;; esac && d", "$X,in,a? b? *? c? d"),
            ("a && (b && c) || { d; e; } && f", "a b? c? d? e? f"),
            ("[ a ] && b && c; d", "[,a,] b? c? d"),
        ] {
            let shown = |it: Command| it.words.join(",") + if it.is_optional { "?" } else { "" };
            assert_eq!(commands(script).into_iter().map(shown).collect::<Vec<_>>().join(" "), expected);
        }
    }
}
