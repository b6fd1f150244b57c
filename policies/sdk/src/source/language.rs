//! The language of a source file.

use crate::text::listed;

/// A family of languages with the same comments and strings.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Language {
    Python,
    /// Also Elixir, Perl, R and Julia, which have the same comments and strings.
    Ruby,
    Shell,
    Lua,
    JavaScript,
    Go,
    Rust,
    /// The others with C's comments.
    CFamily,
}

impl Language {
    /// By the extension of `path`.
    pub fn of(path: &str) -> Option<Self> {
        const EXTENSIONS: [(Language, &str); 8] = [
            (Language::Python, "py pyx"),
            (Language::Ruby, "rb cr ex exs pl pm t r jl feature"),
            (Language::Shell, "sh bash bats zsh"),
            (Language::Lua, "lua"),
            (Language::JavaScript, "js jsx mjs cjs ts tsx mts cts vue svelte"),
            (Language::Go, "go"),
            (Language::Rust, "rs"),
            (Language::CFamily, "c h cc cpp cxx hpp m mm cs fs java kt kts scala groovy swift php dart zig sol"),
        ];
        let extension = path.rsplit_once('.')?.1.to_ascii_lowercase();
        EXTENSIONS.iter().find(|(_, list)| listed(list, &extension)).map(|&(language, _)| language)
    }
}
