//! Values that this machine holds and the work does not: those of variables, ignored files and git's settings.

use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::Redactor;

/// One text to keep back.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PrivateValue {
    /// The value, after its name if it is too common to be recognised alone.
    pub text: String,
    /// The length of that name with its `=` and quotes, which stay readable.
    pub name_bytes: usize,
    /// Whether it stays readable where the work or the task spells it out too. A sure secret never does.
    pub may_be_public: bool,
}

/// What the work and the task spell out. Hiding that would keep nothing back, and would garble the evidence.
pub trait PublicText: Send + Sync {
    /// For each of `values`, whether it is public. It is asked only once a text holds them, which is rare.
    fn holds(&self, values: &[&str]) -> Vec<bool>;
}

/// Private values, ready to be found in one pass over a text.
pub struct PrivateValues {
    values: Vec<PrivateValue>,
    finder: AhoCorasick,
}

impl PrivateValues {
    /// Fails only for gigabytes of values.
    pub fn new(mut values: Vec<PrivateValue>) -> anyhow::Result<Arc<Self>> {
        values.sort_unstable();
        values.dedup_by(|later, earlier| later.text == earlier.text);
        // The default kind takes longer to build than a short run takes to search.
        let mut builder = AhoCorasick::builder();
        let finder = builder.kind(Some(AhoCorasickKind::ContiguousNFA)).build(values.iter().map(|it| &it.text))?;
        Ok(Arc::new(Self { values, finder }))
    }
}

impl Redactor {
    /// Redacts `values` from now on, but for those that `public` holds.
    pub fn learn_private(&mut self, values: &Arc<PrivateValues>, public: impl PublicText + 'static) {
        self.private = (!values.values.is_empty()).then(|| (values.clone(), Arc::new(public) as _));
    }

    pub(super) fn find_private(&self, text: &str, found: &mut Vec<Range<usize>>) {
        let Some((private, public)) = &self.private else { return };
        let (mut doubtful, mut places) = (Vec::new(), Vec::new());
        for hit in private.finder.find_overlapping_iter(text) {
            let value = &private.values[hit.pattern()];
            let place = hit.start() + value.name_bytes..hit.end();
            if value.name_bytes > 0 && text[hit.end()..].starts_with(|c: char| c.is_alphanumeric() || c == '_') {
                continue;
            } else if value.may_be_public {
                doubtful.push(value.text.as_str());
                places.push(place);
            } else {
                found.push(place);
            }
        }
        if !doubtful.is_empty() {
            let answers = places.into_iter().zip(public.holds(&doubtful));
            found.extend(answers.filter(|(_, is_public)| !is_public).map(|(place, _)| place));
        }
    }
}
