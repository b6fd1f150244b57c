//! Reads a shell line far enough to tell which programs it ran, and whose exit code it reports.

use crate::detail::is_one_of;

/// Programs that run the rest of their arguments.
const WRAPPERS: &str = "env|time|timeout|nice|nohup|exec|command|npx|bunx|xvfb-run|sh|bash|zsh|if|then|do|{";
/// Programs that do so after `run`, `exec` or `-m`.
const LAUNCHERS: &str = "uv|poetry|pipenv|pdm|hatch|bundle|python|coverage";
/// How deep `sh -c` is followed.
const MAX_NESTING: usize = 3;
/// In a line with more programs, echoed codes are not traced.
const MAX_ECHOED: usize = 64;

/// One program with its arguments.
#[derive(Clone, PartialEq)]
pub struct Simple {
    /// Without its folder or version: `.venv/bin/python3.12` is `python`.
    pub program: String,
    pub arguments: Vec<String>,
    /// The line can exit 0 although this program failed, or never ran.
    pub masked: bool,
    /// The end of its output, where a result stands, gets through what follows it.
    pub shows_its_end: bool,
    pub echo: Option<Echo>,
}

/// An `echo $?` that prints a program's exit code.
#[derive(Clone, PartialEq)]
pub struct Echo {
    /// The text around the code.
    before: String,
    after: String,
    /// How many echoes of the line print that text, and which of them this is, from 0.
    alike: usize,
    place: usize,
    /// Nothing runs after it.
    is_last: bool,
}

impl Echo {
    /// The exit code that it printed, if its line can be told from the others.
    pub fn code(&self, output: &str) -> Option<i32> {
        let code = |line: &str| {
            let rest = line.trim_end().strip_suffix(&self.after)?;
            let label = rest.trim_end_matches(|c: char| c.is_ascii_digit());
            let fits = if self.before.is_empty() { label.is_empty() } else { label.ends_with(&self.before) };
            rest[label.len()..].parse().ok().filter(|_| fits)
        };
        if self.is_last {
            return code(output.trim_end().lines().next_back()?);
        }
        let codes: Vec<_> = output.lines().filter_map(code).collect();
        codes.get(self.place).copied().filter(|_| codes.len() == self.alike)
    }

