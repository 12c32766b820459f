//! The kinds of observation, one file for each reader. Their names and fields are rule syntax.

use serde::Serialize;

use super::Field;

/// Declares kinds of observation: a struct for each, and `KINDS`, against which rules are
/// validated and from which the reference is generated.
macro_rules! kinds {
    ($(
        $(#[doc = $doc:literal])+
        $name:literal => $seen:ident {
            $( $(#[doc = $field_doc:literal])+ $field:ident: $field_type:ty, )*
        }
    )*) => {
        $(
            $(#[doc = $doc])+
            #[derive(Clone, Debug, Default, serde::Serialize)]
            pub struct $seen {
                $( $(#[doc = $field_doc])+ pub $field: $field_type, )*
            }

            impl $crate::model::kinds::Seen for $seen {
                const KIND: &'static $crate::model::kinds::Kind = &$crate::model::kinds::Kind {
                    name: $name,
                    doc: concat!($($doc),+),
                    fields: &[$($crate::model::Field {
                        name: $crate::model::kinds::unraw(stringify!($field)),
                        doc: concat!($($field_doc),+),
                    }),*],
                };
            }
        )*

        pub const KINDS: &[&$crate::model::kinds::Kind] =
            &[$(<$seen as $crate::model::kinds::Seen>::KIND),*];
    };
}

pub mod files;
pub mod host;
pub mod imports;
pub mod log;
pub mod versions;

#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    pub doc: &'static str,
    pub fields: &'static [Field],
}

/// The typed fields of one kind of observation.
pub trait Seen: Serialize {
    const KIND: &'static Kind;
}

impl Kind {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        [log::KINDS, host::KINDS, versions::KINDS, imports::KINDS, files::KINDS].into_iter().flatten().copied()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|kind| kind.name == name)
    }

    pub fn has_field(&self, name: &str) -> bool {
        self.fields.iter().any(|field| field.name == name)
    }

    pub fn is_from_log(&self) -> bool {
        log::KINDS.iter().any(|kind| kind.name == self.name)
    }
}

/// Turns `r#type` into `type`, as serde does.
const fn unraw(name: &str) -> &str {
    match name.as_bytes() {
        [b'r', b'#', ..] => name.split_at(2).1,
        _ => name,
    }
}
