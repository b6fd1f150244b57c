"""Writes the licence notices that a package of gitreins-host must carry, from the sources that cargo has fetched."""

import argparse
import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PROGRAM = "gitreins-host"
COMPONENT_TARGET = "wasm32-wasip2"
CRATE_NOTICES = "THIRD-PARTY-NOTICES.txt"
LIBRARY_NOTICES = "THIRD-PARTY-NOTICES-rust-library.html"

# The SPDX identifiers whose terms a package meets by carrying notices. Read a licence before you add it.
KNOWN_LICENCES = {
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "ISC",
    "LLVM-exception",
    "MIT",
    "Unicode-3.0",
    "Unlicense",
    "Zlib",
}
LICENCE_NAME = re.compile(r"(un)?licen[cs]e", re.IGNORECASE)
NOTICE_PATH = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)

INTRODUCTION = """\
Third-party notices for {program} on {target}

These crates are linked into the program or into the WebAssembly components that it carries. Each entry gives the crate's
licence and the numbers of its texts, which follow the list. A text that several crates share is printed once.
The notices of Rust's standard library are in {library}.
"""


class NoticeError(Exception):
    """A reason why the notices would be incomplete."""


@dataclass(frozen=True)
class Crate:
    """A dependency, as its manifest describes it."""

    name: str
    version: str
    folder: Path
    licence: str
    authors: tuple[str, ...]
    repository: str


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def linked_packages(roots: list[str], target: str) -> set[tuple[str, str]]:
    """Names and versions. `cargo metadata` cannot tell them: it merges the features of tests and build scripts."""
    tree = output_of(
        *("cargo", "tree", "--locked", "--color=never", "--prefix=none", "--edges=normal,no-proc-macro"),
        f"--target={target}",
        *(f"--package={root}" for root in roots),
    )
    return set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))


def third_party_crates(target: str) -> list[Crate]:
    """The crates from outside the workspace that are linked into the program, or into anything under `policies/`."""
    platforms = (f"--filter-platform={platform}" for platform in (target, COMPONENT_TARGET))
    metadata = json.loads(output_of("cargo", "metadata", "--locked", "--format-version=1", *platforms))
    members = [package for package in metadata["packages"] if package["id"] in metadata["workspace_members"]]
    policies_folder = Path(metadata["workspace_root"], "policies")
    policies = [member["name"] for member in members if policies_folder in Path(member["manifest_path"]).parents]
    linked = linked_packages([PROGRAM], target) | linked_packages(policies, COMPONENT_TARGET)
    linked -= {(member["name"], member["version"]) for member in members}

    packages = {(package["name"], package["version"]): package for package in metadata["packages"]}
    return [
        Crate(
            name=package["name"],
            version=package["version"],
            folder=Path(package["manifest_path"]).parent,
            licence=package["license"] or "",
            authors=tuple(package["authors"]),
            repository=package["repository"] or "",
        )
        for package in (packages[key] for key in sorted(linked))
    ]


def licence_identifiers(crate: Crate) -> list[str]:
    """The identifiers in the crate's licence expression, all of which must be known."""
    identifiers = [word for word in re.findall(r"[^\s()/]+", crate.licence) if word not in ("AND", "OR", "WITH")]
    if not identifiers:
        raise NoticeError(f"{crate.name} {crate.version} names no licence in its Cargo.toml.")
    if unknown := [identifier for identifier in identifiers if identifier not in KNOWN_LICENCES]:
        raise NoticeError(
            f"{crate.name} {crate.version} has a licence that is not known: {', '.join(unknown)}. "
            f"If carrying its text meets its terms, add it to KNOWN_LICENCES in {Path(__file__).name}."
        )
    return identifiers


def notice_files(crate: Crate, standard_texts: Path) -> dict[str, Path]:
    """The crate's notices by their labels, with those of code that it copied from elsewhere.

    A crate that ships no licence text of its own gets the standard text of each licence that it names.
    """
    identifiers = licence_identifiers(crate)
    paths = {path.relative_to(crate.folder).as_posix(): path for path in sorted(crate.folder.rglob("*"))}
    files = {
        label: path
        for label, path in paths.items()
        if NOTICE_PATH.search(label) and path.suffix != ".rs" and path.is_file()
    }
    if any(LICENCE_NAME.match(label) for label in files):
        return files
    for identifier in identifiers:
        path = standard_texts / f"{identifier}.txt"
        if not path.is_file():
            raise NoticeError(f"{crate.name} {crate.version} ships no text of {identifier}, and there is no {path}.")
        files[f"Standard text of {identifier}, since the crate ships none"] = path
    return files


def render(crates: list[Crate], target: str, standard_texts: Path) -> str:
    numbers: dict[str, int] = {}
    lines = [INTRODUCTION.format(program=PROGRAM, target=target, library=LIBRARY_NOTICES)]
    for crate in crates:
        lines.append(f"{crate.name} {crate.version}")
        facts = {"Licence": crate.licence, "Authors": ", ".join(crate.authors), "Source": crate.repository}
        lines += [f"    {name}: {value}" for name, value in facts.items() if value]
        for label, path in notice_files(crate, standard_texts).items():
            text = path.read_text(encoding="utf-8-sig", errors="replace").strip("\n")
            lines.append(f"    {label}: text {numbers.setdefault(text, len(numbers) + 1)}")
        lines.append("")
    lines += [f"{f' Text {number} ':=^80}\n\n{text}\n" for text, number in numbers.items()]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Run it inside the workspace.")
    parser.add_argument("target", help="the triple that the program is built for")
    parser.add_argument("folder", type=Path, help=f"where to write {CRATE_NOTICES} and {LIBRARY_NOTICES}")
    arguments = parser.parse_args()
    try:
        # rustup installs these with the compiler, also in the minimal profile.
        rust_documents = Path(output_of("rustc", "--print=sysroot").strip(), "share/doc/rust")
        notices = render(third_party_crates(arguments.target), arguments.target, rust_documents / "licenses")
        arguments.folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(rust_documents / "COPYRIGHT-library.html", arguments.folder / LIBRARY_NOTICES)
        (arguments.folder / CRATE_NOTICES).write_text(notices, encoding="utf-8")
    except (NoticeError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Cannot write the licence notices: {error}")


if __name__ == "__main__":
    main()
