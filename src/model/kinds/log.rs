//! What logs show.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::words::Owner;

/// One call in a traceback.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Frame {
    /// With forward slashes.
    pub file: String,
    pub line: Option<u32>,
    pub function: String,
    pub source: Option<String>,
    pub owner: Owner,
    /// The top-level module, in an installed package or in Python's own library.
    pub package: Option<String>,
    /// The distribution that installed the file, if that is known.
    pub distribution: Option<String>,
}

impl Exception {
    /// One with these frames, and the fields that follow from them.
    pub fn through(stack: Vec<Frame>) -> Self {
        let mut packages = Vec::new();
        for package in stack.iter().filter(|frame| frame.owner == Owner::Package).flat_map(|frame| &frame.package) {
            if !packages.contains(package) {
                packages.push(package.clone());
            }
        }
        Self {
            frame: stack.iter().map(|frame| format!("{}:{}", frame.file, frame.function)).collect(),
            source_line: stack.iter().filter_map(|frame| frame.source.clone()).collect(),
            raised_in: stack.first().and_then(|frame| frame.package.clone()),
            in_user_code: stack.first().is_some_and(|frame| matches!(frame.owner, Owner::User | Owner::ModelCode)),
            packages,
            stack,
            ..Self::default()
        }
    }
}

kinds! {
    /// A Python exception, with or without its traceback.
    "exception" => Exception {
        /// The class as printed, with or without its module; none if the log gives only the message.
        r#type: Option<String>,
        /// The text after the type, with its further lines and notes.
        message: String,
        /// The frames, innermost first.
        stack: Vec<Frame>,
        /// Each frame as `path:function`, innermost first, with forward slashes.
        frame: Vec<String>,
        /// The source text that each frame shows, innermost first.
        source_line: Vec<String>,
        /// The exceptions chained to or wrapped around this one, each as `Type: message`.
        chain: Vec<String>,
        /// The last lines of output before the traceback.
        before: Vec<String>,
        /// The top-level package of the innermost frame; none if that frame is the user's own.
        raised_in: Option<String>,
        /// The installed packages that the frames pass through, innermost first, each once.
        packages: Vec<String>,
        /// Whether the innermost frame is in the user's own code.
        in_user_code: bool,
        /// The rank of the process that printed it, if a prefix tells.
        rank: Option<u32>,
    }

    /// A line outside any traceback: a native library's, a compiler's, a shell's or a scheduler's.
    "line" => Line {
        /// The line, without colours, progress bars, launcher prefixes and a leading time.
        message: String,
        /// The last lines of output before it.
        before: Vec<String>,
        /// The next lines of output.
        after: Vec<String>,
        /// The rank of the process that printed it, if a prefix tells.
        rank: Option<u32>,
    }
}
