"""AFL++'s own programs, on a binary that has no instrumentation."""

import os
import re
import signal

import harness

ENVIRONMENT = {**os.environ, "AFL_NO_UI": "1", "AFL_NO_AFFINITY": "1", "AFL_SKIP_CPUFREQ": "1",
               "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1"}


class AflPlusPlus(harness.TestCase):
    FLAGS = ()

    def setUp(self):
        self.folder = self.scratch()
        self.target = harness.build_guest(harness.TESTS / "afl" / "target.c", *self.FLAGS)

    def afl(self, words, options="", *arguments, status=0, input=b"", **variables):
        fuzzed = harness.under_hatpin(self.target, *arguments, tool="afl",
                                      tool_options=options.split())
        result = harness.run([*words.split(), "--", *fuzzed], cwd=self.folder, input=input,
                             env={**ENVIRONMENT, **variables}, timeout=1800)
        self.assertEqual(result.status, status, f"\n{result}")
        return result

    def seed(self, *inputs):
        (self.folder / "in").mkdir()
        for number, data in enumerate(inputs):
            (self.folder / "in" / str(number)).write_text(data)

    def findings(self, kind):
        return [file.read_bytes() for file in (self.folder / "out/default" / kind).glob("id:*")]

    def finds_the_crash(self, options="", *arguments, **variables):
        self.seed("AAAA")
        self.afl("afl-fuzz -i in -o out -s 1 -D -E 1000000 -G 4 -t 1000", options, *arguments,
                 AFL_BENCH_UNTIL_CRASH="1", **variables)
        crashes = self.findings("crashes")
        self.assertEqual({crash[:4] for crash in crashes}, {b"BUG!"})
        self.assertEqual(harness.run([self.target], input=crashes[0]).status, -signal.SIGABRT)
        statistics = (self.folder / "out/default/fuzzer_stats").read_text()
        self.assertGreater(float(re.search(r"stability +: ([\d.]+)%", statistics)[1]), 95)

    def test_fuzz_a_stripped_program(self):
        self.target = harness.build_guest(harness.TESTS / "afl" / "target.c", "-s", *self.FLAGS)
        self.finds_the_crash()

    def test_fuzz_a_file_in_persistent_mode(self):
        self.finds_the_crash("-persistent read_and_parse", "@@")

    def test_fuzz_in_memory(self):
        self.finds_the_crash("-persistent parse -in_memory", CALL_PARSE="1")

    def test_fuzz_reports_a_hang(self):
        self.seed("....")
        (self.folder / "words").write_text('"hang"\n')
        self.afl("afl-fuzz -i in -o out -s 1 -E 300 -G 4 -t 50 -x words", AFL_HANG_TMOUT="300")
        self.assertEqual({hang[:4] for hang in self.findings("hangs")}, {b"hang"})
        self.assertEqual(self.findings("crashes"), [])

    def test_showmap_gives_one_map_with_and_without_a_server(self):
        inputs = "....", "BU..", "jump1"
        self.seed(*inputs)
        self.afl("afl-showmap -r -i in -o maps")
        served = [(self.folder / "maps" / str(number)).read_text() for number in range(len(inputs))]
        self.assertEqual(len(set(served)), len(inputs))
        for data, expected in zip(inputs, served):
            self.afl("afl-showmap -r -o map", input=data)
            self.assertEqual((self.folder / "map").read_text(), expected)
        self.assertIn("killed by signal 6",
                      self.afl("afl-showmap -o map", input="BUG!", status=2).stdout)

    def test_tmin(self):
        for data, smallest in ("BUG! and much more", "BUG!"), ("BU.. and much more", "BU00"):
            (self.folder / "large").write_text(data)
            self.afl("afl-tmin -i large -o small", "", "@@")
            self.assertEqual((self.folder / "small").read_text(), smallest)

    def test_cmin(self):
        self.seed("....", ",,,,", "BU..", "BU,,")
        self.afl("afl-cmin -i in -o kept", AFL_ALLOW_TMP="1")
        self.assertEqual(sorted(file.read_text().startswith("BU")
                                for file in (self.folder / "kept").iterdir()), [False, True])


class AflPlusPlus32(AflPlusPlus):
    FLAGS = ("-m32",)
