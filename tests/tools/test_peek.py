"""The peek tool, against values that the guest passes and addresses from nm."""

import json
import re
import struct
from pathlib import Path

import harness
import scenes
from sources import line_of

HERE = Path(__file__).resolve().parent
SOURCE = HERE / "peeked.c"


class Peek(scenes.TestCase):
    of_this_size = {"esi": "0xfffffffb", "[rdx]": "0x1122334455667788", "[rsp+2*(5-1)]": "0x4d",
                    "R8B": "0x2"}

    def guest(self, *flags):
        return self.build(SOURCE, "-O0", *flags)

    def command(self, *options, program=None):
        return harness.under_hatpin(program or self.guest(), tool="peek", tool_options=options)

    def lines(self, *options, program=None):
        result = self.succeeds(self.command("-json", *options, program=program))
        self.addresses = [int(word, 16) for word in result.stdout.split()]
        return [json.loads(line) for line in result.stderr.splitlines()]

    def address_of(self, name, program):
        return int(re.search(rf"(\w+) T {name}\n", self.succeeds(["nm", program]).stdout)[1], 16)

    def test_values(self):
        shown = {
            "str(arg0)": r'"tab\tand \x1b[31m"', "str(arg0, 3)": '"tab"', "int(arg1)": "-5",
            "mem(arg2+1,3)": "77 66 55",
            "str([arg2+8])": '"end"', "arg6": "0x4d", **self.of_this_size,
            "stack": "describe < main", "str(0)": "<cannot read 0x0>",
            "[[16]+8]": "<cannot read 0x10>"}
        entry, end = self.lines("-at", "describe", "-show", ", ".join(shown), "-show",
                                "rip,mem([arg2+8]+2,4)", "-show", "ret,ret+arg6")
        function, page_end = self.addresses
        self.assertEqual(entry["values"], {
            **shown, "rip": hex(function),
            "mem([arg2+8]+2,4)": f"64 00 <cannot read {page_end:#x}>"})
        self.assertEqual((end["returned"], end["values"]),
                         (True, {"ret": "0x1", "ret+arg6": "0x4e"}))

    def test_utf16(self):
        [line] = self.lines("-at", "say", "-show", "wstr(arg0),wstr(arg0+4,3),wstr(2)")
        self.assertEqual(list(line["values"].values()), [
            r'"a\nĀ世😀\ud800\u202e\x1b"', r'"Ā世\ud83d"', "<cannot read 0x2>"])

    def test_a_floating_point_argument(self):
        item = {64: "xmm0", 32: "mem(esp+4,8)"}[self.bits]
        [line] = self.lines("-at", "halve", "-show", item)
        self.assertEqual(bytes.fromhex(line["values"][item])[:8], struct.pack("d", 3))

    def test_each_form_of_place(self):
        program = self.guest("-no-pie")
        start = self.address_of("describe", program)
        statement = f"peeked.c:{line_of(SOURCE, 'the first statement')}"
        places = ["describe", hex(start), f"peeked+{start:#x}", "describe+0", statement]
        lines = self.lines(*(word for place in places for word in ("-at", place)), program=program)
        found = {line["at"]: line["values"][{64: "rip", 32: "eip"}[self.bits]] for line in lines}
        where = self.succeeds(["addr2line", "-s", "-e", program, found.pop(statement)]).stdout
        self.assertEqual((len(lines), where.strip()), (5, statement))
        self.assertEqual(found, dict.fromkeys(places[:4], hex(start)))
        self.assertEqual(len(lines[0]["values"]), {64: 18, 32: 10}[self.bits])

    def test_stripped_program(self):
        stripped = self.scratch() / "stripped"
        self.succeeds(["strip", "-o", stripped, self.guest()])
        place = f"stripped+{self.address_of('describe', self.guest()):#x}"
        result = self.succeeds(
            self.command("-at", place, "-show", "int(arg1),ret", program=stripped))
        self.assertEqual(re.sub(r"\[\d+:0\] ", "", result.stderr),
                         f"{place}: int(arg1)=-5\n{place} returns: ret=0x1\n")

    def test_demangled_name(self):
        program = self.build("leaking_objects.cc")
        lines = self.lines("-at", "shop::realign", "-at", "shop::lose(int)", "-show", "int(arg0)",
                           program=program)
        self.assertEqual([line["at"] for line in lines], ["shop::realign", "shop::lose(int)"])
        self.assertEqual(lines[0]["values"], {"int(arg0)": "10"})

    def test_threads_and_limit(self):
        lines = self.lines("-at", "tick", "-show", "int(arg0)")
        self.assertEqual(sorted(int(line["values"]["int(arg0)"]) for line in lines),
                         sorted(3 * list(range(100))))
        self.assertEqual(len(self.lines("-at", "tick", "-limit", "7")), 7)

    def test_place_that_is_missing(self):
        result = self.succeeds(self.command("-at", "absent", "-at", "abort"))
        self.assertIn("found no absent", result.stderr)
        self.assertIn("abort was never reached", result.stderr)

    def test_mistakes(self):
        self.is_refused(self.command(), "-at")
        for text, phrase in (("rxa", "at 'rxa'"), ("mem(rsp)", "a size"), ("[rsp", "']'"),
                             ("rax rbx", "at 'rbx'"), ("", "at the end"), ("(" * 99, "fewer")):
            self.is_refused(self.command("-at", "main", "-show", text), phrase)
        self.is_refused(self.command("-at", "main+1", "-show", "ret"), "start of a function")
        self.is_refused(self.command("-at", "peeked+0x7000000"), "outside the image")
        self.is_refused(self.command("-at", "peeked.c:0"), "no line")


class Peek32(Peek):
    bits = 32
    of_this_size = {"[esp+8]": "0xfffffffb", "[arg2]": "0x55667788", "[rsp+4*(8-1)]": "0x4d",
                    "arg1+6": "0x1", "[arg2+4+arg1+5]": "0x11223344"}

    def test_a_register_that_it_lacks(self):
        self.is_refused(self.command("-at", "main", "-show", "r8"), "an i386 register")
