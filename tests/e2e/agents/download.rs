//! The release's tarball, and the GitHub Action's download of it from a server on loopback.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;
use sha2::{Digest, Sha256};

use super::action::has;
use super::{checkout, runner};
use crate::support::web::{Server, ok, serve};
use crate::support::*;

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const NAME: &str = concat!("gitreins-host-x86_64-unknown-linux-gnu-v", env!("CARGO_PKG_VERSION"));
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

struct Release {
    world: World,
    tarball: PathBuf,
    server: Server,
}

impl Release {
    /// Packs a script that starts the binary, which is quicker to compress, and serves it by redirect as GitHub does.
    fn new() -> Release {
        let world = World::empty();
        let (program, files) = (world.home.join("program"), world.home.join("release"));
        world.write(&program, format!("#!/bin/sh\n[ -z \"$CANNOT_RUN\" ] && exec '{BINARY}' \"$@\"\n"));
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        let licences = world.home.join("licences");
        for name in ["LICENSE", "THIRD-PARTY-NOTICES.txt", "THIRD-PARTY-NOTICES-rust-library.html"] {
            world.write(licences.join(name), format!("The text of {name}"));
        }
        let mut pack = world.program(checkout().join("host/packaging/tarball"));
        Process::start(pack.arg(program).arg(licences).arg("x86_64-unknown-linux-gnu").arg(&files)).finish().exits(0);
        world.write(files.join("commit.txt"), format!("{COMMIT}\n"));

        let tarball = files.join(format!("{NAME}.tar.gz"));
        let server = serve(move |head| {
            let path = head.split(' ').nth(1).unwrap();
            if let Some(file) = path.strip_prefix(&format!("/owner/judge/releases/download/{TAG}/")) {
                return (format!("302 Found\r\nLocation: /assets/{file}"), Vec::new());
            }
            let content = path.strip_prefix("/assets/").and_then(|file| fs::read(files.join(file)).ok());
            content.map_or_else(|| ("404 Not Found".into(), Vec::new()), ok)
        });
        Release { world, tarball, server }
    }

    fn sha256(&self) -> String {
        hex::encode(Sha256::digest(fs::read(&self.tarball).unwrap()))
    }

    /// Runs the action's download at the release's tag, but for the expressions `given` and the `variables`.
    fn download(&self, given: &[(&str, &str)], variables: &[(&str, &str)]) -> Download {
        let temporary = tempfile::tempdir_in(&self.world.home).unwrap().keep();
        let step = runner::steps().into_iter().find(|step| step["id"] == "download").unwrap();
        let given = [&[("github.action_repository", "owner/judge"), ("github.action_ref", TAG)], given].concat();
        let mut bash = runner::command(&self.world, &step, &temporary, &given);
        bash.env("GITHUB_SERVER_URL", format!("http://{}", self.server.address));
        bash.envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")]).envs(variables.iter().copied());
        Download { outcome: Process::start(&mut bash).finish(), temporary }
    }
}

struct Download {
    outcome: Outcome,
    temporary: PathBuf,
}

impl Download {
    #[track_caller]
    fn leaves(&self, code: i32, files: &[&str]) -> &Outcome {
        let left: Vec<_> = files_under(&self.temporary).into_keys().collect();
        assert_eq!(left, files.iter().map(Path::new).collect::<Vec<_>>(), "{}", self.outcome);
        self.outcome.exits(code)
    }

    #[track_caller]
    fn installs(&self) {
        self.leaves(0, &["gitreins-host/bin/gitreins-host"]);
    }

    #[track_caller]
    fn refuses(&self, reason: &str) {
        self.leaves(2, &[]).says("::error").says(reason);
    }

    #[track_caller]
    fn asks_for_a_build(&self, reason: &str) {
        self.leaves(0, &["outputs"]).says("::notice").says(reason);
        assert_eq!(fs::read_to_string(self.temporary.join("outputs")).unwrap(), "build=true\n");
    }
}

#[test]
fn the_tarball_holds_the_binary_its_licences_its_completions_and_a_man_page_for_each_command() {
    let Release { world, tarball, .. } = Release::new();
    let mut check = world.program("shasum");
    check.current_dir(tarball.parent().unwrap()).arg("-c").arg(format!("{NAME}.tar.gz.sha256"));
    Process::start(&mut check).finish().exits(0);
    Process::start(world.program("tar").arg("-xzf").arg(tarball)).finish().exits(0);

    for (file, text) in [
        ("gitreins-host", BINARY),
        ("LICENSE", "The text of LICENSE"),
        ("THIRD-PARTY-NOTICES.txt", "The text of THIRD-PARTY-NOTICES.txt"),
        ("THIRD-PARTY-NOTICES-rust-library.html", "The text of THIRD-PARTY-NOTICES-rust-library.html"),
        ("completions/gitreins-host.bash", "complete -F"),
        ("completions/gitreins-host.fish", "complete -c gitreins-host"),
        ("completions/_gitreins-host", "#compdef gitreins-host"),
        ("man/man1/gitreins-host.1", r"gitreins\-host\-judge(1)"),
        ("man/man1/gitreins-host-judge.1", r"\-\-max\-time"),
        ("man/man1/gitreins-host-policy-pin.1", r"gitreins\-host policy pin"),
    ] {
        let content = world.read(format!("{NAME}/{file}"));
        assert!(content.contains(text) && !content.contains("man-pages"), "{file}:\n{content}");
    }
}