    /// The echo that reports on the program at `index`, or on the `&&` chain that it is in.
    fn of(parts: &[(Vec<String>, Joint)], index: usize) -> Option<Self> {
        let is_piped = parts[index].1 == Joint::Pipe;
        let code = if is_piped { "${PIPESTATUS[0]}" } else { "$?" };
        let text = |words: &[String]| {
            let text = words.split_first().filter(|(program, _)| *program == "echo")?.1.join(" ");
            text.split_once(code).map(|(before, after)| (before.to_owned(), after.to_owned()))
        };
        let continues = |joint| joint == Joint::Pipe || (joint == Joint::And && !is_piped);
        let at = index + 1 + parts[index..].iter().take_while(|(_, joint)| continues(*joint)).count();
        let follows = |joint| index > 0 && parts[index - 1].1 == joint;
        let is_unsure = follows(Joint::Or) || (is_piped && follows(Joint::Pipe)) || parts[index].0[0] == "!";
        let own = text(&parts.get(at)?.0).filter(|_| parts[at - 1].1 == Joint::Then && !is_unsure)?;
        let alike = |parts: &[(Vec<String>, Joint)]| {
            parts.iter().filter(|(words, _)| text(words).as_ref() == Some(&own)).count()
        };
        let (alike, place) = (alike(parts), alike(&parts[..at]));
        Some(Self { before: own.0, after: own.1, alike, place, is_last: at + 1 == parts.len() })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Joint {
    And,
    Or,
    Pipe,
    Then,
    Background,
}

pub fn programs(line: &str) -> Vec<Simple> {
    nested_programs(line, 0)
}

fn nested_programs(line: &str, depth: usize) -> Vec<Simple> {
    let mut parts = split(line);
    let (pipefail, errexit) = (line.contains("pipefail"), line.contains("set -e"));
    // What follows the last program masks nothing.
    if let Some((_, joint @ Joint::Then)) = parts.last_mut() {
        *joint = Joint::And;
    }
    let last_mask = parts
        .iter()
        .rposition(|(_, joint)| matches!(joint, Joint::Or | Joint::Background) || (*joint == Joint::Then && !errexit));
    let has_echoes = parts.len() <= MAX_ECHOED && (line.contains("$?") || line.contains("PIPESTATUS"));
    let mut programs = Vec::new();
    for (index, (words, joint)) in parts.iter().enumerate() {
        let masked = last_mask.is_some_and(|last| index <= last)
            || (*joint == Joint::Pipe && !pipefail)
            || (index > 0 && parts[index - 1].1 == Joint::Or)
            || words[0] == "!";
        let mut filters = parts[index..].windows(2).take_while(|pair| pair[0].1 == Joint::Pipe);
        let shows_its_end =
            *joint != Joint::Background && filters.all(|pair| is_one_of(name(&pair[1].0[0]), "tail|tee|cat"));
        let echo = has_echoes.then(|| Echo::of(&parts, index)).flatten();
        match unwrapped(words) {
            [flag, script, ..] if is_one_of(flag, "-c|-lc|-ec") && depth < MAX_NESTING => {
                let inner = nested_programs(script, depth + 1);
                let outer = |simple: Simple| Simple {
                    masked: masked || simple.masked,
                    shows_its_end: shows_its_end && simple.shows_its_end,
                    echo: if simple.masked { simple.echo.filter(|_| parts.len() == 1) } else { echo.clone() },
                    ..simple
                };
                programs.extend(inner.into_iter().map(outer));
            }
            [program, arguments @ ..] => {
                programs.push(Simple {
                    program: name(program).into(),
                    arguments: arguments.into(),
                    masked,
                    shows_its_end,
                    echo,
                });
            }
            [] => {}
        }
    }
    programs
}

fn name(program: &str) -> &str {
    let name = program.rsplit('/').next().unwrap_or(program);
    if name.starts_with("python") { "python" } else { name }
}

fn unwrapped(mut words: &[String]) -> &[String] {
    loop {
        words = match words {
            [first, second, rest @ ..] if is_one_of(name(first), LAUNCHERS) && is_one_of(second, "run|exec|-m") => rest,
            // `sh -n` only parses its script.
            [first, second, ..] if is_one_of(second, "-n|-v") && is_one_of(name(first), "sh|bash|command") => {
                return words;
            }
            [first, rest @ ..] if is_preamble(first) && !rest.is_empty() => rest,
            _ => return words,
        };
    }
}

/// A wrapper, one of its options, or a variable's setting.
fn is_preamble(word: &str) -> bool {
    let is_option = word.starts_with('-') && !is_one_of(word, "-c|-lc|-ec");
    let is_duration = word.trim_end_matches(['s', 'm']).parse::<u32>().is_ok();
    is_one_of(name(word), WRAPPERS) || word == "!" || word.contains('=') || is_option || is_duration
}

/// A here-document is input, not commands.
fn without_documents(script: &str) -> String {
    let (mut kept, mut lines) = (Vec::new(), script.lines());
    while let Some(line) = lines.next() {
        kept.push(line);
        if let Some((_, rest)) = line.split_once("<<").filter(|(_, rest)| !rest.starts_with('<')) {
            let end = rest.split(|c: char| !c.is_alphanumeric() && c != '_').find(|word| !word.is_empty());
            lines.find(|line| Some(line.trim()) == end);
        }
    }
    kept.join("\n")
}

/// The words of each program, with what joins it to the next. Redirections are left out.
fn split(line: &str) -> Vec<(Vec<String>, Joint)> {
    let (mut parts, mut words, mut word) = (Vec::new(), Vec::new(), String::new());
    let line = without_documents(line);
    let mut characters = line.chars().chain(['\n']).peekable();
    let mut redirected = false;
    while let Some(c) = characters.next() {
        let joint = match c {
            '\'' | '"' => {
                word.extend(characters.by_ref().take_while(|&inner| inner != c));
                continue;
            }
            '\\' => {
                word.extend(characters.next().filter(|&next| next != '\n'));
                continue;
            }
            '>' | '<' => {
                characters.next_if_eq(&'&');
                words.extend(Some(std::mem::take(&mut word)).filter(|word| word.len() > 1));
                redirected = true;
                continue;
            }
            '&' if characters.peek() == Some(&'>') => None,
            '&' if characters.next_if_eq(&'&').is_some() => Some(Joint::And),
            '|' if characters.next_if_eq(&'|').is_some() => Some(Joint::Or),
            '|' => Some(Joint::Pipe),
            '&' => Some(Joint::Background),
            ';' | '\n' => Some(Joint::Then),
            ' ' | '\t' | '(' | ')' => None,
            '#' if word.is_empty() => characters.find(|&c| c == '\n').map(|_| Joint::Then),
            _ => {
                word.push(c);
                continue;
            }
        };
        if !word.is_empty() {
            let finished = std::mem::take(&mut word);
            words.extend((!std::mem::take(&mut redirected)).then_some(finished));
        }
        if let Some(joint) = joint.filter(|_| !words.is_empty()) {
            parts.push((std::mem::take(&mut words), joint));
        }
    }
    parts
}
