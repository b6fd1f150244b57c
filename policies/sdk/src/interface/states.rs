//! The interface's sets of words, as enums. A later host may add words, which are `Other`.

use std::fmt;

use crate::inquiry::{Answer, TrialResult};
use crate::{Attempt, Change, Reply, Step};

macro_rules! word_sets {
    ($($(#[$about:meta])* $name:ident { $($variant:ident = $word:literal),+ })+) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`")] $variant,)+
            /// A word that this SDK does not know.
            Other,
        }

        impl From<&str> for $name {
            fn from(word: &str) -> Self {
                match word {
                    $($word => Self::$variant,)+
                    _ => Self::Other,
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str(match self {
                    $(Self::$variant => $word,)+
                    Self::Other => "other",
                })
            }
        }
    )+};
}

word_sets! {
    /// Who asked for a step.
    Origin { Model = "model", Guard = "guard", Criteria = "criteria" }
    /// How a step ended.
    StepState { Done = "done", Error = "error", Refused = "refused", Skipped = "skipped", TimedOut = "timed-out" }
    /// How a trial or a question ended.
    RequestState { Done = "done", TimedOut = "timed-out", Unavailable = "unavailable", Stopped = "stopped" }
    /// What the change does to a path.
    ChangeKind { Added = "added", Modified = "modified", Deleted = "deleted" }
    /// What a tree holds at a path.
    PathKind { File = "file", Directory = "directory", Symlink = "symlink", Submodule = "submodule" }
    /// Why a model's message ended.
    Finish { Stop = "stop", Length = "length", Refusal = "refusal" }
    /// How a run ended.
    Outcome { Complete = "COMPLETE", Incomplete = "INCOMPLETE", Unobtained = "UNOBTAINED" }
}

macro_rules! readers {
    ($($record:ident.$field:ident: $set:ident,)+) => {$(
        impl $record {
            #[doc = concat!("The field `", stringify!($field), "`, as an enum.")]
            pub fn $field(&self) -> $set {
                self.$field.as_str().into()
            }
        }
    )+};
}

readers! {
    Step.origin: Origin,
    Step.state: StepState,
    TrialResult.state: RequestState,
    Answer.state: RequestState,
    Answer.finish: Finish,
    Reply.finish: Finish,
    Change.kind: ChangeKind,
    Attempt.outcome: Outcome,
}
