//! Picks the private values out of variables and small files. Ordinary words, paths and versions are none.

use std::net::Ipv4Addr;

use super::names::{self, Holds};
use super::opaque::is_opaque;
use super::settings::{self, Setting};
use super::{PrivateValue, Redactor, assignments, is_placeholder, shapes};

/// What a switch or a count under a secret's name holds.
const SWITCHES: [&str; 6] = ["true", "false", "null", "none", "nil", "off"];
const SHORTEST_NAMED: usize = 4;

/// Gathers private values.
pub struct Collector<'a> {
    is_path: &'a dyn Fn(&str) -> bool,
    found: Vec<PrivateValue>,
}

impl<'a> Collector<'a> {
    /// `is_path` says whether a word names a place on this machine.
    pub fn new(is_path: &'a dyn Fn(&str) -> bool) -> Self {
        Self { is_path, found: Vec::new() }
    }

    /// What has been gathered.
    pub fn finish(self) -> Vec<PrivateValue> {
        self.found
    }

    /// The value of a variable. Most describe the machine, so it counts only if it has the form of a password. Otherwise
    /// its parts do that are random, or that the value itself names as secrets.
    pub fn variable(&mut self, value: &str) {
        if looks_like_a_password(value) || looks_like_a_passphrase(value) {
            self.keep(value, true);
        }
        value.lines().for_each(|line| self.parts(line));
    }

    /// A setting as `git config --list` gives it, with its name in lower case.
    pub fn git_setting(&mut self, key: &str, value: &str) {
        let (section, name) = key.rsplit_once('.').unwrap_or_default();
        // It can be a URL, as in `url.URL.insteadOf`.
        if let Some((_, subsection)) = section.split_once('.') {
            self.variable(subsection);
        }
        if names::is_secret_field(name) || (name.ends_with("pass") && name != "askpass") {
            for lead in ["= ", "="] {
                self.setting("password", lead, value);
            }
        }
        self.variable(value);
    }

    /// A variable of a `.env` file, where people put what they do not commit. All of its value counts.
    pub fn dotenv_variable(&mut self, name: &str, value: &str) {
        let is_secret = Redactor::is_secret_name(name);
        for value in value.lines().map(str::trim).filter(|value| !value.is_empty()) {
            if value.starts_with(['/', '.', '~']) && (self.is_path)(value) {
                continue;
            } else if is_secret && !Redactor::is_distinctive(value) {
                for quote in ["", "\"", "'"] {
                    self.keep_beside_its_name(&format!("{name}={quote}"), value);
                }
            } else if is_secret || !(name.starts_with("GITREINS_") || is_version(value)) {
                self.keep(value, !is_secret);
            }
            self.parts(value);
        }
    }

    /// The text of any other small file.
    pub fn file(&mut self, text: &str) {
        // The name and the indentation of a YAML key whose value is on the lines below it.
        let mut block: Option<(&str, usize)> = None;
        for line in text.lines() {
            let indent = line.len() - line.trim_start().len();
            block = block.filter(|(_, of_key)| indent > *of_key);
            if let Some((name, _)) = block {
                self.setting(name, &format!("\n{}", &line[..indent]), line.trim());
            }
            block = block.or_else(|| settings::block_name(line).map(|name| (name, indent)));
            if let Some(password) = settings::postgres_password(line) {
                self.setting("password", &line[..password.start], &line[password]);
            }
            for Setting { name, value } in settings::on_line(line) {
                self.setting(&line[name.clone()], &line[name.start..value.start], &line[value]);
            }
            line.split("\\n").for_each(|line| self.parts(line));
        }
    }

    /// `lead` is what the file has from the name up to the value.
    fn setting(&mut self, name: &str, lead: &str, value: &str) {
        if is_placeholder(value) || (self.is_absolute_path(value) && !is_opaque(value)) {
            return;
        }
        if names::is_secret_field(name) {
            let is_recognisable = names::holds(name) == Some(Holds::Password) || !is_ordinary(value);
            match is_recognisable && Redactor::is_distinctive(value) {
                true => self.keep(value, !is_opaque(value)),
                false => self.keep_beside_its_name(lead, value),
            }
        } else if !value.contains(char::is_whitespace) {
            let fields = value.split([':', ';', ',', '&', '|', '=', '@']).filter(|field| field.len() < value.len());
            fields.chain([value]).filter(|field| !is_ordinary(field)).for_each(|field| self.keep(field, true));
        }
    }

