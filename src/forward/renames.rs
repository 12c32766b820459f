//! What became of a dotted name in the installed release.

use std::collections::BTreeSet;

use super::dotted::{self, prefixes, split, top};
use super::listed::Listed;
use crate::read::imports::knowledge::Change;
use crate::read::imports::lookup::Lookup;

/// A name may have moved more than once.
const MOST_MOVES: usize = 4;

pub struct Renames<'a> {
    pub listed: &'a Listed<'a>,
    pub lookup: &'a Lookup<'a>,
    /// The distributions to heed. None for all.
    pub only: Option<BTreeSet<String>>,
    /// Names that the project supplies itself, as with `np.float = np.float32`.
    pub supplied: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub struct Gone<'a> {
    pub dist: &'a str,
    /// The start of the name: as much as was removed.
    pub old: String,
    /// The whole name as it is now. None unless the change is mechanical.
    pub new: Option<String>,
    /// The arguments with which a call is not the same under the new name.
    pub unless: &'a str,
}

impl<'a> Renames<'a> {
    pub fn heeds(&self, dist: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(dist))
    }

    pub fn gone(&self, name: &str) -> Option<Gone<'a>> {
        if prefixes(name).any(|prefix| self.supplied.contains(prefix)) {
            return None;
        }
        let gone = match self.listed.name(name) {
            Some((old, row)) => match row.get("new") {
                Some(new) => {
                    let new = format!("{}{}", new.replace('*', split(old).1), &name[old.len()..]);
                    // A row is trusted unless the installed files deny it.
                    let new =
                        Some(new).filter(|it| top(it) == "object" || self.lookup.reach(it).has_next != Some(false));
                    Gone { dist: row.text("dist"), old: old.to_owned(), new, unless: row.text("unless") }
                }
                None => Gone { new: None, ..self.recorded(name)? },
            },
            None => self.recorded(name)?,
        };
        self.heeds(gone.dist).then_some(gone)
    }

    /// From the history of releases, where the installed files bear it out.
    fn recorded(&self, name: &str) -> Option<Gone<'a>> {
        let (old, change) = self.removal(name)?;
        let moves = std::iter::successors(self.moved(name), |name| self.moved(name));
        let is_there = |new: &String| self.lookup.reach(new).has_next == Some(true);
        let new = moves.take(MOST_MOVES).find(is_there);
        Some(Gone { dist: change.distribution, old: old.to_owned(), new, unless: "" })
    }

    fn removal<'n>(&self, name: &'n str) -> Option<(&'n str, Change<'a>)> {
        let removed = |prefix| Some((prefix, self.lookup.environment.absence(prefix).filter(|it| it.removed)?));
        prefixes(name).filter_map(removed).find(|(prefix, _)| self.lookup.reach(prefix).has_next == Some(false))
    }

    fn moved(&self, name: &str) -> Option<String> {
        let (old, change) = self.removal(name)?;
        change.replacement.filter(|new| is_plain_move(old, new)).map(|new| format!("{new}{}", &name[old.len()..]))
    }
}

/// Whether two names are surely one thing in two public places. History pairs them by their last part alone,
/// and a plain word such as `identity` or `utils` can mean two things in one package.
fn is_plain_move(old: &str, new: &str) -> bool {
    let ((old_home, name), (new_home, new_name)) = (split(old), split(new));
    let is_distinctive = name.contains(|it: char| it == '_' || it.is_uppercase());
    let went_deeper = old_home.contains('.') && dotted::within(new_home, old_home).is_some();
    let is_private = |part: &str| part.starts_with('_') || part == "src";
    name == new_name && top(old) == top(new) && (is_distinctive || went_deeper) && !new_home.split('.').any(is_private)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_last_name_is_not_enough() {
        assert!(is_plain_move("transformers.modeling_utils.Conv1D", "transformers.pytorch_utils.Conv1D"));
        assert!(is_plain_move("scipy.signal.kaiser", "scipy.signal.windows.kaiser"));
        assert!(!is_plain_move("keras.backend.identity", "keras.initializers.identity"));
        assert!(!is_plain_move("torch.distributed.fsdp.utils", "torch.onnx.utils"));
        assert!(!is_plain_move("keras.utils.conv_utils", "keras.src.utils.conv_utils"));
        assert!(!is_plain_move("torch.jit.string_classes", "torch._six.string_classes"));
        assert!(!is_plain_move("transformers.AdamW", "torch.optim.AdamW"));
        assert!(!is_plain_move("transformers.top_k_top_p_filtering", "transformers.TopKLogitsWarper"));
    }
}
