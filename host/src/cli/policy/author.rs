//! `policy new`, `policy build` and `policy test`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use gitreins_core::policy::{Member, Role};
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_judge::policy::Runtime;
use gitreins_judge::policy::select::PolicyLoader;

use crate::authoring::{self, Case, Played};
use crate::cli::flags::PolicyArgs;
use crate::cli::{Exit, print};

/// The most that a failure shows of one thing that a policy said.
const MAX_LINE_BYTES: usize = 1_000;

const TEST_EXAMPLES: &str = "\
Without --policy, the project is built first. Exit codes: 0 every case passed, 1 one did not, 2 none could run.

Examples:
  gitreins-host policy test team
  gitreins-host policy test team --policy other.wasm
  gitreins-host policy test team --from-run 09c2289f";

/// Start a policy in Rust: a project with the SDK, one rule, a unit test and a case
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gitreins-host policy new team --role criteria --role verdict")]
pub struct NewArgs {
    /// The project's folder, which gives the policy its name
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// A role for the policy to fill. Repeat it for more
    #[arg(long = "role", value_name = "ROLE", value_delimiter = ',', ignore_case = true, default_value = "criteria", value_parser = crate::cli::flags::role())]
    roles: Vec<Role>,
}

/// Build a policy project into DIR/policy.wasm, and check that it loads
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gitreins-host policy build team")]
pub struct BuildArgs {
    /// The project's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

/// Run the cases in DIR/cases against a policy, with no model and no command
#[derive(clap::Args)]
#[command(after_help = TEST_EXAMPLES)]
pub struct TestArgs {
    /// The project's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,

    /// Run no case, but write one from this run of the current repository
    #[arg(long, value_name = "RUN")]
    from_run: Option<String>,

    #[command(flatten)]
    policy: PolicyArgs,
}

pub fn new(args: &NewArgs) -> Result<()> {
    let name = authoring::scaffold(&args.folder, &args.roles)?;
    let typed = |path: &Path| shlex::try_quote(&path.to_string_lossy()).map(String::from);
    say!("Wrote the policy {name}. Its rules are in {}. Next:", args.folder.join("src/lib.rs").display());
    say!("  gitreins-host policy test {}", typed(&args.folder)?);
    say!("  gitreins-host policy pin {}", typed(&args.folder.join(authoring::OUTPUT))?);
    Ok(())
}

pub fn build(runtime: &Runtime, args: &BuildArgs) -> Result<()> {
    let policy = authoring::build(runtime, &args.folder)?;
    say!("Built {}", policy.source);
    super::inspect(&policy, false)
}

pub fn test(runtime: &Runtime, args: &TestArgs) -> Result<Exit> {
    if let Some(run) = &args.from_run {
        let repo = Repo::here()?;
        let path = authoring::case_from_run(&repo, runtime, run, &stack(runtime, args)?, &args.folder)?;
        say!("Wrote {}. It holds files and output from the run, so read it before you commit it.", path.display());
        return Ok(Exit::Yes);
    }
    let (cases, others) = authoring::find_cases(&args.folder)?;
    others.iter().for_each(|path| print::warning(&format!("{} is not run, as it is no .yaml file", path.display())));
    let stack = stack(runtime, args)?;
    let passed = cases.iter().filter(|path| report(path, Case::read(path).and_then(|case| case.run(&stack)))).count();
    say!("\n{passed} of {} passed", text::count(cases.len(), "case"));
    Ok(if passed == cases.len() { Exit::Yes } else { Exit::No })
}

fn stack(runtime: &Runtime, args: &TestArgs) -> Result<Vec<Member>> {
    let names = match args.policy.policies.as_slice() {
        [] => vec![authoring::build(runtime, &args.folder)?.source.clone()],
        named => named.to_vec(),
    };
    let mut loader = PolicyLoader::new(runtime, &args.policy.settings);
    let stack = loader.stack(&names)?;
    loader.finish()?;
    Ok(stack)
}

/// Returns whether the case passed.
fn report(path: &Path, played: Result<Played>) -> bool {
    let passed = played.as_ref().is_ok_and(|played| played.differences.is_empty());
    let (style, label) = if passed { (print::GOOD, "PASS") } else { (print::BAD, "FAIL") };
    print::labelled(style, label, &format!("  {}", text::one_line(&path.to_string_lossy())));
    let show = |margin: &str, line: &str| say!("      {margin}{}", text::clip(&text::one_line(line), MAX_LINE_BYTES));
    match played {
        Ok(_) if passed => {}
        Ok(played) => {
            played.differences.iter().for_each(|difference| show("", difference));
            played.said().iter().for_each(|line| show("| ", line));
            played.stderr.lines().for_each(|line| show("stderr: ", line));
        }
        Err(error) => show("", &format!("{error:#}")),
    }
    passed
}
