//! Paths that lead back to the working tree, and builds of it, do not put its code in the place of a tree's own.

use super::*;

/// `lib/version.py` is 1 at HEAD and 2 in the working tree.
fn python_project(world: &World) {
    world.write("lib/version.py", "print(1)\n");
    world.commit(&["lib"]);
    world.write("lib/version.py", "print(2)\n");
}

/// Makes an environment, and gives its folder for packages.
fn environment(world: &World, folder: &str) -> String {
    let packages = "import site; print(site.getsitepackages()[0], end='')";
    sh(world, &format!("python3 -m venv --without-pip {folder}; {folder}/bin/python -c \"{packages}\""))
}

/// `command` prints the version of the code that it ran.
#[track_caller]
fn runs_each_trees_own(world: &World, command: &str) {
    assert_eq!(sh(world, command), "2\n");
    assert_eq!(printed(world, [&format!("base :: {command}"), &format!("snapshot :: {command}")]), ["1", "2"]);
    check(world, &["--rev", "HEAD"], &format!("test $({command}) = 1")).exits(0);
    assert_eq!(sh(world, command), "2\n");
}

#[test]
fn an_editable_install_in_the_repository() {
    each_way(|world, _| {
        python_project(world);
        let root = world.repo.display().to_string();
        world.write(format!("{}/version.pth", environment(world, ".venv")), format!("{root}/lib\n"));
        world.write(".venv/bin/show", format!("#!{root}/.venv/bin/python -I\nimport version\n"));
        sh(world, "chmod +x .venv/bin/show");
        world.set_env("PATH", format!("{root}/.venv/bin:{}", std::env::var("PATH").unwrap()));
        runs_each_trees_own(world, "show");
    });
}

#[test]
fn an_editable_install_outside_the_repository() {
    let finder = "import importlib.util, sys\nclass Finder:\n    def find_spec(name, *_):\n        if name in MAPPING:\n            \
                  return importlib.util.spec_from_file_location(name, MAPPING[name] + '.py')\nsys.meta_path.append(Finder)\n";
    each_way(|world, _| {
        python_project(world);
        let (root, packages) = (world.repo.display().to_string(), environment(world, "~/env"));
        world.write(format!("{packages}/version.pth"), format!("{root}/lib\n"));
        runs_each_trees_own(world, "~/env/bin/python -m version");

        world.write(format!("{packages}/version.pth"), "import __editable___version_finder\n");
        let mapping = format!("MAPPING = {{'version': '{root}/lib/version'}}\n");
        world.write(format!("{packages}/__editable___version_finder.py"), mapping + finder);
        runs_each_trees_own(world, "~/env/bin/python -m version");
    });
}

#[test]
fn pythonpath_with_a_sitecustomize_of_its_own() {
    each_way(|world, _| {
        world.write("lib/sitecustomize.py", "import version\n");
        python_project(world);
        world.set_env("PYTHONPATH", world.repo.join("lib"));
        runs_each_trees_own(world, "python3 -c pass");
    });
}

#[test]
fn bytecode_that_python_takes_for_current() {
    each_way(|world, _| {
        python_project(world);
        sh(world, "python3 -m compileall -q --invalidation-mode unchecked-hash lib");
        runs_each_trees_own(world, "PYTHONPATH=lib python3 -B -m version");

        world.set_env("PYTHONPYCACHEPREFIX", world.home.join("bytecode"));
        sh(world, "python3 -m compileall -q --invalidation-mode unchecked-hash $PWD/lib");
        runs_each_trees_own(world, "PYTHONPATH=lib python3 -B -m version");
    });
}

#[test]
fn packages_that_are_linked_into_node_modules() {
    each_way(|world, _| {
        sh(world, "mkdir lib; echo 1 > lib/version; git add lib; git commit -qm lib; echo 2 > lib/version");
        add_many_dependencies(world);
        sh(world, "ln -s ../lib node_modules/relative; ln -s $PWD/lib node_modules/absolute");
        runs_each_trees_own(world, "cat node_modules/relative/version");
        runs_each_trees_own(world, "cat node_modules/absolute/version");

        sh(world, "mv node_modules ../shared; ln -s ../shared node_modules; ln -s ../repo/lib ../shared/back");
        runs_each_trees_own(world, "cat node_modules/back/version");
        printed(world, ["snapshot :: rm -r node_modules/many"]);
        assert!(world.repo.join("node_modules/many/1").exists());
    });
}

#[test]
fn a_build_that_goes_by_file_times() {
    each_way(|world, _| {
        sh(world, "echo 1 > version; git add version; git commit -qm one; echo 2 > version; mkdir build");
        runs_each_trees_own(world, "if [ ! build/out -nt version ]; then cp version build/out; fi; cat build/out");
    });
}

#[test]
fn cargo_with_a_target_folder_outside_the_repository() {
    each_way_in(world_with_rust, |world, _| {
        world.write("Cargo.toml", "[package]\nname = 'version'\nedition = '2021'\n");
        world.write("src/main.rs", "fn main() { println!(\"1\") }\n");
        world.commit(&["Cargo.toml", "src/main.rs"]);
        world.write("src/main.rs", "fn main() { println!(\"2\") }\n");
        world.set_env("CARGO_TARGET_DIR", world.repo.with_file_name("target"));
        runs_each_trees_own(world, "cargo run -q");

        world.unset_env("CARGO_TARGET_DIR");
        world.write("../.cargo/config.toml", "[build]\ntarget-dir = 'target'\n");
        assert_eq!(printed(world, ["base :: cargo run -q"]), ["1"]);
        assert_eq!(sh(world, "../target/debug/version"), "2\n");
    });
}

#[test]
fn a_path_that_nothing_redirects_is_denied_or_leaves_the_trial_uncertain() {
    each_way(|world, way| {
        let trial = format!("base :: grep -c subtract {}/src/calc.py", world.repo.display());
        let [sandboxed] = tried(world, [&trial]);
        let expected = if way == "overlay" { "0\n" } else { "the sandbox may be the cause: this ran in a copy" };
        assert!(sandboxed["output"].as_str().unwrap().contains(expected), "{sandboxed}");
        assert_eq!(tried_with(world, &["--sandbox", "off"], [&trial])[0]["certain"], way == "overlay");
    });
}

#[test]
fn the_client_of_a_service_is_given_a_folder_that_the_service_can_see() {
    let mut world = World::new();
    world.write(world.home.join("bin/docker"), "#!/bin/sh\necho \"$PWD\" \"$1\"; cat \"$1/README.md\"\n");
    sh(&world, "chmod +x ~/bin/docker");
    world.set_env("PATH", format!("{}/bin:{}", world.home.display(), std::env::var("PATH").unwrap()));
    let [result] = tried(&world, ["base :: docker $PWD"]);
    assert_eq!(result["method"], "copy");
    world.set_criteria(&CRITERIA);
    world.judge_with(&["--rev", "HEAD"], [shell("docker $PWD"), passing()]).exits(0);
    for said in [output_of(&result), world.model.request(1).last_text()] {
        assert!(said.trim_end().ends_with("# Calc") && !said.contains(world.repo.to_str().unwrap()), "{said}");
    }
}
