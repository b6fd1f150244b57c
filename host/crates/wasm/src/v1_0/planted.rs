//! Files that the model wrote into the repository are no evidence for its own findings. A 1.0 policy lacks the facts
//! to see that, so this rule is applied for it. It is as frozen as those policies are.
//!
//! Builds and tests leave files all the time, so only those that a command of the model wrote by name count.

use gitreins_core::finding::Status;
use gitreins_core::policy::{Facts, GivenRuling, Origin, Step};

/// Makes unverified each pass that may rest on such a file.
pub fn discount(ruling: &mut GivenRuling, facts: &Facts) {
    let planted = Planted::find(&facts.steps, facts.created.iter().map(|file| file.path.as_str()));
    let passes = ruling.findings.iter_mut().filter(|finding| finding.status == Status::Pass);
    for finding in passes.filter(|finding| facts.open.contains(&finding.criterion)) {
        let criterion = &facts.criteria()[finding.criterion as usize - 1];
        let Some(path) = planted.behind([criterion, &finding.detail]) else { continue };
        finding.status = Status::Unverified;
        finding.detail =
            format!("found to pass, but that may rest on {path}, which the model wrote: {}", finding.detail);
        ruling.reason = Some("planted_evidence".into());
        ruling.message.get_or_insert(format!("the model itself wrote {path}"));
    }
}

struct Planted<'a> {
    paths: Vec<&'a str>,
    /// A file after whose writing a command that had failed succeeded.
    remedy: Option<&'a str>,
}

fn writes(command: &str, path: &str) -> bool {
    if !command.contains(path) {
        return false;
    }
    let spaced = command.replace('>', " > ");
    let words: Vec<&str> = spaced.split(|c: char| c.is_whitespace() || ";&|()\"'".contains(c)).collect();
    let words: Vec<&str> = words.into_iter().filter(|word| !word.is_empty() && !word.starts_with('-')).collect();
    let is_path = |word: &str| word == path || word.strip_suffix(path).is_some_and(|folder| folder.ends_with('/'));
    (0..words.len())
        .filter(|&at| is_path(words[at]))
        .any(|at| matches!(words[..at], [.., ">" | "tee" | "touch"] | [.., "cp" | "mv" | "ln" | "install", _]))
}

impl<'a> Planted<'a> {
    fn find(steps: &[Step], created: impl Iterator<Item = &'a str>) -> Self {
        let ran = steps.iter().filter(|step| step.origin == Origin::Model);
        let ran: Vec<(&str, i32)> = ran.filter_map(|step| step.call.command.as_deref().zip(step.exit_code)).collect();
        let mut planted = Self { paths: Vec::new(), remedy: None };
        for path in created {
            let Some(at) = ran.iter().position(|(command, _)| writes(command, path)) else { continue };
            let (before, after) = ran.split_at(at);
            // Running a command again with its output kept in a file mends nothing.
            let is_log = |failed: &str| after[0].0.starts_with(failed);
            let now_succeeds =
                |failed: &str| after.iter().any(|&(command, code)| code == 0 && command.contains(failed));
            if before.iter().any(|&(command, code)| code != 0 && !is_log(command) && now_succeeds(command)) {
                planted.remedy.get_or_insert(path);
            }
            planted.paths.push(path);
        }
        planted
    }

    fn behind(&self, texts: [&str; 2]) -> Option<&'a str> {
        let in_a_name = |c: char| c.is_alphanumeric() || "_-./".contains(c);
        let words = texts.into_iter().flat_map(|text| text.split(|c| !in_a_name(c)));
        let mut names = words.map(|word| word.trim_start_matches("./").trim_end_matches('.'));
        names.find_map(|name| self.paths.iter().find(|path| **path == name).copied()).or(self.remedy)
    }
}
