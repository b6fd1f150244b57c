"""Runs notices.py on small workspaces, whose third-party crates are folders beside them."""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

LINUX = "x86_64-unknown-linux-gnu"
MACOS = "aarch64-apple-darwin"


@dataclass
class Workspace:
    root: Path

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / path).open("a", encoding="utf-8") as file:
            file.write(text)

    def package(self, folder: str, name: str, manifest: str = "") -> None:
        self.write(
            f"{folder}/Cargo.toml", f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2024"\n{manifest}\n'
        )
        self.write(f"{folder}/src/lib.rs", "")

    def dependency(
        self, name: str, of: str = "project/host", table: str = "dependencies", manifest: str = 'license = "MIT"'
    ) -> None:
        self.package(name, name, manifest)
        self.write(f"{of}/Cargo.toml", f'[{table}.{name}]\npath = "{self.root / name}"\n')

    def run(self, target: str = LINUX) -> subprocess.CompletedProcess[str]:
        project = self.root / "project"
        subprocess.run(["cargo", "generate-lockfile", "--offline"], cwd=project, check=True)
        command = [sys.executable, str(Path(__file__).with_name("notices.py")), target, str(self.root / "out")]
        return subprocess.run(command, cwd=project, check=False, capture_output=True, encoding="utf-8")

    def notices(self, target: str = LINUX) -> str:
        ended = self.run(target)
        assert ended.returncode == 0, ended.stderr
        return (self.root / "out/THIRD-PARTY-NOTICES.txt").read_text(encoding="utf-8")


@pytest.fixture
def workspace(tmp_path: Path) -> Workspace:
    workspace = Workspace(tmp_path)
    workspace.write("project/Cargo.toml", '[workspace]\nresolver = "3"\nmembers = ["host", "policies/*", "example"]\n')
    workspace.package("project/host", "gitreins-host")
    workspace.package("project/policies/one", "policy-one")
    workspace.package("project/example", "example")
    return workspace


def texts_of(crate: str, notices: str) -> list[str]:
    """The texts that a reader finds by following the numbers in the crate's entry."""
    entry = notices.split(f"\n{crate} 1.0.0\n")[1].split("\n\n")[0]
    texts = re.split(r"=+ Text \d+ =+", notices)
    return [texts[int(number)].strip() for number in re.findall(r": text (\d+)", entry)]


@pytest.mark.parametrize(("target", "of_platform"), [(LINUX, []), (MACOS, ["mac"])])
def test_lists_what_is_linked_into_the_program_or_a_component(
    workspace: Workspace, target: str, of_platform: list[str]
) -> None:
    workspace.dependency("direct")
    workspace.dependency("indirect", of="direct")
    workspace.dependency("mac", table="target.'cfg(target_os = \"macos\")'.dependencies")
    workspace.dependency("guest", of="project/policies/one", table="target.'cfg(target_os = \"wasi\")'.dependencies")
    workspace.dependency("for-tests", table="dev-dependencies")
    workspace.dependency("for-build", table="build-dependencies")
    workspace.dependency("for-example", of="project/example")
    workspace.dependency("derive", manifest="[lib]\nproc-macro = true")

    listed = re.findall(r"^(\S+) 1\.0\.0$", workspace.notices(target), re.MULTILINE)
    assert listed == ["direct", "guest", "indirect", *of_platform]
    assert "Rust Standard Library" in (workspace.root / "out/THIRD-PARTY-NOTICES-rust-library.html").read_text("utf-8")


def test_carries_each_text_of_a_crate_and_prints_a_shared_one_once(workspace: Workspace) -> None:
    workspace.dependency("first")
    workspace.dependency("second")
    workspace.write("first/LICENSE-MIT", "Shared terms\n")
    workspace.write("second/LICENSE", "Shared terms\r\n")
    workspace.write("second/NOTICE", "© Zoë")
    workspace.write("second/src/copying.rs", "// A garbage collector")
    workspace.write("second/third_party/curve/COPYING", "Terms of copied code")

    notices = workspace.notices()
    assert texts_of("first", notices) == ["Shared terms"]
    assert texts_of("second", notices) == ["Shared terms", "© Zoë", "Terms of copied code"]
    assert notices.count("Shared terms") == 1


def test_a_crate_with_no_text_of_its_own_gets_the_standard_ones(workspace: Workspace) -> None:
    workspace.dependency("bare", manifest='license = "Apache-2.0 WITH LLVM-exception"\nauthors = ["The Bare Project"]')
    workspace.write("bare/vendor/LICENSE", "Terms of copied code")

    notices = workspace.notices()
    copied, apache, exception = texts_of("bare", notices)
    assert copied == "Terms of copied code"
    assert "Version 2.0, January 2004" in apache
    assert "LLVM Exceptions" in exception
    assert "Authors: The Bare Project" in notices


@pytest.mark.parametrize(
    ("manifest", "reason"),
    [
        ("", "odd 1.0.0 names no licence"),
        ('license = "MIT AND GPL-3.0-only"', "odd 1.0.0 has a licence that is not known: GPL-3.0-only."),
        ('license = "Zlib"', "odd 1.0.0 ships no text of Zlib"),
    ],
)
def test_refuses_a_crate_whose_terms_it_cannot_give(workspace: Workspace, manifest: str, reason: str) -> None:
    workspace.dependency("odd", manifest=manifest)
    ended = workspace.run()
    assert ended.returncode == 1
    assert reason in ended.stderr
    assert not (workspace.root / "out").exists()
