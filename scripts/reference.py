#!/usr/bin/env python3
"""Draws docs/reference.md from the public headers.

Each comment in a header introduces the declarations up to the next comment or blank line. Bodies,
the non-public parts of classes, and whatever follows a "Private:" comment are left out.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = ROOT / "include"
PAGE = ROOT / "docs" / "reference.md"
WIDTH = 100

INTRODUCTION = """\
# API reference

`scripts/reference.py` draws this page from the headers, so edit those.

C tools include `hatpin.h` and C++ tools `pin.H`. Both get what is under `hatpin/`, and C++ also
gets `hatpin/cxx/`. Any other header needs an `#include` of its own. Default arguments and member
functions are for C++ only. Two result types stand for one in each language:

| Here | C | C++ |
|---|---|---|
| `TEXT` | `const char *`, to be copied if it is kept | `std::string` |
| `NAME` | `const char *`, which may be kept | `const std::string &`, which may be kept |
"""

# These make the lists compile, and declare nothing for a tool to call.
MACHINERY = {"declare.h", "prelude.H", "std_names.H", "pincrt.H", "per_thread.H"}

TOKEN = re.compile(r"""/\*.*?\*/ | //[^\n]* | \#(?:\\\n|[^\n])* | "(?:\\.|[^"\\])*"
                       | '(?:\\.|[^'\\])*' | \w+ | \s+ | .""", re.S | re.X)
UNSHOWN = re.compile(r"""\#\s*(include|pragma|undef|error) | \#define\ HATPIN_(\w*H$|\w+\()
                         | /\*\ (clang-format|NOLINT) | // | using\ namespace\b
                         | [^(/]*\bhatpin(_|::)\w+[(<]""", re.X)
CONDITIONS = {"ifndef HATPIN_NO_OLD_NAMES": "Old name", "ifdef __cplusplus": "C++ only",
              "ifndef __cplusplus": "C only", "ifdef TARGET_IA32": "With TARGET_IA32"}
OPPOSITES = {"C++ only": "C only", "C only": "C++ only", "With TARGET_IA32": "Otherwise"}
LIST_EXPANSION = re.compile(r"HATPIN_\w+\(HATPIN_\w+\)$")
CLASS = re.compile(r"(template\s*<[^{]*?>\s*)?(class|struct)\s[^{(]*\{")
TYPE = re.compile(r"(template\s*<[^{]*?>\s*)?(typedef|enum|union|class|struct)\b[^(]*\{")


@dataclass
class Group:
    comment: str
    declarations: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def is_complete(item: str, token: str) -> bool:
    """Whether an item ends with this token, which stands outside all brackets."""
    if item.startswith(("/*", "//", "#")) or token == ";" or LIST_EXPANSION.match(item):
        return True
    if token == ":":
        return item in ("public:", "protected:", "private:")
    return token == "}" and not TYPE.match(item) and bool(re.match(r"[^{]*\)[^{=]*\{|}$", item))


def items(text: str) -> Iterator[str]:
    """Splits source into comments, directives and declarations, with "" for a blank line."""
    item, depth = "", 0
    for token in TOKEN.findall(text):
        if not item and token.isspace():
            yield from [""] * (token.count("\n") > 1)
            continue
        item += token
        if token == "{" and item.startswith("namespace"):
            yield item
            item = ""
            continue
        depth = max(0, depth + (token in "({") - (token in ")}"))
        if depth == 0 and is_complete(item, token):
            yield item
            item = ""


def prose(comment: str) -> str:
    lines = (re.sub(r"^\s*\* ?", "", line) for line in comment[2:-2].splitlines())
    return "\n\n".join(" ".join(part.split()) for part in "\n".join(lines).split("\n\n"))


def arguments_of(call: str) -> list[str]:
    arguments, depth = [""], 0
    for character in call[call.index("(") + 1:call.rindex(")")]:
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += character
    return [argument.strip() for argument in arguments]


def signature(item: str) -> str:
    """A function or variable as its user would write it, without a body."""
    item = " ".join(item.split())
    no_return = "noreturn" in item
    item = re.sub(r"__attribute__\(\(.*?\)\)|\[\[\w+\]\]|template <int = 0>", "", item).strip()
    if re.match(r"HATPIN_(OLD_)?FUNCTION\(", item):
        result, name, parameters = arguments_of(item)[:3]
        item = f"{result} {name}{parameters};"
    elif kind := re.match(r"HATPIN_(TEXT|NAME)_FUNCTION\(", item):
        name, parameters = arguments_of(item)[:2]
        item = f"{kind[1]} {name}{parameters};"
    elif item.startswith("HATPIN_HANDLE("):
        item = f"typedef struct {{ INT32 index; }} {arguments_of(item)[0]};"
    elif item.endswith("}"):
        item = re.sub(r"(\) : \w+\(| \{).*", lambda found: ");" if ":" in found[1] else ";", item)
    item = re.sub(r"\b(HATPIN_(OLD_)?INLINE|static inline|inline) ", "", item)
    item = re.sub(r"HATPIN_DEFAULT\((.*?)\)", r"= \1", item)
    item = re.sub(r"(?<= \*) (?=\w)", "", item)
    lines = [""]
    for part in re.split(r"(?<=,) ", item + " /* does not return */" * no_return):
        if lines[-1] and len(lines[-1] + part) > WIDTH - 5:
            lines.append(" " * 8)
        lines[-1] += part + " "
    return "\n".join(line.rstrip() for line in lines)


