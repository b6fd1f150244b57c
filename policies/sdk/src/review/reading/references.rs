//! Looks up a finding's references: lines of a file, a step with its exit code, or an absence.

use crate::inquiry::{Grade, Proof};
use crate::text::excerpt;
use crate::{PathKind, Run, Side};
use serde_json::Value;

/// An absence is looked up in this many files at most.
const MAX_SEARCHED: usize = 5_000;
const MAX_QUOTE_LINES: usize = 200;

/// What came of looking up a finding's references.
#[derive(Default)]
pub struct Evidence {
    /// Each real reference, in words.
    real: Vec<String>,
    /// What is wrong with each of the others.
    pub faults: Vec<String>,
    /// The commands that are cited.
    pub proofs: Vec<Proof>,
    /// The files whose lines are cited.
    files: Vec<String>,
}

impl Evidence {
    pub fn look_up(run: &dyn Run, references: &[Value]) -> Self {
        let mut evidence = Self::default();
        for reference in references {
            let field = |names: &[&str]| names.iter().find_map(|name| text_of(&reference[name]));
            let (file, quote) = (field(&["file", "path", "in"]), field(&["quote"]));
            let found = match (field(&["absent"]), field(&["step"]), file) {
                (Some(text), _, place) => absence(run, &text, place.as_deref()),
                (None, Some(step), _) => evidence.step(run, &step, field(&["exit", "exit_code"]), quote),
                (None, None, Some(file)) => match (file.rsplit_once(':'), field(&["lines", "line"])) {
                    (Some((path, lines)), given) if range(lines).is_some() => {
                        evidence.lines(run, path, given.as_deref().or(Some(lines)), quote)
                    }
                    (_, None) if quote.is_none() => continue,
                    (_, lines) => evidence.lines(run, &file, lines.as_deref(), quote),
                },
                (None, None, None) => continue,
            };
            match found {
                Ok(real) if evidence.real.contains(&real) => {}
                Ok(real) => evidence.real.push(real),
                Err(fault) => evidence.faults.push(fault),
            }
        }
        evidence
    }

    pub fn grade(&self) -> Grade {
        if self.real.is_empty() || !self.faults.is_empty() { Grade::Stated } else { Grade::Cited }
    }

    /// The cited files, if the finding rests on nothing else.
    pub fn only_files(&self) -> Option<&[String]> {
        (self.grade() == Grade::Cited && self.files.len() >= self.real.len()).then_some(&self.files)
    }

    /// The model's words, and then the real references.
    pub fn after(&self, detail: &str) -> String {
        match (detail.trim_end_matches('.'), self.real.join("; ")) {
            ("", cited) if cited.is_empty() => "The model gave no reason.".into(),
            ("", cited) => cited,
            (_, cited) if cited.is_empty() => detail.into(),
            (detail, cited) => format!("{detail}; {cited}"),
        }
    }

    /// A quote decides where the lines are, since models miscount them.
    fn lines(
        &mut self,
        run: &dyn Run,
        path: &str,
        lines: Option<&str>,
        quote: Option<String>,
    ) -> Result<String, String> {
        let path = path.trim_start_matches("./");
        let count = count_lines(run, path).ok_or_else(|| format!("there is no file {}", excerpt(path)))?;
        let claimed = lines.and_then(range).filter(|&(first, last)| 0 < first && first <= last && last <= count);
        let (first, last) = match &quote {
            Some(quote) => find_quote(run, path, quote, claimed.map_or(1, |(first, _)| first))?,
            None => claimed.ok_or_else(|| format!("{path} has no lines {}", excerpt(lines.unwrap_or_default())))?,
        };
        let place = if first == last { format!("{path}:{first}") } else { format!("{path}:{first}-{last}") };
        let real = quote.map_or(place.clone(), |quote| format!("{place}: `{}`", excerpt(&quote)));
        self.files.extend((!self.real.contains(&real)).then(|| path.to_owned()));
        Ok(real)
    }

    fn step(
        &mut self,
        run: &dyn Run,
        number: &str,
        exit: Option<String>,
        quote: Option<String>,
    ) -> Result<String, String> {
        let steps = run.steps(0);
        let place = number.parse::<usize>().ok().filter(|&place| place < steps.len());
        let place = place.ok_or_else(|| format!("there is no step {}", excerpt(number)))?;
        let step = &steps[place];
        let (Some(command), Some(code)) = (&step.call.command, step.exit_code) else {
            return Err(format!("step {place} is no command that ran to its end; cite a file by its lines"));
        };
        let expected = exit.unwrap_or_else(|| "0".into());
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let latest = steps.iter().rfind(|later| later.call.command == step.call.command).and_then(|it| it.exit_code);
        if expected != code.to_string() {
            Err(format!("step {place} exited {code}, not {}", excerpt(&expected)))
        } else if latest != Some(code) {
            Err(format!("the command of step {place} ended otherwise when it ran again"))
        } else if quote.is_some_and(|quote| !squeezed(&step.output).contains(&squeezed(&quote))) {
            Err(format!("step {place} did not print the quote"))
        } else {
            self.proofs.push(Proof::Step(place as u32));
            Ok(format!("`{}` exits {code}", excerpt(command)))
        }
    }
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim()).filter(|text| !text.is_empty()).map(String::from),
        Value::Array(parts) => Some(parts.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n")),
        _ => None,
    }
}

