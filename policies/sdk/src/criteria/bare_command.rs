//! Commands typed without backticks. Only those of known tools count, and only those that build or check.

use crate::text::listed;
use crate::{Run, Side};

/// A tool with its subcommands, and the files of which one must be in the root for it to be meant there.
const TOOLS: [(&str, &str); 15] = [
    ("go build|vet|test", "go.mod go.work"),
    ("golangci-lint run", "go.mod go.work"),
    ("cargo build|check|test|clippy|fmt", "Cargo.toml"),
    ("cargo nextest run", "Cargo.toml"),
    ("npm|pnpm|yarn test", "package.json"),
    ("npm|pnpm|yarn run test|lint|build|check|typecheck", "package.json"),
    ("pnpm|yarn lint|build|typecheck", "package.json"),
    ("npx tsc|eslint|jest", "package.json"),
    ("make test|check|lint|build|verify|vet", "Makefile makefile GNUmakefile"),
    ("mvn test|verify", "pom.xml"),
    ("gradle|gradlew build|test|check", "build.gradle build.gradle.kts settings.gradle settings.gradle.kts"),
    ("pytest", ""),
    ("python|python3 -m pytest|unittest|mypy", ""),
    ("ruff check", ""),
    ("mypy", ""),
];
/// After one of these, even a plain word is an argument.
const FLAGS_WITH_A_VALUE: &str = "-p --package --test --bin --features -D -k -m -run -tags -s";
const REWRITING_FLAGS: &str = "--fix -fix --write -u -update --update --updateSnapshot --snapshot-update --watch";

/// The command with which `text` starts, and what follows it. It ends at the first word that reads as prose.
pub(super) fn split(text: &str) -> Option<(&str, &str)> {
    let words: Vec<&str> = text.split(' ').collect();
    let mut count = one_command(&words)?;
    while words.get(count) == Some(&"&&") {
        count += 1 + one_command(&words[count + 1..])?;
    }
    let (command, rest) = text.split_at(words[..count].iter().map(|word| word.len() + 1).sum::<usize>() - 1);
    Some((command, rest.trim_start()))
}

/// How many of `words` make one command.
fn one_command(words: &[&str]) -> Option<usize> {
    let (head, _) = tool_of(words)?;
    let is_an_argument = |&at: &usize| {
        let word = words[at];
        let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=+".contains(c));
        let is_prose =
            word.trim_end_matches(['.', ':']).chars().all(char::is_alphanumeric) && !matches!(word, "." | "..");
        // "11/11 packages" is a count, and "-p 1" is not.
        let is_a_count = word.starts_with(|c: char| c.is_ascii_digit());
        let follows_a_flag = words[at - 1].starts_with('-') && !words[at - 1].contains('=');
        let is_a_value = listed(FLAGS_WITH_A_VALUE, words[at - 1]) || (is_a_count && follows_a_flag);
        is_plain && !matches!(word, "" | "-" | "+" | "=") && (is_a_value || !(is_prose || is_a_count))
    };
    let count = head + (head..words.len()).take_while(is_an_argument).count();
    let (has, arguments) = (|wanted: &str| words[..count].contains(&wanted), &words[head..count]);
    let is_whole = match words[0].rsplit('/').next()? {
        // With one package, it would leave a program in the work.
        "go" if has("build") => arguments.iter().any(|word| word.ends_with("/...")),
        // "go vet" in prose stands for `go vet ./...`, which is another command.
        "go" => arguments.iter().any(|word| word.starts_with('.')),
        _ if has("mypy") || has("eslint") => arguments.iter().any(|word| !word.starts_with('-')),
        _ if has("fmt") => has("--check"),
        _ if has("tsc") => has("--noEmit"),
        _ => true,
    };
    (is_whole && !arguments.iter().any(|word| listed(REWRITING_FLAGS, word))).then_some(count)
}

/// The number of words that name the tool, and the files that it needs.
fn tool_of(words: &[&str]) -> Option<(usize, &'static str)> {
    let program = words.first()?;
    let is_plain = program.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    let program = program.rsplit('/').next().filter(|_| is_plain)?;
    TOOLS.iter().find_map(|(tool, files)| {
        let mut typed = [program].into_iter().chain(words[1..].iter().copied());
        let fits = |choices: &str| typed.next().is_some_and(|word| crate::text::is_one_of(word, choices));
        tool.split(' ').all(fits).then(|| (tool.split(' ').count(), *files))
    })
}

/// False if the project lies in some folder, where the writer must have meant the command to run.
pub(super) fn is_for_the_root(run: &dyn Run, command: &str) -> bool {
    command.split(" && ").all(|command| {
        let files = tool_of(&Vec::from_iter(command.split(' '))).map_or("", |(_, files)| files);
        let is_there = |file| [Side::Snapshot, Side::Base].iter().any(|&side| run.kind(side, file).is_some());
        files.is_empty() || files.split(' ').any(is_there)
    })
}
