//! Turns a `run` template into a shell command that holds no value, only references to environment variables.
//!
//! The shell does not parse what a variable expands to, so a value stays text. Following the quotes only decides
//! how the reference is spelled, so that the value arrives whole and as one word.

use std::iter::Peekable;
use std::str::Chars;

use anyhow::{Result, bail};

use super::template::{Part, Template, Variable};

/// Stands for a value while the quotes are followed. No command can hold it.
const HOLE: char = '\0';

#[derive(Clone, Debug, PartialEq)]
pub struct Script {
    pub command: String,
    /// The environment variables that the command refers to.
    pub values: Vec<(String, Variable)>,
}

impl Script {
    /// A command that is run as written.
    pub fn literal(command: &str) -> Self {
        Self { command: command.into(), values: Vec::new() }
    }

    pub fn compile(template: Template) -> Result<Self> {
        let (mut source, mut values) = (String::new(), Vec::new());
        for part in template.0 {
            match part {
                Part::Text(text) if text.contains(HOLE) => bail!("a command cannot hold a NUL character"),
                Part::Text(text) => source.push_str(&text),
                Part::Value(variable) => {
                    source.push(HOLE);
                    values.push((variable_name(values.len()), variable));
                }
            }
        }
        if values.is_empty() {
            return Ok(Self::literal(&source));
        }
        let mut rewriter = Rewriter::default();
        rewriter.follow(&source, Quoting::Bare)?;
        Ok(Self { command: rewriter.command, values })
    }
}

fn variable_name(index: usize) -> String {
    format!("GITREINS_VALUE_{index}")
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Bare,
    /// Within `( )` or `$( )`.
    Parentheses,
    Backticks,
    Arithmetic,
    Single,
    Double,
    /// The body of a here-document.
    Document,
}

impl Quoting {
    fn is_code(self) -> bool {
        matches!(self, Self::Bare | Self::Parentheses | Self::Backticks)
    }
}

/// A here-document whose body starts on the next line.
struct Document {
    /// Where its delimiter stands in the command.
    place: std::ops::Range<usize>,
    delimiter: String,
    quoted: bool,
    strips_tabs: bool,
}

#[derive(Default)]
struct Rewriter {
    command: String,
    holes: usize,
}

type Source<'a> = Peekable<Chars<'a>>;

