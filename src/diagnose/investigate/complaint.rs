//! Python's own words for something that is not there.

use crate::model::words::NameForm;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Complaint<'a> {
    Module {
        name: &'a str,
        /// Whether the interpreter says so, of the module that `-m` names.
        is_main: bool,
    },
    Name {
        module: &'a str,
        name: &'a str,
        form: NameForm,
        /// The module's file, if the message gives it.
        file: Option<&'a str>,
    },
    Attribute {
        class: &'a str,
        name: &'a str,
        of_object: bool,
    },
    Keyword {
        function: Option<&'a str>,
        keyword: &'a str,
    },
}

const NO_MODULE: &str = "No module named ";
const NO_NAME: &str = "cannot import name ";
const NO_ATTRIBUTE: &str = " has no attribute ";
const NO_KEYWORD: &str = "got an unexpected keyword argument ";

impl<'a> Complaint<'a> {
    /// The first one in a message. `class` is the exception's, and `statement` the line that raised it.
    pub fn read(message: &'a str, class: Option<&str>, statement: Option<&'a str>) -> Option<Self> {
        let read = |phrase| {
            let (before, after) = message.split_once(phrase)?;
            let complaint = match phrase {
                NO_MODULE => Self::module(before, after, class),
                NO_NAME => Self::name(after, statement),
                NO_ATTRIBUTE => Self::attribute(before, after),
                _ => Self::keyword(before, after),
            };
            Some((before.len(), complaint?))
        };
        let all = [NO_MODULE, NO_NAME, NO_ATTRIBUTE, NO_KEYWORD].into_iter().filter_map(read);
        all.min_by_key(|(at, _)| *at).map(|(_, complaint)| complaint)
    }

    /// How many fixed characters a pattern for these words would have.
    pub fn wording(&self) -> u32 {
        let words = match self {
            Self::Module { .. } => NO_MODULE,
            Self::Name { form: NameForm::Name, .. } => "cannot import name '' from ''",
            Self::Name { .. } => "module has no attribute ",
            Self::Attribute { .. } => "'' object has no attribute ''",
            Self::Keyword { .. } => "() got an unexpected keyword argument ''",
        };
        words.len() as u32
    }

    fn module(before: &str, after: &'a str, class: Option<&str>) -> Option<Self> {
        let (name, _) = leading(after)?;
        // Python 2 prints no quotes, and the name from its first missing part on.
        let is_python2 = class == Some("ImportError") && !after.starts_with('\'');
        let program = before.strip_suffix(": ").map(|it| it.strip_suffix(".exe").unwrap_or(it));
        Some(Self::Module {
            name: if is_python2 { name.split('.').next()? } else { name },
            is_main: program
                .is_some_and(|it| it.trim_end_matches(|c| matches!(c, '0'..='9' | '.')).ends_with("python")),
        })
    }

    fn name(after: &'a str, statement: Option<&'a str>) -> Option<Self> {
        let (name, rest) = leading(after)?;
        let (module, rest) = match rest.strip_prefix(" from ") {
            Some(rest) if rest.starts_with('\'') => leading(rest)?,
            // A module that is only partly imported may well get the name later.
            Some(_) => return None,
            // Before 3.7, only the statement tells.
            None => (leading(statement?.strip_prefix("from ")?)?.0, ""),
        };
        let file = rest.strip_prefix(" (").and_then(|rest| rest.lines().next()?.rsplit_once(')')).map(|it| it.0);
        Some(Self::Name { module, name, form: NameForm::Name, file: file.filter(|file| file.contains(['/', '\\'])) })
    }

    fn attribute(before: &'a str, after: &'a str) -> Option<Self> {
        let (name, _) = leading(after)?;
        let name = name.split('.').next()?;
        let object = before.strip_suffix(" object");
        let (lead, holder) = trailing(object.unwrap_or(before).trim_end_matches('\''))?;
        let lead = lead.trim_end_matches('\'');
        if object.is_none() && (lead.ends_with("module ") || lead.ends_with("Module ")) {
            return Some(Self::Name { module: holder, name, form: NameForm::Attribute, file: None });
        }
        let is_class = holder.starts_with(|first: char| first.is_ascii_uppercase() || first == '_');
        ((object.is_some() && is_class) || lead.ends_with("type object ")).then_some(Self::Attribute {
            class: holder,
            name,
            of_object: object.is_some(),
        })
    }

