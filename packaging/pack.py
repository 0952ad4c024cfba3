"""Wraps cdir's binary in a Python wheel and in npm packages. `.ci/release` runs it."""

import argparse
import base64
import hashlib
import json
import os
import platform
import re
import shutil
import stat
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
# On PyPI and npm, `cdir` is someone else's.
NAME = "cdir-cli"
SUMMARY = "Run a coding agent in a sandbox, and have a separate oracle check what it changed"
# From `uname` to npm's `os` and `cpu`.
PLATFORMS = {
    ("Linux", "x86_64"): ("linux", "x64"),
    ("Linux", "aarch64"): ("linux", "arm64"),
    ("Darwin", "arm64"): ("darwin", "arm64"),
}
# What a manylinux wheel may expect of the system, as far as Rust and C programs use it.
SYSTEM_LIBRARIES = re.compile(r"(lib(c|m|dl|rt|util|pthread|gcc_s)|ld-linux-[\w-]+)\.so\.\d+")
OLDEST_GLIBC = (2, 28)
NAMED_GLIBC_VERSIONS = {"ABI_DT_RELR": "2.36"}

Version = tuple[int, int]


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})


def parse_version(text: str) -> Version:
    found = re.fullmatch(r"(\d+)\.(\d+)(\.\d+)?", text)
    if not found:
        sys.exit(f"cannot tell which systems run the binary: it needs the version {text}")
    return int(found[1]), int(found[2])


def needed_glibc(binary: Path) -> Version:
    headers = output("readelf", "--wide", "--dynamic", "--version-info", binary)
    for library in re.findall(r"\(NEEDED\).*\[(.*)\]", headers):
        if not SYSTEM_LIBRARIES.fullmatch(library):
            sys.exit(f"the binary needs {library}, which not every system has")
    names = re.findall(r"Name: GLIBC_(\S+)", headers)
    # Some linkers pack relocations without saying so among the versions.
    if re.search(r"^ *0x0*24 ", headers, re.MULTILINE):
        names.append("ABI_DT_RELR")
    return max([OLDEST_GLIBC, *(parse_version(NAMED_GLIBC_VERSIONS.get(name, name)) for name in names)])


def linux_tag(binary: Path, limit: Version | None) -> str:
    major, minor = needed = needed_glibc(binary)
    if limit and needed > limit:
        sys.exit(f"the binary needs glibc {major}.{minor}, but must run on {limit[0]}.{limit[1]}")
    if needed > OLDEST_GLIBC:
        print(f"warning: these packages need glibc {major}.{minor}", file=sys.stderr)
    return f"manylinux_{major}_{minor}_{platform.machine()}"


def macos_tag(binary: Path) -> str:
    found = re.search(r"minos (\S+)", output("otool", "-l", binary))
    if not found:
        sys.exit("the binary does not say which macOS it needs")
    major, minor = parse_version(found[1])
    # Installers know only whole releases.
    return f"macosx_{major + 1 if minor else major}_0_{platform.machine()}"


def pack_wheel(binary: Path, version: str, platform_tag: str, out: Path) -> None:
    """Installers put the binary itself on the PATH, so no Python runs with it."""
    stem = f"{NAME.replace('-', '_')}-{version.replace('-', '')}"
    tag = f"py3-none-{platform_tag}"
    program = f"{stem}.data/scripts/cdir"
    record = f"{stem}.dist-info/RECORD"
    metadata = [
        "Metadata-Version: 2.4",
        f"Name: {NAME}",
        f"Version: {version.replace('-', '')}",
        f"Summary: {SUMMARY}",
        "License-Expression: MIT",
        "License-File: LICENSE",
        "Description-Content-Type: text/markdown",
        "",
        (TOP / "README.md").read_text(encoding="utf-8"),
    ]
    files = {
        program: binary.read_bytes(),
        f"{stem}.dist-info/licenses/LICENSE": (TOP / "LICENSE").read_bytes(),
        f"{stem}.dist-info/METADATA": "\n".join(metadata).encode(),
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nGenerator: cdir\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    rows = [f"{path},sha256={record_hash(content)},{len(content)}\n" for path, content in files.items()]
    files[record] = "".join([*rows, f"{record},,\n"]).encode()
    with zipfile.ZipFile(out / f"{stem}-{tag}.whl", "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (stat.S_IFREG | (0o755 if path == program else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)


def record_hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()


def pack_npm(binary: Path, version: str, scope: str, system: str, cpu: str, out: Path) -> None:
    name = f"{scope}/{NAME}" if scope else NAME
    carriers = {f"{name}-{each_system}-{each_cpu}": version for each_system, each_cpu in PLATFORMS.values()}
    shared: dict[str, object] = {"version": version, "description": SUMMARY, "license": "MIT"}
    main: dict[str, object] = {"name": name, "bin": {"cdir": "bin/cdir"}}
    if scope:
        main["optionalDependencies"] = carriers
    else:
        # Anyone can register a name outside a scope, and npm never fetches an optional peer.
        main["peerDependencies"] = carriers
        main["peerDependenciesMeta"] = {carrier: {"optional": True} for carrier in carriers}
        shared["private"] = True
    carrier: dict[str, object] = {"name": f"{name}-{system}-{cpu}", "os": [system], "cpu": [cpu]}
    if system == "linux":
        carrier["libc"] = ["glibc"]

    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, "main"), Path(scratch, "carrier")]
        for folder, manifest, program in zip(folders, [main, carrier], [TOP / "packaging/launcher.sh", binary]):
            (folder / "bin").mkdir(parents=True)
            shutil.copyfile(program, folder / "bin/cdir")
            (folder / "bin/cdir").chmod(0o755)
            shutil.copy(TOP / "LICENSE", folder)
            shutil.copy(TOP / "README.md", folder)
            (folder / "package.json").write_text(json.dumps(manifest | shared, indent=2) + "\n")
        quietly = ["--offline", "--no-update-notifier", "--loglevel=error", f"--cache={scratch}/cache"]
        output("npm", "pack", *quietly, f"--pack-destination={out.resolve()}", *folders)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("version")
    parser.add_argument("out", type=Path)
    parser.add_argument("--glibc", type=parse_version, help="fail if the binary needs a newer one")
    parser.add_argument("--scope", default="", help="an npm scope that you own")
    args = parser.parse_args()

    if args.scope and not re.fullmatch(r"@[a-z0-9][a-z0-9._-]*", args.scope):
        sys.exit(f"{args.scope} is not an npm scope, such as @acme")
    if not re.fullmatch(r"\d+\.\d+\.\d+(-rc\d+)?", args.version):
        sys.exit(f"the version {args.version} must be like 1.2.3 or 1.2.3-rc1, to mean the same to pip and npm")
    machine = (platform.system(), platform.machine())
    if machine not in PLATFORMS:
        sys.exit(f"there are no packages for {' '.join(machine)}; add it to PLATFORMS and to launcher.sh")
    system, cpu = PLATFORMS[machine]
    tag = linux_tag(args.binary, args.glibc) if system == "linux" else macos_tag(args.binary)
    pack_wheel(args.binary, args.version, tag, args.out)
    pack_npm(args.binary, args.version, args.scope, system, cpu, args.out)


if __name__ == "__main__":
    main()