impl Rewriter {
    fn follow(&mut self, source: &str, outermost: Quoting) -> Result<()> {
        let mut source = source.chars().peekable();
        let (mut open, mut documents) = (Vec::new(), Vec::new());
        while let Some(c) = source.next() {
            let within = open.last().copied().unwrap_or(outermost);
            if c == HOLE {
                self.refer(within)?;
                continue;
            }
            let starts_a_word = self.command.is_empty() || self.command.ends_with(ends_a_word);
            if matches!(c, '\\' | '$') && within != Quoting::Single && source.peek() == Some(&HOLE) {
                // It would act on the reference.
                self.command.push('\\');
                self.command.push(c);
                continue;
            }
            self.command.push(c);
            match (c, within) {
                ('\'', Quoting::Single) | ('"', Quoting::Double) | ('`', Quoting::Backticks) => drop(open.pop()),
                (')', Quoting::Parentheses | Quoting::Arithmetic) => drop(open.pop()),
                (_, Quoting::Single) => {}
                ('\\', _) => self.command.extend(source.next()),
                ('`', _) => open.push(Quoting::Backticks),
                ('$', _) if self.take(&mut source, '(') => {
                    let is_sum = source.peek() == Some(&'(');
                    open.push(if is_sum { Quoting::Arithmetic } else { Quoting::Parentheses });
                }
                ('(' | '"', Quoting::Arithmetic) => open.extend((c == '(').then_some(Quoting::Arithmetic)),
                _ if !within.is_code() => {}
                ('\'', _) => open.push(Quoting::Single),
                ('"', _) => open.push(Quoting::Double),
                ('(', _) => open.push(Quoting::Parentheses),
                ('#', _) if starts_a_word => self.comment(&mut source)?,
                ('<', _) if self.take(&mut source, '<') && !self.take(&mut source, '<') => {
                    documents.push(self.document_head(&mut source)?);
                }
                ('\n', _) if outermost == Quoting::Bare => {
                    for document in documents.drain(..) {
                        self.document_body(&mut source, document)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Copies the next character if it is `expected`.
    fn take(&mut self, source: &mut Source, expected: char) -> bool {
        source.next_if_eq(&expected).inspect(|&c| self.command.push(c)).is_some()
    }

    fn refer(&mut self, within: Quoting) -> Result<()> {
        let name = variable_name(self.holes);
        self.holes += 1;
        self.command.push_str(&match within {
            Quoting::Bare | Quoting::Parentheses | Quoting::Backticks => format!("\"${{{name}}}\""),
            Quoting::Double | Quoting::Document => format!("${{{name}}}"),
            Quoting::Single => format!("'\"${{{name}}}\"'"),
            Quoting::Arithmetic => bail!("a template cannot stand in `$(( ))`, where the shell would evaluate it"),
        });
        Ok(())
    }

    fn comment(&mut self, source: &mut Source) -> Result<()> {
        while let Some(c) = source.next_if(|&c| c != '\n') {
            match c {
                HOLE => self.refer(Quoting::Document)?,
                _ => self.command.push(c),
            }
        }
        Ok(())
    }

    fn document_head(&mut self, source: &mut Source) -> Result<Document> {
        let strips_tabs = self.take(source, '-');
        while self.take(source, ' ') || self.take(source, '\t') {}
        let start = self.command.len();
        let (mut delimiter, mut quoted, mut quote) = (String::new(), false, None);
        while let Some(c) = source.next_if(|&c| quote.is_some() || !ends_a_word(c)) {
            self.command.push(c);
            match c {
                HOLE => bail!("a template cannot be the delimiter of a here-document"),
                _ if quote == Some(c) => quote = None,
                '\'' | '"' if quote.is_none() => (quote, quoted) = (Some(c), true),
                '\\' if quote.is_none() => quoted = true,
                _ => delimiter.push(c),
            }
        }
        Ok(Document { place: start..self.command.len(), delimiter, quoted, strips_tabs })
    }

    fn document_body(&mut self, source: &mut Source, document: Document) -> Result<()> {
        let (mut body, mut last_line) = (String::new(), String::new());
        while source.peek().is_some() {
            let line: String = source.take_while(|&c| c != '\n').collect();
            let bare = if document.strips_tabs { line.trim_start_matches('\t') } else { &line };
            if bare == document.delimiter {
                last_line = line + "\n";
                break;
            }
            body.extend([&line, "\n"]);
        }
        if !body.contains(HOLE) {
            self.command.push_str(&body);
        } else if document.quoted {
            self.unquote(&document)?;
            self.follow(&body.replace('\\', "\\\\").replace('$', "\\$").replace('`', "\\`"), Quoting::Document)?;
        } else {
            self.follow(&body, Quoting::Document)?;
        }
        self.command.push_str(&last_line);
        Ok(())
    }

    /// A quoted here-document expands nothing, so it becomes a plain one, whose own text the caller escapes.
    fn unquote(&mut self, Document { place, delimiter, .. }: &Document) -> Result<()> {
        if delimiter.is_empty() || !delimiter.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c)) {
            bail!("a quoted here-document that holds a template needs a plain word, such as 'EOF', as its delimiter");
        }
        // Padding keeps the places of other delimiters on this line.
        self.command.replace_range(place.clone(), &format!("{delimiter:>0$}", place.len()));
        Ok(())
    }
}

fn ends_a_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const AWKWARD: &str = "it's  \"*\" $(echo ran) `echo ran`; \\n $HOME\nEOF\n{{ task.id }}";

    /// Commands with `@` for the template, and what they print with `@` for its value.
    const CASES: [(&str, &str); 16] = [
        ("printf '[%s]' @", "[@]"),
        ("printf '[%s]' a@@b", "[a@@b]"),
        ("printf '[%s]' \"it's @\" 'say \"@\"'", "[it's @][say \"@\"]"),
        ("printf '[%s]' \"\\\"@\" \\'@", "[\"@]['@]"),
        ("printf '[%s]' \"$(printf '<%s>' @ '@' \"@\")\"", "[<@><@><@>]"),
        ("printf '[%s]' \"`printf '<%s>' @`\"", "[<@>]"),
        ("printf '[%s]' \"${UNSET:-@}\" ${UNSET:-@}", "[@][@]"),
        ("printf '[%s]' $@ \"$@\" \"\\@\"", "[$@][$@][\\@]"),
        ("# don't @\nprintf '[%s]' a#'@' $((1 << (2)))\nprintf '[%s]' @", "[a#@][4][@]"),
        ("case x in x) printf '[%s]' @;; esac", "[@]"),
        ("cat <<EOF\n'@' \"@\" $(printf '<%s>' @)\nEOF\nprintf '[%s]' @", "'@' \"@\" <@>\n[@]"),
        ("cat <<'EOF'\n$HOME `x` \\\n$@ \\@\nEOF\n", "$HOME `x` \\\n$@ \\@\n"),
        ("cat <<-\"EOF\" | cat\n\t@\n\tEOF", "@\n"),
        ("cat <<\\A; cat << 'B'\n@\nA\n$x @\nB", "@\n$x @\n"),
        ("cat <<'EOF'\ndon't\nEOF\nprintf '[%s]' @", "don't\n[@]"),
        ("(printf '[%s]' '@') # @", "[@]"),
    ];

    fn compile(command: &str) -> Result<Script> {
        Script::compile(Template::parse(&command.replace('@', "{{ task.title }}"), &[])?)
    }

    fn printed(command: &str, value: &str) -> String {
        let script = compile(command).unwrap();
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script.command]).envs(script.values.iter().map(|(name, _)| (name, value)));
        String::from_utf8(shell.output().unwrap().stdout).unwrap()
    }

    #[test]
    fn a_value_arrives_as_text_wherever_it_stands() {
        for (command, expected) in CASES {
            assert_eq!(printed(command, AWKWARD), expected.replace('@', AWKWARD), "{command}");
        }
    }

    #[test]
    fn places_where_a_value_cannot_stay_text_are_refused() {
        for command in ["echo $((1 + @))", "echo $(((1) + \"@\"))", "cat <<@\nx", "cat <<'A B'\n@\nA B"] {
            assert!(compile(command).is_err(), "{command}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_template_becomes_one_reference(command in r#"([@'"`$()\\#\n ä-]|<<|<<'E'|\nE\n){0,24}"#) {
            if let Ok(script) = compile(&command) {
                prop_assert!(!script.command.contains(HOLE));
                prop_assert_eq!(script.command.matches("${GITREINS_VALUE_").count(), command.matches('@').count());
            }
        }
    }
}
