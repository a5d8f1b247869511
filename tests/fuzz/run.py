#!/usr/bin/env python3
"""Fuzzes the parsers and the translator, each for some time, with new inputs on every run."""

import argparse
import random
import re
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))
import harness  # noqa: E402
import parsers  # noqa: E402
import random_code  # noqa: E402

CODE = {"code64": 64, "code32": 32}


def fuzz_parser(name, seconds, seed):
    corpus = parsers.FOLDER / name
    corpus.mkdir(parents=True, exist_ok=True)
    result = parsers.fuzz(name, f"-max_total_time={seconds}", f"-seed={seed}", corpus=[corpus],
                          timeout=seconds + 600)
    print(f"{name}:", result if result.status else re.search("#.*DONE.*", result.stderr)[0],
          flush=True)
    return result.status == 0


def fuzz_code(name, seconds, seed):
    end, count = time.monotonic() + seconds, 0
    while not count or time.monotonic() < end:
        if problems := random_code.check(CODE[name], seed + count):
            print(f"{name} with --seed {seed + count}:", *problems, sep="\n")
            return False
        count += 1
    print(f"{name}: {count * random_code.CASES} cases")
    return True


def main():
    names = [*parsers.SOURCES, *CODE]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"from {', '.join(names)}")
    parser.add_argument("-t", "--seconds", type=int, default=60, help="for each; 60 by default")
    parser.add_argument("-s", "--seed", type=int, default=random.randrange(1, 1 << 30))
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"there is no fuzzer {unknown.pop()}; choose from {', '.join(names)}")
    harness.set_limits()
    results = [(fuzz_code if name in CODE else fuzz_parser)(name, max(arguments.seconds, 1),
                                                            arguments.seed)
               for name in arguments.names or names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
