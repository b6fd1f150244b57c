//! Menus that hide the runs of other agents, branches and requests. Style rules do the hiding, so there is no script.

use gitreins_core::text;
use gitreins_project::history::Run;
use maud::{Markup, PreEscaped, html};

use super::markup::Text;
use crate::secrets;

const MAX_CHOICE_BYTES: usize = 70;

/// One menu. Its name and the positions of its values go in attributes; the values never do.
struct Menu<'a> {
    name: &'static str,
    label: &'static str,
    value_of: fn(&Run) -> Option<&str>,
    values: Vec<&'a str>,
}

/// The menus for a list of runs.
pub struct Filters<'a>([Menu<'a>; 3]);

impl<'a> Menu<'a> {
    fn new(name: &'static str, label: &'static str, value_of: fn(&Run) -> Option<&str>, runs: &[&'a Run]) -> Self {
        let mut values = Vec::new();
        for value in runs.iter().filter_map(|run| value_of(run)).filter(|value| !value.is_empty()) {
            if !values.contains(&value) {
                values.push(value);
            }
        }
        Self { name, label, value_of, values }
    }

    fn position(&self, run: &Run) -> Option<usize> {
        self.values.iter().position(|value| Some(*value) == (self.value_of)(run))
    }

    fn rules(&self) -> String {
        let name = self.name;
        let rule =
            |at| format!("main:has(#{name} [value='{at}']:checked) .entry:not([data-{name}='{at}']){{display:none}}");
        (0..self.values.len()).map(rule).collect()
    }
}

impl<'a> Filters<'a> {
    /// The menus offer values in the order of `runs`.
    pub fn new(runs: &[&'a Run]) -> Self {
        Self([
            Menu::new("agent", "Agent", |run| run.agent.as_deref(), runs),
            Menu::new("branch", "Branch", |run| Some(&run.branch), runs),
            Menu::new("request", "Request or task", |run| Some(run.request.as_ref().unwrap_or(&run.task_title)), runs),
        ])
    }

    /// Those menus that have something to choose.
    pub fn menus(&self) -> Markup {
        let choice = |value: &str| text::clip(&text::one_line(&secrets::redact(value)), MAX_CHOICE_BYTES).into_owned();
        html! {
            style { @for menu in &self.0 { (PreEscaped(menu.rules())) } }
            p.filters {
                @for menu in self.0.iter().filter(|menu| !menu.values.is_empty()) {
                    label {
                        (menu.label)
                        select id=(menu.name) {
                            option { "All" }
                            @for (at, value) in menu.values.iter().enumerate() { option value=(at) { (Text(&choice(value))) } }
                        }
                    }
                }
            }
        }
    }

    /// `entry`, as something that the menus can hide.
    pub fn wrap(&self, run: &Run, entry: Markup) -> Markup {
        let [agent, branch, request] = self.0.each_ref().map(|menu| menu.position(run));
        html!(div.entry data-agent=[agent] data-branch=[branch] data-request=[request] { (entry) })
    }
}
