//! Reads source files and their paths. It runs nothing, and knows no rule.

mod assertions;
mod changed_lines;
mod commas;
mod file;
mod language;
mod lexer;
mod mutants;
pub mod paths;
mod query;

pub use self::changed_lines::{ChangedLines, Line, changed_lines};
use self::commas::split_at_commas;
pub use self::file::{Definition, Function, SourceFile, TestDefinition};
pub use self::language::Language;
pub(crate) use self::lexer::STRING;
pub use self::lexer::mask;
pub use self::mutants::{CRASH_MESSAGE, Mutant, MutantKind};
pub use self::query::{Capture, Grammar, QueryMatch, Span, SyntaxAnswer, SyntaxQuery};