def public_part(item: str) -> str:
    start = item.index("{") + 1
    body = re.sub(r"HATPIN_MEMBERS\((.*?;)\)", r"\1", item[start:item.rindex("}")], flags=re.S)
    is_public = not re.search(r"\bclass \w+[^<>]*(<.*>)? *\{", item[:start])
    lines = []
    for member in items(body):
        if member.endswith(":") and not member.startswith("/*"):
            is_public = member == "public:"
        elif is_public and member.startswith("/*"):
            lines += textwrap.wrap(f"/* {prose(member)} */", WIDTH - 4, subsequent_indent="   ")
        elif is_public and member and not member.endswith(("= delete;", "= default;")):
            lines.append(declaration(member))
    return f"{item[:start]}\n{textwrap.indent(chr(10).join(lines), '    ')}\n}};"


def declaration(item: str) -> str:
    if item.startswith("#define"):
        name, _, value = re.split(r"(?<=[\w)])( |$)", item[len("#define "):], maxsplit=1)
        with_parameters = re.match(r"#define \w+\(.*?\)", item, re.S)
        return with_parameters[0] if with_parameters else f"#define {name} {value}".strip()
    if CLASS.match(item):
        return public_part(item)
    if TYPE.match(item):
        item = re.sub(r" *HATPIN_MEMBERS\((.*?;)\)", lambda found: "\n".join(
            f"    {member.strip()};" for member in found[1].split(";")[:-1]), item, flags=re.S)
        return re.sub(r"HATPIN_DEFAULT\((.*?)\)", r"= \1", item)
    return signature(item)


def with_enumerators(source: str) -> str:
    """Spells out each enumeration that is made from a list macro."""
    def expand(use: re.Match[str]) -> str:
        prefix, list_name = use.groups()
        (definition,) = re.findall(rf"#define {list_name}\(\w+\)((?:\\\n|.)*)", source)
        return "".join(f"    {prefix}{name},\n" for name in re.findall(r"\((\w+),", definition))

    return re.sub(r"#define \w+\(name.*\) (\w+)##name,\n *(\w+)\(\w+\)\n#undef \w+\n", expand,
                  source)


def groups(header: Path) -> list[Group]:
    """The header's opening comment, and then its public declarations."""
    found: list[Group] = []
    conditions: list[str] = []
    namespace = ""
    is_open = False
    for item in items(with_enumerators(re.sub(r"HATPIN_WORD\((\w+)\)", r"\1", header.read_text()))):
        directive = item[1:].strip() if item.startswith("#") else ""
        if directive.startswith("if"):
            conditions.append(CONDITIONS.get(directive, ""))
        elif directive.startswith("el"):
            conditions[-1] = OPPOSITES.get(conditions[-1], "")
        elif directive.startswith("endif"):
            conditions.pop()
        elif item.startswith(("namespace", "}")):
            namespace = "" if item == "}" else f"In {item.split()[1]}"
        elif UNSHOWN.match(item) or LIST_EXPANSION.match(item):
            continue
        elif item.startswith("/*"):
            found.append(Group(prose(item)))
            is_open = len(found) > 1
        elif not item:
            is_open = False
        else:
            notes = [note for note in [namespace, *conditions] if note]
            if not is_open or (found[-1].declarations and found[-1].notes != notes):
                found.append(Group("Private:" * (is_open and "Private:" in found[-1].comment)))
                is_open = True
            found[-1].declarations.append(declaration(item))
            found[-1].notes = notes
    return found[:1] + [group for group in found[1:]
                        if group.declarations and not group.comment.startswith("Private:")]


def headers() -> list[Path]:
    """In the order in which pin.H reads them, and then the helper headers by name."""
    found: list[Path] = []

    def visit(header: Path) -> None:
        if header.is_file() and header not in found and header.name not in MACHINERY:
            found.append(header)
            for name in re.findall(r'#include "(.*)"', header.read_text()):
                visit((header.parent / name).resolve())

    for header in [INCLUDE / "pin.H", *sorted(INCLUDE.glob("*.[Hh]"))]:
        visit(header)
    return [header for header in found if len(groups(header)) > 1]


def paragraphs(text: str) -> str:
    text = re.sub(r"`.*?`|[<*]", lambda found: found[0] if found[0][0] == "`" else "\\" + found[0],
                  text)
    return "\n\n".join(textwrap.fill(part, WIDTH, break_on_hyphens=False)
                       for part in text.split("\n\n"))


def page() -> str:
    contents = ["| Header | Subject |", "|---|---|"]
    sections = []
    for header in headers():
        opening, *rest = groups(header)
        name = str(header.relative_to(INCLUDE))
        anchor = re.sub(r"[./]", "", name).lower()
        subject = re.split(r"\.(?:\s|$)", opening.comment)[0].replace("<", r"\<")
        contents.append(f"| [{name}](#{anchor}) | {subject} |")
        sections += [f"## {name}", paragraphs(opening.comment)]
        for group in rest:
            text = paragraphs(" ".join([*(f"({note}.)" for note in group.notes), group.comment]))
            sections.append("\n".join([text.strip(), "```cpp", *group.declarations, "```"]).strip())
    return "\n\n".join([INTRODUCTION.strip(), "\n".join(contents), *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
