#!/usr/bin/env python3
"""Compares all that a built tool depends on with the list in tests/release/abi.txt.

docs/compatibility.md gives the rule for changing that list.
"""

import argparse
import hashlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIST = ROOT / "tests" / "release" / "abi.txt"
HEADING = "# What built tools depend on. scripts/abi.py writes it; see docs/compatibility.md.\n"
VERSION = "macro HATPIN_API_VERSION"
CODE_SUFFIXES = (".h", ".H", ".PH")

Facts = dict[str, str]


def output(*command: str | Path, source: str = "") -> str:
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True,
                          check=True).stdout


def is_public(path: str, build: Path) -> bool:
    return path.startswith((f"{ROOT}/include/", f"{build}/include/"))


@dataclass
class Entry:
    """A node of the DWARF tree."""
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Entry"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")


class Types:
    """Enumerators, typedefs and layouts, as the compiler describes them in an object file."""

    def __init__(self, file: Path):
        self.entries: dict[int, Entry] = {}
        parents: list[Entry] = []
        for line in output("readelf", "--debug-dump=info", file).splitlines():
            if node := re.match(r" <(\d+)><(\w+)>: .*DW_TAG_(\w+)", line):
                entry = self.entries[int(node[2], 16)] = Entry(node[3])
                parents[int(node[1]):] = [entry]
                if len(parents) > 1:
                    parents[-2].children.append(entry)
            elif pair := re.match(r" +<\w+> +DW_AT_(\w+) *: (?:\(.*?\): )?(.*)", line):
                parents[-1].attributes[pair[1]] = pair[2].strip()
        self.unit = parents[0]

    def target(self, entry: Entry) -> Entry:
        reference = entry.attributes.get("type")
        return self.entries[int(reference.strip("<>"), 16)] if reference else Entry("void")

    def spelling(self, entry: Entry) -> str:
        if entry.name or entry.tag == "void":
            return entry.name or "void"
        inner = self.spelling(self.target(entry))
        if entry.tag == "pointer_type":
            return inner + "*"
        if entry.tag == "array_type":
            bounds = (part.attributes.get("upper_bound", "-1") for part in entry.children)
            return inner + "".join(f"[{int(bound, 0) + 1}]" for bound in bounds)
        if entry.tag == "subroutine_type":
            return f"{inner}({', '.join(self.spelling(self.target(p)) for p in entry.children)})"
        kind = entry.tag.removesuffix("_type")
        return f"{inner} {kind}" if "type" in entry.attributes else kind

    def members(self, owner: str, record: Entry, base: int = 0) -> Iterator[tuple[str, str]]:
        for member in record.children:
            kind, details = self.target(member), member.attributes
            offset = base + int(details.get("data_member_location", "0"), 0)
            path = f"{owner}.{member.name}" if member.name else owner
            if "bit_size" in details:
                bit = 8 * base + int(details.get("data_bit_offset", "0"), 0)
                yield f"bits {path}", f"{details['bit_size']} at {bit}"
            elif kind.tag in ("structure_type", "union_type") and not kind.name:
                yield from self.members(path, kind, offset)
            else:
                yield f"member {path}", f"{self.spelling(kind)} at {offset}"

    def facts(self) -> Iterator[tuple[str, str]]:
        for entry in self.entries.values():
            if entry.tag == "enumerator":
                yield f"enum {entry.name}", str(int(entry.attributes["const_value"], 0))
        for entry in self.unit.children:
            record = entry
            if entry.tag == "typedef":
                record = self.target(entry)
                yield f"type {entry.name}", self.spelling(record)
            if (entry.name and record.tag in ("structure_type", "union_type")
                    and "byte_size" in record.attributes and (record is entry or not record.name)):
                yield f"size {entry.name}", str(int(record.attributes["byte_size"], 0))
                yield from self.members(entry.name, record)


def macros(preprocessed: str, build: Path) -> Iterator[tuple[str, str]]:
    """Those that stand for a value. The rest are code."""
    file = ""
    for line in preprocessed.splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            file = marker[1]
        elif (macro := re.match(r"#define (\w+) (\S.*)", line)) and is_public(file, build):
            yield f"macro {macro[1]}", macro[2].strip()


def prototypes(listing: str, build: Path) -> Iterator[tuple[str, str]]:
    for file, result, name, rest in re.findall(r"(?m)^/\* (.*):\d+:\w+ \*/ extern (.*?)(\w+) "
                                               r"(\(.*);", listing):
        if is_public(file, build):
            yield f"function {name}", result + rest


