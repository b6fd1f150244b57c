//! Reads source files and their paths. It runs nothing, and knows no rule.

mod changed_lines;
mod language;
mod lexer;
pub mod paths;
mod query;

pub use self::changed_lines::{ChangedLines, Line, changed_lines};
pub use self::language::Language;
pub(crate) use self::lexer::STRING;
pub use self::lexer::mask;
pub use self::query::{Capture, Grammar, QueryMatch, Span, SyntaxAnswer, SyntaxQuery};
