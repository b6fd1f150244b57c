//! What each command in the record was for, and whether it really succeeded.

use gitreins_policy::Step;

use crate::detail::is_one_of;
use crate::record::{Output, Record};
use crate::results::Results;
use crate::shell::{self, Simple};

/// Programs that look at files or print, and so never test or build anything.
const INERT: &str = "ls|echo|printf|cat|head|tail|grep|egrep|rg|find|wc|sed|awk|sort|uniq|tee|cut|tr|true|false|test|[|\
    cd|pwd|which|type|command|stat|file|git|diff|tree|sleep|touch|mkdir|cp|mv|rm|chmod|export|set|pgrep|ps|sh|bash|\
    pip|pip3|nl|xargs|exit";
/// Arguments with which a tool only describes or prepares.
const DRY: &str = "--version|--help|-h|version|--collect-only|--co|--list|-list|--listTests|--dry-run";
const PICKERS: &str = "-k|-run|--lf|--last-failed|--testNamePattern|--grep|--filter|--tests|-Dtest";
const TEST_WORDS: &str = "test|tests|pytest|unittest|doctest|nextest|ctest|gotestsum|jest|vitest|mocha|rspec|spec|\
    phpunit|tox|nox|bats|check|verify|ci|e2e";
const BUILD_WORDS: &str = "build|compile|compileall|make|cmake|ninja|tsc|gcc|g|cc|clang|javac|rustc|mvn|gradle|gradlew|\
    cargo|go|package";
const LINT_WORDS: &str = "lint|clippy|ruff|flake8|pylint|eslint|vet|mypy|pyright|tsc|typecheck|fmt|gofmt|black|\
    prettier|rubocop|shellcheck|staticcheck|checkstyle|phpcs";

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Tests,
    Build,
    Lint,
}

/// One program in one step.
#[derive(Clone)]
pub struct Ran<'a> {
    pub step: &'a Step,
    pub simple: &'a Simple,
    /// Its line had stashed the work, so it shows only what the earlier code does.
    pub without_the_work: bool,
    /// No other program of its line can have printed a test's result.
    is_alone: bool,
    output: &'a Output,
}

/// Every program that was started, oldest first.
pub fn all<'a>(record: &'a Record) -> Vec<Ran<'a>> {
    let mut runs = Vec::new();
    for output in record.outputs {
        let step = &output.step;
        if step.state == "skipped" || (step.exit_code.is_none() && step.state != "timed-out") {
            continue;
        }
        let programs = output.programs();
        let is_alone = programs.iter().filter(|simple| !is_inert(simple)).count() == 1;
        let mut without_the_work = false;
        for simple in programs {
            if simple.program == "git" && simple.arguments.first().is_some_and(|word| word == "stash") {
                without_the_work = !simple.arguments.iter().any(|word| is_one_of(word, "pop|apply|list|show"));
            }
            runs.push(Ran { step, simple, without_the_work, is_alone, output });
        }
    }
    runs
}

pub fn is_inert(simple: &Simple) -> bool {
    is_one_of(&simple.program, INERT)
}

pub fn is_search(step: &Step) -> bool {
    let greps = |line| shell::programs(line).iter().any(|simple| is_one_of(&simple.program, "grep|egrep|rg|git"));
    step.state == "done" && (step.call.tool == "search_pattern" || step.call.command.as_deref().is_some_and(greps))
}

