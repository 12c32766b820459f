//! The kinds of observation, one file for each reader. Their names and fields are rule syntax.

use serde::Serialize;
use serde_json::{Map, Value};

use super::Shape;

/// Declares kinds of observation: a struct for each, and its `KIND`, against which rules are
/// validated and from which the reference is generated. Each is also listed under `seen!`, below.
macro_rules! kinds {
    ($(
        $(#[doc = $doc:literal])+
        $name:literal => $seen:ident {
            $( $(#[$attribute:meta])+ $field:ident: $field_type:ty, )*
        }
    )*) => {
        $(
            $(#[doc = $doc])+
            #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, schemars::JsonSchema)]
            pub struct $seen {
                $( $(#[$attribute])+ pub $field: $field_type, )*
            }

            impl $seen {
                pub const KIND: &'static $crate::model::kinds::Kind = &$crate::model::kinds::Kind {
                    name: $name,
                    doc: concat!($($doc),+),
                    shape: || {
                        static SHAPE: std::sync::OnceLock<$crate::model::Shape> = std::sync::OnceLock::new();
                        SHAPE.get_or_init($crate::model::Shape::of::<$seen>)
                    },
                };
            }
        )*
    };
}

pub mod files;
pub mod host;
pub mod imports;
pub mod log;
pub mod versions;

macro_rules! seen {
    ($( $file:ident: $($seen:ident),+; )*) => {
        /// What an observation holds.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[serde(untagged)]
        pub enum Seen {
            $($( $seen($file::$seen), )+)*
            /// What a rule's example gives, which may be only some of a kind's fields. No reader makes one.
            Given(Given),
        }

        $($(
            impl From<$file::$seen> for Seen {
                fn from(seen: $file::$seen) -> Self {
                    Self::$seen(seen)
                }
            }
        )+)*

        impl Seen {
            pub fn kind(&self) -> &'static Kind {
                match self {
                    $($( Self::$seen(_) => $file::$seen::KIND, )+)*
                    Self::Given(given) => given.kind,
                }
            }
        }

        const KINDS: &[&Kind] = &[$($($file::$seen::KIND,)+)*];
    };
}

seen! {
    log: Exception, Line;
    host: Host, InterpreterBroken, VenvOutdated, EnvironmentBypassed, ForeignPip, NvmlFailed, VisibleDevices,
        DriverStub, Unmet, Differs, OddOnesOut, Exit;
    versions: DriverTooOld, ForwardUnsupported, GpuArchitecture, GpuUnused, GpuLibrariesMissing, CudnnTooOld,
        CudnnTooNew, NoAvx, InstallPlan, NoFit, BuildObstacle, TensorflowBuild, ExtensionBuild, BadPin, BadBase;
    imports: MissingModule, MissingName, MissingAttribute, BadKeyword,
        ShadowedModule, OffPathModule, ForeignExtension, NumpyAbi, OldProtobufCode,
        EnforcedPin, ViolatedPin, Drift, FailedAssert,
        MissingLibrary, MissingSymbol, DamagedLibrary, ForeignLibrary, OldVisualCpp,
        SecondOpenmp, MissingFiles, OverwrittenFiles, DamagedMetadata, Trial;
    files: SyntaxError, WorkersOnImport, SentToWorker, UnpicklableSent, ForkRequested, TensorMisuse, LabelFault,
        BrokenWeights, TokensPastEmbedding, SpecialIdOutOfRange, VocabSizeMismatch, ModelWeights, BrokenTfrecord,
        FeatureTypeChange;
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Given {
    #[serde(skip)]
    pub kind: &'static Kind,
    pub fields: Map<String, Value>,
}

#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    pub doc: &'static str,
    shape: fn() -> &'static Shape,
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Kind {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        KINDS.iter().copied()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|kind| kind.name == name)
    }

    pub fn shape(&self) -> &'static Shape {
        (self.shape)()
    }

    /// One error has one cause, while a machine or a file can have several faults.
    pub fn has_one_cause(&self) -> bool {
        self.is_from_log() || [imports::MissingModule::KIND, imports::MissingName::KIND].contains(&self)
    }

    pub fn is_from_log(&self) -> bool {
        [log::Exception::KIND, log::Line::KIND].contains(&self)
    }
}