    fn keyword(before: &'a str, after: &'a str) -> Option<Self> {
        let function = match before.strip_suffix("() ") {
            Some(call) => Some(&call[call.trim_end_matches(|c| is_in_name(c) || c == '<' || c == '>').len()..]),
            // `inspect` names no function.
            None if before.is_empty() || before.ends_with('\n') => None,
            None => return None,
        };
        Some(Self::Keyword { function: function.filter(|it| !it.is_empty()), keyword: leading(after)?.0 })
    }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.')
}

/// The dotted name that a text starts with, in quotes or not, and the rest.
pub fn leading(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('\'').unwrap_or(text);
    let name = text[..text.find(|c| !is_in_name(c)).unwrap_or(text.len())].trim_end_matches('.');
    let rest = &text[name.len()..];
    (!name.is_empty() && !name.starts_with('.')).then(|| (name, rest.strip_prefix('\'').unwrap_or(rest)))
}

/// What comes before the dotted name that a text ends with, and that name.
pub fn trailing(text: &str) -> Option<(&str, &str)> {
    let (lead, name) = text.split_at(text.trim_end_matches(is_in_name).len());
    (!name.is_empty()).then_some((lead, name))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(message: &str) -> Option<Complaint<'_>> {
        Complaint::read(message, None, None)
    }

    #[test]
    fn reads_modules_as_each_python_words_them() {
        let module = |name, is_main| Some(Complaint::Module { name, is_main });
        assert_eq!(read("No module named 'a.b'; 'a' is not a package"), module("a.b", false));
        assert_eq!(read("C:\\env\\python3.exe: No module named a.b"), module("a.b", true));
        assert_eq!(Complaint::read("No module named a.b", Some("ImportError"), None), module("a", false));
    }

    #[test]
    fn reads_names_with_their_module() {
        let name = |form, file| Some(Complaint::Name { module: "a.b", name: "c", form, file });
        let file = "/x (old)/a/b.py";
        assert_eq!(read("cannot import name 'c' from 'a.b' (/x (old)/a/b.py)"), name(NameForm::Name, Some(file)));
        assert_eq!(read("cannot import name 'c' from 'a.b' (unknown location)"), name(NameForm::Name, None));
        assert_eq!(
            Complaint::read("cannot import name c", None, Some("from a.b import c")),
            name(NameForm::Name, None)
        );
        assert_eq!(read("module 'a.b' has no attribute 'c'. Did you mean: 'd'?"), name(NameForm::Attribute, None));
        assert_eq!(read("module a.b has no attribute c"), name(NameForm::Attribute, None));
        assert_eq!(read("cannot import name 'c' from partially initialized module 'a.b'"), None);
        assert_eq!(Complaint::read("cannot import name c", None, Some("from .b import c")), None);
    }

    #[test]
    fn reads_attributes_of_classes_and_keywords() {
        let attribute = |of_object| Some(Complaint::Attribute { class: "Frame", name: "add", of_object });
        assert_eq!(read("'Frame' object has no attribute 'add'"), attribute(true));
        assert_eq!(read("type object 'Frame' has no attribute 'add'"), attribute(false));
        assert_eq!(read("'module' object has no attribute 'add'"), None);
        let keyword = |function| Some(Complaint::Keyword { function, keyword: "k" });
        assert_eq!(read("f.<locals>.g() got an unexpected keyword argument 'k'"), keyword(Some("f.<locals>.g")));
        assert_eq!(read("got an unexpected keyword argument 'k'"), keyword(None));
    }

    proptest! {
        #[test]
        fn any_message_is_read_without_panic(
            text in "(No module named |cannot import name | has no attribute | from | object|got an unexpected keyword argument |\\(\\) |['. (é\n]|[aZ]){0,12}"
        ) {
            let _ = Complaint::read(&text, Some("ImportError"), Some(&text));
        }
    }
}