def check_cxx_agrees(facts: Facts, flags: list[str]) -> None:
    """The engine is C, so a C++ tool must see the same sizes and offsets."""
    checks = ["#include <pin.H>"]
    for key, value in facts.items():
        kind, name = key.split()
        owner, _, member = name.partition(".")
        if kind in ("size", "member") and f"type {owner}" in facts:
            measure = f"offsetof({owner}, {member})" if member else f"sizeof({owner})"
            checks.append(f'static_assert({measure} == {value.split()[-1]}, "{key}");')
    output("g++", *flags, "-w", "-fpermissive", "-fno-access-control", "-fsyntax-only", "-xc++",
           "-", source="\n".join(checks))


def view(build: Path, target: str) -> Facts:
    flags = [f"-I{ROOT}/include", f"-I{build}/include", f"-D{target}"]
    header = "#include <hatpin.h>\n"
    with tempfile.TemporaryDirectory() as folder:
        def types(source: str) -> Facts:
            output("gcc", *flags, "-g", "-fno-eliminate-unused-debug-types", "-c", "-xc", "-",
                   "-aux-info", f"{folder}/prototypes", "-o", f"{folder}/types.o", source=source)
            return dict(Types(Path(folder, "types.o")).facts())

        system = types("#include <hatpin/prelude.h>\n")
        facts = {key: value for key, value in types(header).items()
                 if key not in system or "HATPIN" in key}
        facts.update(prototypes(Path(folder, "prototypes").read_text(), build))
    facts.update(macros(output("gcc", *flags, "-E", "-dD", "-xc", "-", source=header), build))
    check_cxx_agrees(facts, flags)
    return facts


def code_digest(source: str) -> str:
    """Leaves out comments, layout, and the declarations that the other facts cover."""
    source = re.sub(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')|/\*.*?\*/|//[^\n]*""",
                    lambda match: match[1] or " ", source, flags=re.S)
    source = re.sub(r"(?m)^(HATPIN_\w*FUNCTION\([^;]*;|#define HATPIN_API_VERSION.*)", "", source)
    return hashlib.sha256(" ".join(re.findall(r"\w+|[^\s\\]", source)).encode()).hexdigest()[:16]


def current(build: Path) -> Facts:
    facts, narrow = view(build, "TARGET_IA32E"), view(build, "TARGET_IA32")
    for key in facts.keys() | narrow.keys():
        if facts.get(key) != narrow.get(key):
            facts[f"{key} (ia32)"] = narrow.get(key, "absent")
    for line in output("nm", "-D", "--defined-only", build / "lib" / "libhatpin.so").splitlines():
        _, kind, name = line.split()
        facts[f"symbol {name}"] = kind
    for file in (ROOT / "include").rglob("*"):
        if file.is_file() and file.suffix in ("", *CODE_SUFFIXES):
            facts[f"code {file.relative_to(ROOT / 'include')}"] = code_digest(file.read_text())
    return facts


def parse(text: str) -> Facts:
    return dict(re.findall(r"(?m)^(\w.*?) = (.*)", text))


def differences(listed: Facts, found: Facts) -> Iterator[str]:
    for key in sorted(listed.keys() | found.keys()):
        if listed.get(key) != found.get(key):
            yield f"{key}: was {listed.get(key, 'absent')}, is {found.get(key, 'absent')}"


def objection(listed: Facts, found: Facts) -> str | None:
    """Why the list may not change so. Only its author can judge a change to inline code."""
    old, new = ({key: value for key, value in facts.items()
                 if key != VERSION and not key.startswith("code ")} for facts in (listed, found))
    if old.items() - new.items():
        return "this breaks tools that are already built; keep what was, and add new names"
    if int(found[VERSION]) < int(listed[VERSION]) + (old != new):
        return f"an addition needs HATPIN_API_VERSION above {listed[VERSION]}"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", metavar="FOLDER")
    parser.add_argument("--update", action="store_true", help="rewrite the list if the rule allows")
    parser.add_argument("--force", action="store_true",
                        help="rewrite it regardless, for what no release has had")
    arguments = parser.parse_args()
    listed, found = parse(LIST.read_text()), current(arguments.build.resolve())
    for difference in differences(listed, found):
        print(difference)
    if not arguments.force and (reason := objection(listed, found)):
        sys.exit(f"abi.py: {reason} (docs/compatibility.md)")
    if arguments.update or arguments.force:
        LIST.write_text(HEADING + "".join(f"{key} = {found[key]}\n" for key in sorted(found)))
    elif listed != found:
        sys.exit("abi.py: if tools built before this still work, run scripts/abi.py --update")


if __name__ == "__main__":
    main()
