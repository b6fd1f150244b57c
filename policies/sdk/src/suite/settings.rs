//! The settings of the experiments.

const MAX_MUTANTS: u32 = 50;

/// The settings of a [`Suite`](super::Suite).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Files, folders and globs that hold tests, beside those that their names give away; none by default.
    pub test_paths: Vec<String>,
    /// Files, folders and globs that hold code, whatever their names suggest; none by default.
    pub code_paths: Vec<String>,
    /// The most mutants that one sentence tries, from 1 to 50; 8 by default.
    pub mutants: u32,
    /// One sentence starts no further trial of a hunk or a mutant after this time; 600 by default.
    pub mutant_seconds: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { test_paths: Vec::new(), code_paths: Vec::new(), mutants: 8, mutant_seconds: 600 }
    }
}

impl Settings {
    /// An error says which setting is wrong.
    pub fn validate(&self) -> Result<(), String> {
        if !(1..=MAX_MUTANTS).contains(&self.mutants) {
            return Err(format!("mutants is {}, but must be from 1 to {MAX_MUTANTS}", self.mutants));
        }
        if self.mutant_seconds == 0 {
            return Err("mutant_seconds must be at least 1".into());
        }
        Ok(())
    }
}
