//! Parts of the SDK that the bundled policies share. They are not for other policies, and may change in any release.

use crate::criteria::Language;
pub use crate::excerpt::{ending, excerpt};
pub use crate::suite::paths::{is_test, is_untested};
pub use crate::verdict::values::{Found, json_in, own_json_in};
pub use crate::word_list::is_one_of;

/// A source file with each byte of a comment as a space, and each byte of a string as `"`.
pub fn mask(path: &str, text: &str) -> String {
    crate::criteria::mask(text, Language::of(path).unwrap_or(Language::Shell))
}

/// Declares a policy's `Settings`: these fields with their defaults, and those that `standard` has. It is one struct,
/// since serde cannot refuse unknown keys beside a flattened one.
#[doc(hidden)]
#[macro_export]
macro_rules! settings_beside_standard {
    (struct Settings { $($(#[$about:meta])* $name:ident: $kind:ty = $default:expr,)* }) => {
        #[derive(::serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        struct Settings {
            $($(#[$about])* $name: $kind,)*
            retries: u32,
            stall_turns: u32,
            calls_per_turn: u32,
            test_paths: Vec<String>,
            code_paths: Vec<String>,
            mutants: u32,
            mutant_seconds: u32,
        }

        impl Default for Settings {
            fn default() -> Self {
                let $crate::criteria::Settings { test_paths, code_paths, mutants, mutant_seconds, .. } = Default::default();
                let $crate::budget::Settings { stall_turns, calls_per_turn, .. } = Default::default();
                let $crate::verdict::Settings { retries, .. } = Default::default();
                Self {
                    $($name: $default,)*
                    retries, stall_turns, calls_per_turn, test_paths, code_paths, mutants, mutant_seconds,
                }
            }
        }

        impl Settings {
            /// Those of the three standard roles.
            fn of_roles(&self) -> ($crate::criteria::Settings, $crate::budget::Settings, $crate::verdict::Settings) {
                let mut criteria = $crate::criteria::Settings::default();
                (criteria.test_paths, criteria.code_paths) = (self.test_paths.clone(), self.code_paths.clone());
                (criteria.mutants, criteria.mutant_seconds) = (self.mutants, self.mutant_seconds);
                let mut budget = $crate::budget::Settings::default();
                (budget.stall_turns, budget.calls_per_turn) = (self.stall_turns, self.calls_per_turn);
                let mut verdict = $crate::verdict::Settings::default();
                verdict.retries = self.retries;
                (criteria, budget, verdict)
            }
        }
    };
}