#[test]
fn the_action_judges_with_the_tarball_of_its_tag_or_commit() {
    if !has("curl") || !has("jq") {
        return;
    }
    let release = Release::new();
    release.download(&[("github.action_ref", COMMIT)], &[]).installs();
    release.download(&[("inputs.sha256", &format!(" sha256:{}\r\n", release.sha256().to_uppercase()))], &[]).installs();
    let download = release.download(&[], &[]);
    download.installs();

    let world = World::new();
    world.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    let body = "## Acceptance criteria\n- [ ] `sh test.sh` exits 0\n";
    let event = json!({"pull_request": {"number": 7, "title": "Add subtract", "body": body}});
    world.write(download.temporary.join("event.json"), event.to_string());
    let given = [("inputs.sandbox", "auto"), ("inputs.token", "job-token")];
    for step in runner::steps_that_judge() {
        Process::start(&mut runner::command(&world, &step, &download.temporary, &given)).finish().exits(0);
    }
    assert!(world.read(download.temporary.join("summary")).contains("COMPLETE"));
}

#[test]
fn a_cached_binary_is_used_only_if_it_is_whole_and_runs() {
    let mut world = World::empty();
    // In place of a build of minutes, this cargo installs a script that fails where `CANNOT_RUN` is set.
    let cargo = "#!/bin/sh\nmkdir -p \"$6/bin\" && cd \"$6/bin\" && echo 'test -z \"$CANNOT_RUN\"' >gitreins-host\n\
                 chmod +x gitreins-host && echo built";
    world.write(world.home.join("bin/cargo"), cargo);
    fs::set_permissions(world.home.join("bin/cargo"), fs::Permissions::from_mode(0o755)).unwrap();
    world.set_env("PATH", format!("{}/bin:{}", world.home.display(), std::env::var("PATH").unwrap()));
    let step = runner::steps().into_iter().find(|step| step["id"] == "build").unwrap();
    let builds = |variables: &[(&str, &str)]| {
        let mut bash = runner::command(&world, &step, &world.home, &[]);
        Process::start(bash.envs(variables.iter().copied())).finish().exits(0).stdout.contains("built")
    };
    assert!(builds(&[]) && !builds(&[]) && builds(&[("CANNOT_RUN", "1")]));
    world.write(world.home.join("gitreins-host/bin/gitreins-host"), "true");
    assert!(builds(&[]));
}

#[test]
fn install_only_judges_nothing_and_puts_the_binary_on_the_path() {
    let (world, steps) = (World::empty(), runner::steps());
    let needs_a_pull_request = |step: &&serde_json::Value| step["env"].to_string().contains("inputs.token");
    assert_eq!(steps.iter().filter(needs_a_pull_request).count() + 1, runner::steps_that_judge().len());
    let step = steps.iter().find(|step| step["if"].to_string().contains("install-only == 'true'")).unwrap();
    let path = world.home.join("path");
    Process::start(runner::command(&world, step, &world.home, &[]).env("GITHUB_PATH", &path)).finish().exits(0);
    assert_eq!(world.read(path), format!("{}/gitreins-host/bin\n", world.home.display()));
}

#[test]
fn the_action_installs_nothing_from_wrong_bytes() {
    if !has("curl") {
        return;
    }
    let release = Release::new();
    let (pinned, checksum) = (release.sha256(), release.tarball.with_extension("gz.sha256"));
    // With padding the tarball would still unpack.
    fs::write(&release.tarball, [fs::read(&release.tarball).unwrap(), vec![0; 512]].concat()).unwrap();
    release.download(&[], &[]).refuses("does not match its checksum");
    fs::write(&checksum, "").unwrap();
    release.download(&[], &[]).refuses("does not match its checksum");

    fs::write(&checksum, release.sha256()).unwrap();
    release.download(&[], &[]).installs();
    release.download(&[("inputs.sha256", &pinned)], &[]).refuses("does not match its checksum");
    release.download(&[("inputs.sha256", "\n::error::forged")], &[]).refuses("64 hexadecimal digits");
}

#[test]
fn the_action_builds_where_there_is_no_tarball_unless_one_is_pinned() {
    if !has("curl") {
        return;
    }
    let release = Release::new();
    let pinned = release.sha256();
    let check = |given: &[(&str, &str)], variables: &[(&str, &str)], reason: &str| {
        release.download(given, variables).asks_for_a_build(reason);
        release.download(&[given, &[("inputs.sha256", &pinned)]].concat(), variables).refuses(reason);
    };
    check(&[("github.action_ref", "main")], &[], "nor its commit");
    check(&[("github.action_ref", COMMIT), ("github.action_repository", "fork/judge")], &[], "cannot be fetched");
    check(&[("github.action_ref", ""), ("github.action_repository", "")], &[], "A local action");
    check(&[], &[("RUNNER_ARCH", "ARM64")], "aarch64-unknown-linux-gnu");
    check(&[], &[("RUNNER_ARCH", "X86")], "no tarball for Linux on X86");
    check(&[], &[("CANNOT_RUN", "1")], "does not run here");

    fs::remove_file(release.tarball.with_extension("gz.sha256")).unwrap();
    release.download(&[], &[]).asks_for_a_build("The checksum");
}
