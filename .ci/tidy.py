"""Runs clang-tidy on C and C++ files, in parallel: tidy.py BUILD_FOLDER FILE...

A header is checked through a source that includes it. A file that no compile command reaches is an
error. A source that passed is checked again only when its command, the settings or a file that it
reads has changed.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path


def clang_flags() -> list[str]:
    """What clang's tools need to read a command that was written for g++."""

    def answer(*command: str) -> str:
        return subprocess.check_output(command, text=True).strip()

    return [
        "-Wno-unknown-warning-option",
        # The scanner would look for clang's own headers beside the build's compiler.
        f"-resource-dir={answer('clang-19', '-print-resource-dir')}",
        # For omp.h: Debian's package of clang 19's would remove that of any other clang.
        f"-idirafter{answer('g++', '-print-file-name=include')}",
        "-D__malloc__(...)=__malloc__",
    ]


def write_database(build: Path) -> dict[Path, str]:
    """Adapts the compile database, in BUILD/lint, and returns each source's commands."""
    commands: dict[Path, str] = {}
    entries = json.loads((build / "compile_commands.json").read_text())
    flags = shlex.join(clang_flags())
    for entry in entries:
        entry["command"] += f" {flags}"
        source = resolved(entry["file"])
        commands[source] = commands.get(source, "") + entry["command"]
    (build / "lint/compile_commands.json").write_text(json.dumps(entries))
    return commands


@cache
def resolved(name: str) -> Path:
    return Path(name).resolve()


def scan_reads(build: Path) -> dict[Path, set[Path]]:
    """Every file that each source reads, itself included."""
    database = f"--compilation-database={build}/lint/compile_commands.json"
    scan = subprocess.run(
        ["clang-scan-deps-19", "--format=experimental-full", database],
        stdout=subprocess.PIPE,
        check=False,
    )
    if scan.returncode != 0:
        sys.exit("A source cannot be preprocessed; see above.")
    reads: dict[Path, set[Path]] = {}
    for unit in json.loads(scan.stdout)["translation-units"]:
        for command in unit["commands"]:
            files = reads.setdefault(resolved(command["input-file"]), set())
            files.update(map(resolved, command["file-deps"]))
    return reads


def choose_sources(files: list[Path], reads: dict[Path, set[Path]]) -> tuple[set[Path], list[Path]]:
    """The sources that cover the files, and the files that none covers."""
    sources = {file for file in files if file in reads}
    unreached = []
    for file in files:
        if any(file in reads[source] for source in sources):
            continue
        includers = [source for source in reads if file in reads[source]]
        if includers:
            sources.add(min(includers, key=lambda source: len(reads[source])))
        else:
            unreached.append(file)
    return sources, unreached


@cache
def digest_of(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def fingerprint(source: Path, command: str, reads: set[Path]) -> str:
    """Changes with anything that could change clang-tidy's verdict."""
    settings = {folder / ".clang-tidy" for file in reads for folder in file.parents}
    files = reads | {file for file in settings if file.exists()} | {Path(__file__).resolve()}
    parts = [str(source), command, *(f"{file} {digest_of(file)}" for file in sorted(files))]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def tidy(source: Path, build: Path, record: Path) -> bool:
    """Whether the source is clean, in which case `record` exists afterwards."""
    if record.exists():
        return True
    start = time.monotonic()
    command = ["clang-tidy-19", "--quiet", f"-p={build}/lint", str(source)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    clean = result.returncode == 0
    findings = "" if clean else f"\n{result.stdout}{result.stderr}"
    print(f"{time.monotonic() - start:5.1f} s  {os.path.relpath(source)}{findings}", flush=True)
    if clean:
        record.touch()
    return clean


def main() -> int:
    build, *files = map(resolved, sys.argv[1:])
    passed = build / "lint/passed"
    passed.mkdir(parents=True, exist_ok=True)
    commands = write_database(build)
    reads = scan_reads(build)
    sources, unreached = choose_sources(files, reads)
    for file in unreached:
        print(f"{os.path.relpath(file)}: error: no CMake target compiles or includes it")

    def check(source: Path) -> bool:
        return tidy(source, build, passed / fingerprint(source, commands[source], reads[source]))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(check, sorted(sources)))
    return 0 if all(verdicts) and not unreached else 1


if __name__ == "__main__":
    sys.exit(main())
