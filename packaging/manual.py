"""Writes the man page from docs/command-line.md and the command's help: manual.py HATPIN OUTPUT."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs" / "command-line.md"
ESCAPES = str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "~": r"\(ti",
                         "^": r"\(ha"})


def literal(text: str) -> str:
    """Text that roff takes as it is, even at the start of a line."""
    return r"\&" + re.sub(r"[^\0-\x7f]", lambda match: rf"\[u{ord(match[0]):04X}]",
                          text.translate(ESCAPES))


def marked_up(markdown: str) -> str:
    text = re.sub(r"\[([^]]+)\]\(([^)#]+)[^)]*\)", r"\1 (\2)", markdown.replace(r"\|", "|"))
    return "".join(rf"\fB\%{literal(part)}\fR" if index % 2 else literal(part)
                   for index, part in enumerate(text.split("`")))


def table(lines: list[str]) -> Iterator[str]:
    for row in lines[2:]:
        term, *cells = (cell.strip() for cell in re.split(r"(?<!\\)\|", row)[1:-1])
        yield from [".TP", marked_up(term), marked_up(" ".join(cells))]


def blocks(markdown: str) -> Iterator[str]:
    for block in re.findall(r"^```.*?^```|^\S.*?(?=\n\n|\n?\Z)", markdown, re.S | re.M):
        lines = block.splitlines()
        if block.startswith("```"):
            yield from [".PP", ".nf", *map(literal, lines[1:-1]), ".fi"]
        elif block.startswith("#"):
            yield f'.SH "{block.lstrip("# ").upper()}"'
        elif block.startswith("|"):
            yield from table(lines)
        else:
            yield from [".PP", marked_up(" ".join(lines))]


def rows(text: str) -> Iterator[str]:
    """The indented rows of a help text: a term, two spaces or more, and its meaning."""
    for term, meaning in re.findall(r"^  (\S.*?)  +(.*)", text, re.M):
        yield from [".TP", rf"\fB{literal(term)}\fR", literal(meaning)]


def manual(hatpin: str) -> Iterator[str]:
    def output(*words: str) -> str:
        return subprocess.check_output([hatpin, *words], text=True)

    _, synopsis, description = PAGE.read_text(encoding="utf-8").split("```", 2)
    yield f'.TH HATPIN 1 "" "{output("--version").strip()}" "User Commands"'
    yield from [".ad l", ".nr HY 0", ".nh", ".SH NAME",
                r"hatpin \- run a program under a tool that sees each instruction", ".SH SYNOPSIS"]
    for usage in synopsis.strip().splitlines():
        yield from [".SY hatpin", literal(usage.removeprefix("hatpin ")), ".YS"]
    yield from [".SH DESCRIPTION", *blocks(description), '.SH "READY-MADE TOOLS"']
    yield marked_up("`hatpin -t TOOL -help` lists the options of each.")
    yield from rows(re.sub(r"(?m)^(\S+) ", r"  \1  ", output("tools")))
    _, purpose, options, status = output("solve", "--help").split("\n\n")
    yield from ['.SH "HATPIN SOLVE"', *blocks(purpose), *rows(options), *blocks(status)]
    yield from [".SH ENVIRONMENT", *rows(output("--help").partition("Environment:")[2])]
    yield '.SH "SEE ALSO"'
    yield marked_up("The pages named above are in `share/doc/hatpin/docs` under the prefix, "
                    "which is `/usr` for the Debian package. Sample tools are beside them in "
                    "`examples`.")


if __name__ == "__main__":
    Path(sys.argv[2]).write_text("\n".join(manual(sys.argv[1])) + "\n")
