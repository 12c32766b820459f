//! The version checks that modules make as they are imported.

use std::sync::Arc;

use regex::Regex;

use super::Walk;
use crate::python::installed::read_text;
use crate::read::imports::failure::{Problem, Raised};
use crate::read::imports::knowledge::{Break, Gate};
use crate::read::imports::modules::{Module, entry_of};
use crate::read::imports::pins::allows;

pub const PROTOBUF_VARIABLE: &str = "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION";

impl Walk<'_, '_, '_> {
    pub(super) fn pass_gates(&self, module: &Arc<Module>) -> Result<(), Raised> {
        if module.name.ends_with("_pb2") && !module.name.starts_with("google.protobuf.") {
            return self.pass_protobuf(module);
        }
        let environment = self.modules.environment;
        let gates: Vec<_> = environment.knowledge.gates.iter().filter(|gate| gate.module == module.name).collect();
        let Some(text) = gates.first().and_then(|_| module.text()) else { return Ok(()) };
        let ranges: Vec<_> = gates.iter().filter_map(|gate| Some((gate, self.range(gate, module, &text)?))).collect();
        let Some((closed, _)) =
            ranges.iter().find(|(gate, range)| self.is_closed(gate.dependency, range, gate.required))
        else {
            return Ok(());
        };
        let bounds = ranges.iter().filter(|(gate, range)| gate.dependency == closed.dependency && !range.is_empty());
        let range = bounds.map(|(_, range)| range.as_str()).collect::<Vec<_>>().join(",");
        Err(self.raise("ImportError", Problem::Gate { dependency: closed.dependency.to_owned(), range }, module))
    }

    /// None if this release has no such gate.
    fn range(&self, gate: &Gate, module: &Module, text: &str) -> Option<String> {
        let environment = self.modules.environment;
        let is_lifted = gate.unless.is_some_and(|other| environment.installed.get(other).is_some());
        if is_lifted || gate.mentions.is_some_and(|words| !text.contains(words)) {
            return None;
        }
        let top = entry_of(&module.name, module.found.as_ref()?).join(module.top());
        let other = gate.file.map(|file| read_text(&top.join(file)).unwrap_or_default());
        let captures = Regex::new(gate.pattern).ok()?.captures(other.as_deref().unwrap_or(text))?;
        let captured = captures.get(1).map_or("", |found| found.as_str());
        let range = gate.range.replace("{}", &captured.replace(", ", "."));
        if range.contains("{version}") {
            return Some(range.replace("{version}", &environment.owner(module.file())?.version));
        }
        Some(range)
    }

    fn is_closed(&self, dependency: &str, range: &str, is_required: bool) -> bool {
        let environment = self.modules.environment;
        if dependency == "python" {
            return !allows(range, &environment.python_version());
        }
        let Some(installed) = environment.installed.get(dependency) else { return is_required };
        // Which of two in one folder counts depends on the order in which the folder lists them.
        let copies =
            environment.installed.distributions.iter().filter(|it| it.name == dependency && it.site == installed.site);
        let is_outside =
            || environment.version_of(dependency).is_some_and(|it| !it.any_prerelease() && !allows(range, &it));
        copies.count() == 1 && (is_outside() || is_required && !range.is_empty() && installed.metadata().is_none())
    }

    fn pass_protobuf(&self, module: &Arc<Module>) -> Result<(), Raised> {
        let environment = self.modules.environment;
        let Some(text) = environment.version_of("protobuf").and_then(|_| module.text()) else { return Ok(()) };
        let is_pure = environment.facts.python.protobuf.as_str() == Some("python")
            || environment.scripts.iter().any(|script| script.contains(PROTOBUF_VARIABLE));
        let makes_descriptors = ["_descriptor.FieldDescriptor(", "_descriptor.EnumValueDescriptor("];
        let is_old = makes_descriptors.iter().any(|call| text.contains(call)) && !text.contains("_USE_C_DESCRIPTORS");
        if is_old && !is_pure && environment.installed_break(Break::PROTOBUF).is_some() {
            return Err(self.raise("TypeError", Problem::OldProtobufCode, module));
        }
        let arguments = text.split_once("ValidateProtobufRuntimeVersion(").unwrap_or_default().1.split(',');
        let parts: Vec<_> = arguments.skip(1).take(3).filter_map(|part| part.trim().parse::<u64>().ok()).collect();
        let [major, minor, patch] = parts[..] else { return Ok(()) };
        let range = format!(">={major}.{minor}.{patch}");
        if self.is_closed("protobuf", &range, false)
            && !environment.may_have("TEMPORARILY_DISABLE_PROTOBUF_VERSION_CHECK")
        {
            return Err(self.raise("VersionError", Problem::Gate { dependency: "protobuf".into(), range }, module));
        }
        Ok(())
    }
}
