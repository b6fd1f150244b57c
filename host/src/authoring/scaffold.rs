//! Writes a policy project that builds as it stands.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::policy::Role;
use gitreins_core::text;
use gitreins_system::disk;
use gitreins_wasm::{MAX_NAME_BYTES, bundled};

use super::{CASES, MANIFEST, sdk};

/// Packages that the project depends on by name.
const TAKEN: [&str; 5] = ["gitreins-policy", "serde", "serde-json", "wit-bindgen", "regex"];

/// Returns the policy's name, which is the folder's. If any of the files exists already, none is written.
pub fn scaffold(folder: &Path, roles: &[Role]) -> Result<String> {
    let name = name_for(folder)?;
    let roles: Vec<Role> = Role::ALL.into_iter().filter(|role| roles.contains(role)).collect();
    let template = Template { name: &name, roles: &roles, standalone: true };
    let files = template.files();
    let is_in_the_way = |path: &&Path| {
        let blocks = |parent: &Path| parent.symlink_metadata().is_ok() && !parent.is_dir();
        folder.join(path).symlink_metadata().is_ok() || folder.join(path).ancestors().any(blocks)
    };
    let taken = files.iter().map(|(path, _)| path.as_path()).chain([Path::new(sdk::FOLDER)]).filter(is_in_the_way);
    let taken: Vec<String> = taken.map(|path| folder.join(path).display().to_string()).collect();
    if !taken.is_empty() {
        bail!("nothing was written, as something is in the way of {}; choose a new folder", text::some_of(&taken));
    }
    let sdk = sdk::unpack_shared()?;
    write(folder, &files)?;
    sdk::link(folder, &sdk)?;
    if is_claimed_by_a_workspace(folder) {
        // Cargo loads no part of a workspace while one dependency is missing, so every clone must have the SDK.
        write(folder, &Template { standalone: false, ..template }.files())?;
        sdk::replace_link_with_copy(folder)?;
    }
    Ok(name)
}

fn write(folder: &Path, files: &[(PathBuf, String)]) -> Result<()> {
    files.iter().try_for_each(|(path, content)| disk::write_atomic(&folder.join(path), content.as_bytes()))
}

/// A name that suits both cargo and the policy interface.
fn name_for(folder: &Path) -> Result<String> {
    let whole = fs::canonicalize(folder).or_else(|_| std::path::absolute(folder))?;
    let typed = whole.file_name().with_context(|| format!("{} has no name", folder.display()))?.to_string_lossy();
    let words = typed.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-").to_lowercase();
    ensure!(
        name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.len() <= MAX_NAME_BYTES,
        "the policy is named after its folder, so `{typed}` must start with a letter from a to z and have \
         {MAX_NAME_BYTES} characters at most"
    );
    ensure!(
        bundled::named(&name).is_none() && !TAKEN.contains(&name.replace('_', "-").as_str()),
        "the policy is named after its folder, and the name `{name}` is taken; choose another"
    );
    Ok(name)
}

/// Whether a workspace above lists the folder, as `members = ["crates/*"]` does. A second root would break it.
fn is_claimed_by_a_workspace(folder: &Path) -> bool {
    let objects = |above: &Path| {
        let mut cargo = Command::new("cargo");
        cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]).current_dir(above);
        cargo.output().is_ok_and(|ended| String::from_utf8_lossy(&ended.stderr).contains("multiple workspace roots"))
    };
    let whole = fs::canonicalize(folder).unwrap_or_default();
    whole.ancestors().skip(1).filter(|above| above.join(MANIFEST).is_file()).any(objects)
}

struct Template<'a> {
    name: &'a str,
    roles: &'a [Role],
    standalone: bool,
}

impl Template<'_> {
    fn files(&self) -> Vec<(PathBuf, String)> {
        let mut files = vec![
            (MANIFEST.into(), self.fill(include_str!("../../templates/manifest.toml.in"))),
            ("src/lib.rs".into(), self.fill(include_str!("../../templates/lib.rs.in"))),
            (".gitignore".into(), self.fill(include_str!("../../templates/gitignore.in"))),
        ];
        files.extend(self.roles.iter().map(|role| {
            let case = match role {
                Role::Inquiry => include_str!("../../templates/inquiry.yaml"),
                Role::Criteria => include_str!("../../templates/criteria.yaml"),
                Role::Budget => include_str!("../../templates/budget.yaml"),
                Role::Verdict => include_str!("../../templates/verdict.yaml"),
            };
            (Path::new(CASES).join(format!("{role}.yaml")), case.into())
        }));
        files
    }

    /// Replaces each `{{word}}`. The lines from `{{#part}}` to `{{/part}}` are kept only if that part is wanted, and
    /// those from `{{^part}}` only if it is not.
    fn fill(&self, template: &str) -> String {
        let is_wanted = |part: &str| match part {
            "standalone" => self.standalone,
            _ => self.roles.iter().any(|role| role.name() == part),
        };
        let (mut filled, mut keeping) = (String::new(), Vec::new());
        for line in template.lines() {
            match line.strip_suffix("}}").and_then(|tag| tag.split_at_checked(3)) {
                Some(("{{#", part)) => keeping.push(is_wanted(part)),
                Some(("{{^", part)) => keeping.push(!is_wanted(part)),
                Some(("{{/", _)) => _ = keeping.pop(),
                _ if keeping.contains(&false) => {}
                _ => filled.extend([line, "\n"]),
            }
        }
        filled
            .replace("{{name}}", self.name)
            .replace("{{roles}}", &Role::list(self.roles))
            .replace("{{rust}}", env!("CARGO_PKG_RUST_VERSION"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_gives_a_name_that_cargo_and_the_host_accept() {
        let named = |folder: &str| name_for(Path::new(folder)).ok();
        assert_eq!(named("rules/My Team.v2/").as_deref(), Some("my-team-v2"));
        for folder in ["2fast", "規則", "strict", "serde_json", "/", &"a".repeat(65)] {
            assert_eq!(named(folder), None, "{folder}");
        }
    }
}
