//! The model's commands get no credentials and no network, and a denial names the setting that lifts it.

use std::net::TcpListener;
use std::os::unix::net::UnixListener;

use super::*;

/// Commands print it backwards, which no redaction would know.
const SECRET: &str = "Vq7hLm2xTc9RwZ4kNb8d";
const BACKWARDS: &str = "d8bNk4ZwR9cTx2mLh7qV";

#[test]
fn of_the_home_folder_it_reads_only_toolchains_and_package_caches() {
    on_each_machine(|world, machine| {
        let private = ".netrc .aws/credentials .cargo/credentials.toml .gradle/gradle.properties .cache/hub/token .tool/login kit/client/.env";
        private.split(' ').for_each(|file| world.write(world.home.join(file), SECRET));
        let needed = ".cargo/registry/crate .gradle/caches/jar .nvm/lib kit/lib/data";
        needed.split(' ').for_each(|file| world.write(world.home.join(file), "at hand\n"));
        sh(world, "mkdir ~/kit/bin ~/.tool/bin; ln -s ~/.netrc link");
        let home = world.home.display().to_string();
        world.set_env("PATH", format!("{home}/kit/bin:{home}/.tool/bin:{}", std::env::var("PATH").unwrap()));

        let read = format!("rev link; for home in ~ {home}; do cd $home; rev {private}; done");
        let commands = [&read, &format!("cd {home}; cat {needed}; rm -f {needed}; touch ~/.new"), "cat ~/.netrc"];
        let [secrets, tools, denied] = results(world, machine, &[], commands);
        assert!(!secrets.contains(BACKWARDS), "{secrets}");
        assert!(tools.starts_with("exit 0") && tools.matches("at hand").count() == 4, "{tools}");
        assert_has(&denied, "GITREINS_SANDBOX_READ");
        sh(world, &format!("cd; ls {needed}; test ! -e .new"));

        world.set_env("GITREINS_SANDBOX_READ", "~/.aws");
        let [lifted] = results(world, machine, &[], ["rev ~/.aws/credentials ~/.netrc"]);
        assert_eq!(lifted.matches(BACKWARDS).count(), 1, "{lifted}");
    });
}

#[test]
fn it_gets_no_variable_that_may_be_a_credential() {
    on_each_machine(|world, machine| {
        world.set_env("STORAGE", format!("Account=shop;Value={SECRET}"));
        world.set_env("APP_MODE", "testing");
        let commands = [
            "env | rev; cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n' | grep STORAGE | rev",
            "echo $APP_MODE ${STORAGE?}",
        ];
        let [all, denied] = results(world, machine, &[], commands);
        assert!(!all.contains(BACKWARDS) && all.contains("gnitset"), "{all}");
        assert_has(
            &denied,
            "STORAGE is withheld, as it may be a credential; the user can list it in GITREINS_SANDBOX_ENV",
        );

        world.set_env("GITREINS_SANDBOX_ENV", "OTHER,STORAGE");
        assert_has(&results(world, machine, &[], ["echo $STORAGE | rev"])[0], BACKWARDS);
    });
}

#[test]
fn it_has_no_network_unless_a_flag_or_the_bases_config_gives_it() {
    on_each_machine(|world, machine| {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let connect = format!(": > /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
        let answer = |flags: &[&str]| results(world, machine, flags, [&connect])[0].clone();
        assert_has(&answer(&[]), "the user can allow it with --model-network");
        assert_eq!(answer(&["--model-network"]).trim(), "exit 0");
        assert_eq!(world.stored()["model_shell"], "online");

        let config = world.read(".gitreins/config.yaml") + "evaluator: {model_network: true}\n";
        world.write(".gitreins/config.yaml", config);
        assert_has(&answer(&[]), "exit 1");
        world.commit(&[".gitreins/config.yaml"]);
        assert_eq!(answer(&[]).trim(), "exit 0");
        assert_has(&answer(&["--no-network"]), "exit 1");
    });
}

#[test]
fn its_own_servers_work_and_the_users_sockets_do_not() {
    on_each_machine(|world, machine| {
        let socket = world.home.with_file_name("agent.sock");
        let _agent = UnixListener::bind(&socket).unwrap();
        let python = |code: &str| format!("python3 -c \"from socket import *; {code}\"");
        let own = python("server = create_server(('127.0.0.1', 0)); create_connection(server.getsockname())");
        let users = python(&format!("socket(AF_UNIX).connect('{}')", socket.display()));
        let [own, users] = results(world, machine, &[], [&own, &users]);
        assert_has(&own, if machine == Machine::Container { "without loopback too" } else { "exit 0" });
        // Without mounts only Landlock 9 can deny a socket.
        if machine != Machine::Container || crate::shell::linux::landlock_version() >= 9 {
            assert_has(&users, "exit 1");
        }
    });
}
