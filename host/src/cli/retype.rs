//! Commands that the output suggests, written so that they work when pasted into a shell.

use gitreins_core::text;
use gitreins_judge::Target;

use crate::secrets;

/// The `judge` command for `target`, on one line.
pub fn judge(target: &Target, flags: &[&str]) -> String {
    let mut words: Vec<String> = flags.iter().map(|flag| quoted(flag)).collect();
    if let Target::Given(subject) = target {
        if !matches!(Target::given(None, None, subject.criteria.clone(), &secrets::redactor()), Target::Given(it) if it.title == subject.title)
        {
            words.push(format!("--title={}", quoted(&subject.title)));
        }
        words.extend(subject.criteria.iter().map(|criterion| format!("--criterion {}", quoted(criterion))));
    }
    match quoted(target.id()) {
        _ if matches!(target, Target::Branch(_)) => words.insert(0, "--no-task".into()),
        id if target.id().starts_with('-') => words.push(format!("-- {id}")),
        id => words.insert(0, id),
    }
    format!("gitreins-host judge {}", words.join(" "))
}

fn quoted(word: &str) -> String {
    let word = secrets::redact(word);
    let is_unprintable = |c: char| c.is_control() || text::drives_a_terminal(c);
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/".contains(c)) {
        return word.into_owned();
    }
    if !word.contains(is_unprintable) {
        return format!("'{}'", word.replace('\'', r"'\''"));
    }
    let escaped = word.chars().map(|c| match c {
        '\\' | '\'' => format!("\\{c}"),
        c if is_unprintable(c) => {
            c.to_string().bytes().map(|byte| format!("\\x{byte:02x}")).collect::<Vec<_>>().concat()
        }
        c => c.to_string(),
    });
    format!("$'{}'", escaped.collect::<String>())
}