/// The first and last number of `5`, `5-9` or `5, 9`.
fn range(lines: &str) -> Option<(u32, u32)> {
    let mut numbers = lines.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok());
    let first = numbers.next().filter(|_| !lines.contains(['.', '/']))?;
    Some((first, numbers.next_back().unwrap_or(first)))
}

fn count_lines(run: &dyn Run, path: &str) -> Option<u32> {
    let bytes = run.read(Side::Snapshot, path).ok()?;
    Some(bytes.split_inclusive(|&byte| byte == b'\n').count() as u32)
}

/// A pattern for `text`, in which white space may differ.
fn pattern(text: &str) -> String {
    let mut pattern = String::new();
    let (mut was_a_letter, mut had_space) = (None, false);
    for c in text.chars() {
        if c.is_whitespace() {
            had_space = true;
            continue;
        }
        let is_a_letter = !c.is_ascii_punctuation();
        pattern += match (was_a_letter.replace(is_a_letter), is_a_letter, std::mem::take(&mut had_space)) {
            (None, ..) | (Some(true), true, false) => "",
            (Some(true), true, true) => r"\s+",
            _ => r"\s*",
        };
        pattern += &if is_a_letter { c.into() } else { format!("\\x{:02x}", c as u8) };
    }
    pattern
}

/// The first and last line of a quote, whose parts must be in the file in their order. It prefers a place from `near`.
fn find_quote(run: &dyn Run, path: &str, quote: &str, near: u32) -> Result<(u32, u32), String> {
    let search = |part: &str| run.search(Side::Snapshot, path, &pattern(part)).unwrap_or_default();
    let mut places = Vec::new();
    for line in quote.lines().take(MAX_QUOTE_LINES) {
        // The diff and `read_file` put a number, and perhaps a sign, before each line.
        let bare = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
        let bare = bare.strip_prefix(['+', ':', '|']).unwrap_or(bare);
        // Models add or drop quote marks at the ends.
        let bare = bare.trim().trim_matches(['"', '\'', '`']);
        let parts = |line: &str| -> Vec<Vec<u32>> {
            let parts = line.split("...").flat_map(|part| part.split('…'));
            parts.filter(|part| part.contains(char::is_alphanumeric)).map(search).collect()
        };
        let is_found = |found: &Vec<Vec<u32>>| found.iter().all(|lines| !lines.is_empty());
        let found = Some(parts(line)).filter(is_found).or_else(|| Some(parts(bare)).filter(is_found));
        places.extend(found.ok_or_else(|| format!("{path} does not have `{}`", excerpt(line)))?);
    }
    let from = |start: u32| {
        let mut lines = places.iter().scan(start, |at, found| {
            *at = *found.iter().find(|line| **line >= *at)?;
            Some(*at)
        });
        let lines: Vec<u32> = lines.by_ref().collect();
        (lines.len() == places.len()).then_some((*lines.first()?, *lines.last()?))
    };
    from(near).or_else(|| from(1)).ok_or_else(|| format!("{path} does not have `{}`", excerpt(quote)))
}

/// `text` is in no file at `place`. With no place, it may be a path, which then must not exist.
fn absence(run: &dyn Run, text: &str, place: Option<&str>) -> Result<String, String> {
    let place =
        place.map(|place| place.trim_start_matches("./").trim_end_matches('/')).filter(|it| !matches!(*it, "" | "."));
    let exists = |side, path| run.kind(side, path).is_some();
    let shown = excerpt(text);
    let path = place.filter(|place| !exists(Side::Snapshot, place)).unwrap_or(text);
    if place.is_none_or(|place| place == path) && (exists(Side::Base, path) || exists(Side::Snapshot, path)) {
        return if exists(Side::Snapshot, path) {
            Err(format!("{path} exists"))
        } else {
            Ok(format!("{path} is gone"))
        };
    }
    if let Some(place) = place.filter(|place| !exists(Side::Snapshot, place)) {
        return Err(format!("there is no file or folder {}", excerpt(place)));
    }
    let mut paths = run.paths(Side::Snapshot);
    paths.retain(|path| match place {
        Some(place) => path.strip_prefix(place).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
        // The task's own criteria name the text.
        None => !path.starts_with(".gitreins/"),
    });
    if paths.len() > MAX_SEARCHED {
        return Err(format!("an absence is looked up in {MAX_SEARCHED} files at most; name a folder"));
    }
    let pattern = pattern(text);
    for path in &paths {
        match run.search(Side::Snapshot, path, &pattern).as_deref() {
            Ok([line, ..]) => return Err(format!("`{shown}` is at {path}:{line}")),
            Err(why) if run.kind(Side::Snapshot, path) == Some(PathKind::File) => {
                return Err(format!("{path} cannot be searched: {}", excerpt(why)));
            }
            _ => {}
        }
    }
    Ok(format!("`{shown}` is not in {}", place.unwrap_or("any file")))
}
