//! Which model is asked what: a cheap one first, and a strong one on doubt.

use crate::Run;

/// The model that every environment has.
pub const DEFAULT: &str = "default";
/// The usual name of a second, stronger model.
pub const STRONG: &str = "strong";

/// Names that the environment gives to models. A setting can choose among them, and cannot name a server.
pub struct Models {
    first: String,
    for_doubts: String,
}

impl Default for Models {
    fn default() -> Self {
        Self { first: DEFAULT.into(), for_doubts: STRONG.into() }
    }
}

impl Models {
    /// An error says which name is wrong.
    pub fn new(first: String, for_doubts: String) -> Result<Self, String> {
        for (setting, name) in [("model", &first), ("doubt_model", &for_doubts)] {
            if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()) {
                return Err(format!(
                    "{setting} is {name:?}, but must be a name that the environment gives to a model, such as \
                     \"{DEFAULT}\", or \"{STRONG}\" for GITREINS_LLM_STRONG_MODEL"
                ));
            }
        }
        Ok(Self { first, for_doubts })
    }

    pub(super) fn first(&self) -> &str {
        &self.first
    }

    /// The first model, unless the environment names the other.
    pub(super) fn for_doubts(&self, run: &dyn Run) -> &str {
        let is_set = self.for_doubts == DEFAULT || run.models().contains(&self.for_doubts);
        if is_set { &self.for_doubts } else { &self.first }
    }

    pub(super) fn has_a_second(&self, run: &dyn Run) -> bool {
        self.for_doubts(run) != self.first
    }

    /// A send-back drops a finding, so it needs room for another.
    pub(super) fn has_room_to_send_back(run: &dyn Run) -> bool {
        !has_spent(run, 0.9)
    }
}

/// Whether one more turn would take the run past this share of some cap.
fn has_spent(run: &dyn Run, most: f64) -> bool {
    let (caps, usage) = (run.caps(), run.usage());
    let shares = [
        caps.iterations.map(|cap| f64::from(usage.turns + 1) / cap),
        caps.time_ms.map(|cap| usage.elapsed_ms as f64 / cap as f64),
        caps.input_tokens.map(|cap| usage.input_tokens as f64 / cap as f64),
        caps.output_tokens.map(|cap| usage.output_tokens as f64 / cap as f64),
        caps.cost.zip(usage.cost).map(|(cap, cost)| cost / cap),
    ];
    shares.into_iter().flatten().any(|share| share > most)
}