impl Ran<'_> {
    pub fn line(&self) -> &str {
        self.step.call.command.as_deref().unwrap_or_default()
    }

    pub fn serves(&self, purpose: Purpose) -> bool {
        let Simple { program, arguments, .. } = self.simple;
        let is_guard = |id| self.step.origin == "guard" && self.step.call.tool == id;
        if is_guard("tests") || is_guard("lint") {
            let decides = !is_one_of(program, "head|tail|tee|echo|true|cd") || self.output.only_prints();
            return decides && is_guard(if purpose == Purpose::Lint { "lint" } else { "tests" });
        }
        if self.is_inert() || self.is_dry() {
            return false;
        }
        if self.is_inline() {
            return purpose != Purpose::Lint && self.line().contains("assert");
        }
        let subjects = [program]
            .into_iter()
            .chain(arguments.iter().filter(|word| !word.starts_with('-') || *word == "--test").take(2));
        let parts: Vec<_> = subjects.flat_map(|word| word.split(|c: char| !c.is_alphanumeric())).collect();
        let mentions = |list| parts.iter().any(|part| is_one_of(part, list));
        let only_compiles = arguments.iter().any(|word| word == "--no-run")
            || is_one_of(program, "py_compile|compileall")
            || arguments.first().is_some_and(|word| word == "build" || (program == "cargo" && word == "check"));
        let tests =
            !only_compiles && !mentions(LINT_WORDS) && (mentions(TEST_WORDS) || self.results().passed.is_some());
        match purpose {
            Purpose::Tests => tests,
            Purpose::Build => tests || mentions(BUILD_WORDS),
            Purpose::Lint => mentions(LINT_WORDS),
        }
    }

    /// Whether it succeeded at more than looking at files.
    pub fn did_work(&self) -> bool {
        !self.is_inert() && self.fault().is_none()
    }

    pub fn is_inert(&self) -> bool {
        is_inert(self.simple)
    }

    pub fn is_grep(&self) -> bool {
        let Simple { program, arguments, .. } = self.simple;
        is_one_of(if program == "git" { arguments.first().unwrap_or(program) } else { program }, "grep|egrep|rg")
    }

    /// The program's own exit code, unless the line hides it.
    pub fn code(&self) -> Option<i32> {
        let echoed = self.simple.echo.as_ref().and_then(|echo| echo.code(&self.step.output));
        echoed.or(self.step.exit_code.filter(|_| !self.simple.masked))
    }

    /// Whether it runs only the tests that match a name. A guard is the project's own choice of suite.
    pub fn picks_tests(&self) -> bool {
        let picks = |word: &String| word.contains("::") || is_one_of(word.split('=').next().unwrap_or(word), PICKERS);
        self.step.origin != "guard" && self.simple.arguments.iter().any(picks)
    }

    /// A script written on the command line, as with `python -c`.
    pub fn is_inline(&self) -> bool {
        self.simple.arguments.first().is_some_and(|flag| is_one_of(flag, "-c|-e|-"))
    }

    pub fn is_dry(&self) -> bool {
        let Simple { program, arguments, .. } = self.simple;
        let mut subcommands =
            arguments.iter().take_while(|word| !word.starts_with('-') && *word != "test" && *word != "run");
        arguments.iter().any(|word| is_one_of(word, DRY) || (program == "make" && word == "-n"))
            || subcommands.any(|word| is_one_of(word, "install|add") || (program == "npm" && word == "ci"))
    }

    /// Why this run does not show that its program succeeded.
    pub fn fault(&self) -> Option<String> {
        let results = || self.results();
        let only_tests = || self.is_alone && self.serves(Purpose::Tests);
        let problem = match (self.code(), self.step.exit_code) {
            (_, None) => "timed out".into(),
            (Some(0), _) if only_tests() && (results().tests.some_failed() || results().broke_off()) => {
                format!("exited 0, but its output says: {}", results().tests)
            }
            (Some(0), _) => return None,
            (Some(code), _) => format!("exited {code}"),
            (None, _) if results().shows_failure => "hides its exit code, and its output shows a failure".into(),
            (None, _) if self.has_summed_up() => return None,
            (None, _) => "hides its exit code; run it with no pipe and nothing after it".into(),
        };
        Some(format!("`{}` {problem}", self.line()))
    }

    pub fn results(&self) -> &Results {
        self.output.results()
    }

    /// Whether it is a run of tests in which none passed, as there were none or all were skipped.
    pub fn ran_no_tests(&self) -> bool {
        self.serves(Purpose::Tests) && self.results().passed == Some(0)
    }

    /// Whether the output ends in a summary of passed tests that can be this program's.
    fn has_summed_up(&self) -> bool {
        let is_echoed = self.line().contains(" passed") || self.line().contains(" passing");
        let lacks_it = |line: &str| {
            line.contains(&self.simple.program)
                && (line.ends_with(": not found")
                    || line.contains("No module named")
                    || line.ends_with("command not found"))
        };
        self.simple.shows_its_end
            && self.serves(Purpose::Tests)
            && self.results().shows_passes()
            && !is_echoed
            && !self.step.output.lines().any(lacks_it)
    }
}
