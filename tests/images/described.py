"""Runs describe.c and binutils, and turns what they print into records."""

import re
from collections import defaultdict, namedtuple
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent

RECORDS = {kind: namedtuple(kind, fields) for kind, fields in {
    "image": "name id type low high bias entry file_entry file_size traits",
    "region": "low high is_found",
    "section": "name address size offset flags type",
    "symbol": "name address section is_dynamic is_generated is_resolver is_implementation",
    "routine": "name address size range is_artificial id section",
    "found": "address is_found",
    "named": "asked name address size resolver",
    "line": "address file line column",
}.items()}
TEXT_FIELDS = {"name", "asked", "traits", "flags", "file"}

FileSection = namedtuple("FileSection", "name type address offset size flags")
FileSymbol = namedtuple("FileSymbol", "name address size type binding section is_dynamic")


def sample(*flags, **options):
    return harness.build_guest(HERE / "sample.c", *flags, "-lm", **options)


def plugin(*flags):
    return harness.build_guest(HERE / "plugin.c", "-shared", "-fPIC", *flags, suffix=".so")


def plugin_user(*flags):
    return harness.build_guest(HERE / "plugin_user.c", "-pthread", *flags)


def run_describe(options, program=("/bin/true",), **run_options):
    tool = harness.build_tool(HERE / "describe.c")
    result = harness.run(harness.under_hatpin(*program, tool=tool, tool_options=options),
                         **run_options)
    if result.status:
        raise AssertionError(str(result))
    return result


def parse(text):
    """For each image, a dictionary from the kind of record to a list of them."""
    images = []
    for line in text.splitlines():
        kind, *values = line.split("\t")
        if kind == "image":
            images.append(defaultdict(list))
        record = RECORDS[kind]
        images[-1][kind].append(record(*(
            value if field in TEXT_FIELDS or (kind, field) == ("routine", "section")
            else int(value, 0) for field, value in zip(record._fields, values, strict=True))))
    return images


def opened(path, *options, **run_options):
    [image] = parse(run_describe(["-open", path, *options], **run_options).stdout)
    return image


def output_of(*command, **run_options):
    return harness.run(command, **run_options).stdout


def file_sections(path):
    pattern = r"\[ *[1-9]\d*\] (\S+) +(\S+) +(\w+) (\w+) (\w+) \w+ +([A-Za-z]*) +\d"
    return [FileSection(name, kind, int(address, 16), int(offset, 16), int(size, 16), flags)
            for name, kind, address, offset, size, flags
            in re.findall(pattern, output_of("readelf", "-SW", path))]


def file_segments(path):
    """The first address of each loaded segment, and the one after its last."""
    pattern = r"LOAD +\S+ (\S+) \S+ \S+ (\S+)"
    return [(int(start, 16), int(start, 16) + int(size, 16))
            for start, size in re.findall(pattern, output_of("readelf", "-lW", path))]


def file_functions(path):
    functions, is_dynamic = [], False
    for line in output_of("readelf", "-sW", path).splitlines():
        if line.startswith("Symbol table"):
            is_dynamic = ".dynsym" in line
        match = re.match(r" *\d+: (\w+) +(\w+) (FUNC|IFUNC) +(\w+) +\w+ +(\d+) ([^@ ]+)", line)
        if match:
            address, size, kind, binding, section, name = match.groups()
            functions.append(FileSymbol(name, int(address, 16), int(size, 0), kind, binding,
                                        int(section), is_dynamic))
    return functions


def file_stubs(path):
    listing = output_of("objdump", "-d", "-j", ".plt", "-j", ".plt.sec", "-j", ".plt.got", path)
    return {(name, int(address, 16))
            for address, name in re.findall(r"^(\w+) <([\w.]+@plt)>:", listing, re.MULTILINE)}


def system_library(name):
    return Path(output_of("gcc", f"-print-file-name={name}").strip()).resolve()