    /// The secrets within a line, such as a URL's password or the key in a connection string.
    fn parts(&mut self, line: &str) {
        let mut passwords = Vec::new();
        shapes::url_passwords(line, &mut passwords);
        passwords.into_iter().for_each(|place| self.keep(&line[place], true));

        let mut words =
            line.split(|c: char| c.is_whitespace() || ";&?".contains(c)).filter(|it| !it.is_empty()).peekable();
        while let Some(word) = words.next() {
            match (word.split_once('='), words.peek()) {
                (Some((name, value)), _) if names::is_secret_field(assignments::name_before(name)) => {
                    let value = value.split(['"', '\'', ',', ')']).next().unwrap_or_default();
                    let name = assignments::name_before(name);
                    self.setting(name, &format!("{name}="), value);
                }
                // As in `.netrc`, and in a command's arguments.
                (None, Some(&next))
                    if names::holds(word) == Some(Holds::Password)
                        && (!is_ordinary(next) || settings::is_of_a_netrc(line)) =>
                {
                    let lead = settings::place(line, word).start..settings::place(line, next).start;
                    self.setting("password", &line[lead], next);
                }
                _ => {}
            }
        }

        for word in line.split(|c: char| c.is_whitespace() || ":;,=\"'".contains(c)) {
            let runs = word.split(|c: char| !c.is_ascii_alphanumeric() && !"+/_-".contains(c));
            for run in runs.map(|run| run.trim_matches('/')).filter(|run| is_opaque(run)) {
                if !(self.is_path)(word.trim_start_matches(|c: char| word.starts_with('-') && c != '/')) {
                    self.keep(run, true);
                    run.split('/').filter(|part| is_opaque(part)).for_each(|part| self.keep(part, true));
                }
            }
        }
    }

    fn is_absolute_path(&self, value: &str) -> bool {
        value.starts_with('/') && (self.is_path)(value)
    }

    fn keep(&mut self, value: &str, may_be_public: bool) {
        if Redactor::is_distinctive(value) {
            self.found.push(PrivateValue { text: value.into(), name_bytes: 0, may_be_public });
        }
    }

    /// A short password turns up in ordinary text, so it is known only after `lead`.
    fn keep_beside_its_name(&mut self, lead: &str, value: &str) {
        let is_switch = SWITCHES.iter().any(|switch| value.eq_ignore_ascii_case(switch));
        if value.len() >= SHORTEST_NAMED && !is_switch && !is_placeholder(value) {
            self.found.push(PrivateValue {
                text: format!("{lead}{value}"),
                name_bytes: lead.len(),
                may_be_public: true,
            });
        }
    }
}

/// Whether this is a sentence, a word, a name from code, a path, a flag, a number, a date or a version.
fn is_ordinary(value: &str) -> bool {
    let is_one_word = value.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_') && !value.starts_with('-');
    let is_made_up = is_one_word
        && value.chars().filter(|c| c.is_alphabetic()).count() >= 3
        && value.contains(|c: char| c.is_ascii_digit() || c == '-');
    let holds_a_key = is_opaque(value) && !value.contains([' ', '/']);
    !(is_made_up || holds_a_key || looks_like_a_password(value))
}

fn is_version(value: &str) -> bool {
    let (major, rest) = value.trim_start_matches(['v', '^', '~', '<', '>', '=']).split_once('.').unwrap_or_default();
    let is_an_address = value.split([':', '/']).next().is_some_and(|host| host.parse::<Ipv4Addr>().is_ok());
    major.parse::<u32>().is_ok()
        && rest.starts_with(|c: char| c.is_ascii_digit())
        && !is_an_address
        && !is_opaque(value)
}

/// One word with the mix of letters and symbols that rules for passwords demand.
fn looks_like_a_password(value: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| value.bytes().any(|byte| kind(&byte));
    let kinds = [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit].into_iter().filter(|it| has(*it));
    value.contains(['!', '#', '$', '%', '^', '&', '*', '?', '~', '+'])
        && kinds.count() >= 2
        && !value.contains(|c: char| c.is_whitespace() || c == '/')
        && !is_version(value)
        && !is_placeholder(value)
}

/// Words and then a number, or many words, with no space between them: `Summer2024`, `correct-horse-battery-staple`.
fn looks_like_a_passphrase(value: &str) -> bool {
    let words = value.trim_end_matches(|c: char| c.is_ascii_digit());
    let ends_in_a_number = value.len() - words.len() >= 2;
    words.chars().all(|c| c.is_ascii_alphabetic() || c == '-' || c == '_')
        && words.starts_with(|c: char| c.is_ascii_alphabetic())
        && words.len() >= 6
        && (ends_in_a_number || words.matches('-').count() >= 3)
}
