"""Gives programs their own copies of the libraries that they need, and those libraries' licences.

Usage: bundle.py ENVIRONMENT LIBRARIES LICENCES PROGRAM...

ENVIRONMENT is the conda-forge environment that the programs were linked in. The folders LIBRARIES
and LICENCES are created. Each copy gets a new name, so that the loader never takes another version
in its place: Python may have loaded an old SQLite already.
"""
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so|ld-linux")
GLIBC_VERSION = (2, 28)
TLS = "libgnutls.so.30"

NOTICE = """\
This copy of nspan uses the libraries below, as built by conda-forge. Their licences are in the
folders beside this file. nspan itself is under the MIT licence.

Some are under the GNU Lesser General Public License (LGPL). They are separate shared libraries, so
you can replace one: copy your own build, of that version or a later one, over the file named here.
You may also modify nspan, and reverse engineer it to debug such a change. The source of each is the
archive named here, with the patches and build scripts in its folder `recipe`.

After they were built, the libraries were stripped, and patchelf changed their own names, the names
by which they need each other, and their search path. {tls} is part of nspan, and
is not GnuTLS: it stands in for it, as the viewer uses no TLS.
"""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    licence: str
    folder: Path  # as it was downloaded; the installed files have this machine's paths in them
    files: tuple[str, ...]


def output_of(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def installed_packages(environment: Path) -> list[Package]:
    records = (json.loads(path.read_bytes()) for path in environment.glob("conda-meta/*.json"))
    return [Package(record["name"], record["version"], record.get("license", ""),
                    Path(record["extracted_package_dir"]), tuple(record["files"]))
            for record in records]


def private_name(library: str) -> str:
    return "libnspan-" + library.removeprefix("lib")


def needed_by(path: Path) -> list[str]:
    return [name for name in output_of("patchelf", "--print-needed", path).split()
            if not GLIBC.match(name)]


def write_tls_stand_in(user: Path, path: Path) -> None:
    """libmicrohttpd refers to GnuTLS, which would bring eight more libraries that never run."""
    symbols = re.findall(r"\((GNUTLS\w+)\) +(\w+)", output_of("objdump", "-T", user))
    with tempfile.TemporaryDirectory() as folder:
        source, versions = Path(folder, "stand_in.c"), Path(folder, "versions")
        source.write_text("".join(f"int {name}(void) {{ return 0; }}\n" for _, name in symbols))
        versions.write_text("".join(
            f"{version} {{ {' '.join(name + ';' for of, name in symbols if of == version)} }};\n"
            for version in sorted({version for version, _ in symbols})))
        output_of("cc", "-shared", "-fPIC", "-nostdlib", "-s", source, "-o", path,
                  f"-Wl,--version-script={versions},-soname,{path.name}")


def check_glibc(path: Path) -> None:
    for version in re.findall(r"\bGLIBC_([\d.]+)", output_of("objdump", "-p", path)):
        if tuple(map(int, version.split("."))) > GLIBC_VERSION:
            sys.exit(f"bundle: {path.name} needs glibc {version}")


def copy_libraries(programs: list[Path], packages: list[Package],
                   folder: Path) -> dict[Package, list[str]]:
    """Returns the names of the copies, by the package that they are from."""
    owners = {name: package for package in packages for name in package.files}
    copies: dict[Package, list[str]] = {}
    pending = list(programs)
    while pending:
        user = pending.pop()
        check_glibc(user)
        for library in needed_by(user):
            copy = folder / private_name(library)
            if library == TLS:
                write_tls_stand_in(user, copy)
            elif not copy.exists():
                package = owners.get(f"lib/{library}")
                if not package:
                    sys.exit(f"bundle: {user.name} needs {library}, which the environment lacks")
                shutil.copyfile(package.folder / "lib" / library, copy)
                output_of("strip", "--strip-unneeded", copy)
                output_of("patchelf", "--set-soname", copy.name, copy)
                copies.setdefault(package, []).append(copy.name)
                pending.append(copy)
            output_of("patchelf", "--replace-needed", library, copy.name, user)
        output_of("patchelf", "--set-rpath", f"$ORIGIN/{os.path.relpath(folder, user.parent)}",
                  user)
    return copies


def copy_licences(package: Package, folder: Path) -> None:
    # PCRE2's file in info/ only points to the one that it installs.
    texts = [*(package.folder / "info/licenses").rglob("*"),
             *(package.folder / name for name in package.files
               if re.search(r"/LICEN[CS]E[^/]*$", name))]
    if not texts and package.licence != "blessing":  # SQLite is in the public domain
        sys.exit(f"bundle: {package.name} has no licence text")
    for text in filter(Path.is_file, texts):
        folder.mkdir(exist_ok=True)
        shutil.copyfile(text, folder / text.name)


def copy_recipe(package: Package, folder: Path) -> str:
    """Returns the lines that say where the source is."""
    recipe = package.folder / "info/recipe"
    rendered = next(path for path in (recipe / "rendered_recipe.yaml", recipe / "meta.yaml")
                    if path.exists())
    source = re.search(r"source:[\s-]+url:[\s-]+(\S+).*?sha256: (\w{64})", rendered.read_text(),
                       re.S)
    if not source:
        sys.exit(f"bundle: the recipe of {package.name} does not say where its source is")
    shutil.copytree(recipe, folder / "recipe", copy_function=shutil.copyfile,
                    ignore=shutil.ignore_patterns("rendered_recipe.yaml"))
    return f"  Source:  {source[1]}\n  SHA-256: {source[2]}\n"


def write_notices(copies: dict[Package, list[str]], packages: list[Package], folder: Path) -> None:
    notice = NOTICE.format(tls=private_name(TLS))
    for package in sorted(copies, key=lambda package: package.name):
        notice += (f"\n{package.name} {package.version}\n"
                   f"  Licence: {package.licence.replace('blessing', 'public domain')}\n"
                   f"  Files:   {' '.join(sorted(copies[package]))}\n")
        copy_licences(package, folder / package.name)
        if "GPL" in package.licence:
            notice += copy_recipe(package, folder / package.name)
        if "LGPL-3" in package.licence:
            # That licence only adds to the GPL 3, whose text elfutils' package lacks.
            donor, = (other for other in packages if other.name == "patchelf")
            shutil.copyfile(donor.folder / "info/licenses/COPYING",
                            folder / package.name / "COPYING-GPLV3")
    (folder / "NOTICE").write_text(notice)


def main() -> None:
    environment, libraries, licences, *programs = map(Path, sys.argv[1:])
    packages = installed_packages(environment)
    if not all(package.folder.is_dir() for package in packages):
        sys.exit(f"bundle: micromamba's cache was cleaned; remove {environment} and try again")
    libraries.mkdir(parents=True)
    licences.mkdir(parents=True)
    write_notices(copy_libraries(programs, packages, libraries), packages, licences)


if __name__ == "__main__":
    main()
