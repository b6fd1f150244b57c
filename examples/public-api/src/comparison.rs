//! Compares the definitions of the changed modules on the base and now.

use std::collections::BTreeSet;

use gitreins_policy::source::{Grammar, Language, paths};
use gitreins_policy::{Run, Side};

use crate::api::{Api, Definition};
use crate::source_text::SourceText;

/// What a change does to the public API. Each list holds sentences for people.
#[derive(Default)]
pub struct Comparison {
    /// Public definitions that are removed or changed.
    pub broken: Vec<String>,
    /// Changes that may or may not reach the API.
    pub unknown: Vec<String>,
    pub added: Vec<String>,
    /// How many public definitions are as they were.
    pub kept: usize,
}

impl Comparison {
    /// Of every changed source file that no pattern in `private` names.
    pub fn of(run: &dyn Run, private: &[String]) -> Self {
        let is_source = |path: &String| {
            (Grammar::of(path).is_some() || Language::of(path).is_some())
                && !private.iter().any(|pattern| paths::matches(pattern, path))
        };
        let changed = run.changes().into_iter().map(|change| change.path).filter(is_source);
        let modules: BTreeSet<_> = changed.map(|path| module_of(&path)).collect();
        let [before, now] = [Side::Base, Side::Snapshot].map(|side| {
            let files = run.paths(side).into_iter().map(|path| (module_of(&path), path));
            (side, files.filter(|(module, path)| modules.contains(module) && is_source(path)).collect::<Vec<_>>())
        });

        let mut comparison = Self::default();
        for module in &modules {
            let read = |(side, files): &(Side, Vec<(String, String)>)| {
                let mut api = Api::default();
                for (_, path) in files.iter().filter(|(other, _)| other == module) {
                    let when = if *side == Side::Base { " on the base" } else { "" };
                    api.read(run, *side, path).map_err(|cause| format!("{path} cannot be read{when}: {cause}"))?;
                }
                Ok(api)
            };
            match (read(&before), read(&now)) {
                (Ok(before), Ok(now)) => comparison.add(&before, &now),
                (Err(cause), _) | (_, Err(cause)) => comparison.unknown.push(cause),
            }
        }
        comparison
    }

    fn add(&mut self, before: &Api, now: &Api) {
        let mut gained_unread_code = false;
        for (path, old) in &before.unread {
            let new = now.unread.get(path).cloned().unwrap_or_default();
            gained_unread_code |= new.tokens.len() > old.tokens.len();
            if new.tokens != old.tokens {
                let difference = from_to(&old.shown, &new.shown);
                self.unknown.push(format!("{path}: code outside its definitions changed {difference}"));
            }
        }

        let (was_public, is_public) = (before.public_names(), now.public_names());
        let is_reachable = now.reachable_names();
        for name in before.reachable_names() {
            let (old, new) = (&before.definitions[name], now.definitions.get(name));
            let subject = format!("{}: `{}`", old.path, name.join("."));
            let difference = match new {
                // The owner's own difference covers its members.
                None if name.len() > 1 && was_removed(&name[..name.len() - 1], before, now) => continue,
                None if gained_unread_code => Difference::Unknown("is no longer defined here".into()),
                None => Difference::Certain("is removed".into()),
                Some(new) => match compare(old, new) {
                    Some(difference) => difference,
                    None if was_public.contains(name) && !is_public.contains(name) => {
                        let what = "is no longer public".into();
                        if is_reachable.contains(name) { Difference::Unknown(what) } else { Difference::Certain(what) }
                    }
                    None => {
                        self.kept += usize::from(was_public.contains(name));
                        continue;
                    }
                },
            };
            match difference {
                Difference::Certain(what) if was_public.contains(name) && (old.is_public || new.is_some()) => {
                    self.broken.push(format!("{subject} {what}"));
                }
                Difference::Certain(what) => self.unknown.push(format!("{subject}, which public code names, {what}")),
                Difference::Unknown(what) => self.unknown.push(format!("{subject} {what}")),
            }
        }
        for &name in is_public.difference(&was_public) {
            self.added.push(format!("{}: `{}` is added", now.definitions[name].path, name.join(".")));
        }
    }
}

/// Go's definitions belong to their folder, and may move between its files.
fn module_of(path: &str) -> String {
    match path.ends_with(".go") {
        true => format!("{}*.go", path.trim_end_matches(|letter| letter != '/')),
        false => path.into(),
    }
}

fn was_removed(name: &[String], before: &Api, now: &Api) -> bool {
    let is_defined = |api: &Api| api.definitions.get(name).is_some_and(|it| !it.signatures.is_empty());
    is_defined(before) && !is_defined(now)
}

/// The end of a sentence about a definition.
enum Difference {
    Certain(String),
    Unknown(String),
}

fn compare(old: &Definition, new: &Definition) -> Option<Difference> {
    let describe = |texts: &[SourceText]| texts.iter().map(|text| text.shown.as_str()).collect::<Vec<_>>().join(" / ");
    let signatures = |definition: &Definition| -> BTreeSet<_> {
        definition.signatures.iter().map(|text| text.tokens.clone()).collect()
    };
    let values = |definition: &Definition| -> BTreeSet<_> { definition.values.iter().map(shape).collect() };

    if !old.signatures.is_empty() && signatures(old) != signatures(new) {
        if new.signatures.is_empty() {
            return Some(Difference::Unknown("is now defined elsewhere".into()));
        }
        let what = format!("changed {}", from_to(&describe(&old.signatures), &describe(&new.signatures)));
        // In `parse = wrap(_parse)`, the signature is hidden in the value.
        let is_read = old.values.is_empty() == new.values.is_empty();
        return Some(if is_read { Difference::Certain(what) } else { Difference::Unknown(what) });
    }
    (values(old) != values(new)).then(|| {
        Difference::Unknown(format!("changed its value {}", from_to(&describe(&old.values), &describe(&new.values))))
    })
}

/// A value's tokens. A new number, text or truth value in place of an old one leaves the API as it was.
fn shape(value: &SourceText) -> Vec<String> {
    let kind = match value.tokens.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [number] | [number, ".", _] if number.starts_with(|first: char| first.is_ascii_digit()) => "0",
        [text] if text.starts_with('"') => "\"\"",
        ["true" | "false" | "True" | "False"] => "true",
        _ => return value.tokens.clone(),
    };
    vec![kind.into()]
}

/// Both texts, each cut to the part around their first difference.
fn from_to(old: &str, new: &str) -> String {
    const LENGTH: usize = 120;
    let shared = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    let start = if shared < LENGTH * 2 / 3 { 0 } else { shared - LENGTH / 3 };
    let cut = |text: &str| {
        if text.is_empty() {
            return "nothing".into();
        }
        let part: String = text.chars().skip(start).take(LENGTH).collect();
        let dots = |is_cut| if is_cut { "…" } else { "" };
        format!("`{}{part}{}`", dots(start > 0), dots(text.chars().count() > start + LENGTH))
    };
    format!("from {} to {}", cut(old), cut(new))
}
