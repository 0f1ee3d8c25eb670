"""Run the model card's training commands, as they stand there, and time them.

    python benchmarks/training.py DATA -o FOLDER [flags for noougat train]

Each set of weights goes under FOLDER, where `accuracy.py --weights` can score it. Repeat the command to resume.
"""

import argparse
import re
import shlex
from itertools import pairwise
from pathlib import Path
from time import process_time

from noougat_ros.cli import main as noougat
from noougat_ros.learning.run import CHECKPOINT
from noougat_ros.tracking.weights import MANIFEST, SHIPPED


def expanded(word, data):
    """With a shell's {a,b}, and DATA filled in."""
    if found := re.fullmatch(r"(.*?)\{(.*?)\}(.*)", word):
        return [one for choice in found[2].split(",") for one in expanded(found[1] + choice + found[3], data)]
    return [re.sub(r"^DATA\b", lambda _: str(data), word)]


def commands(data):
    """The words after `noougat`, less the output, by the output's name."""
    card, found = (SHIPPED / "MODEL_CARD.md").read_text().replace("\\\n", " "), {}
    for line in re.findall(r"^noougat (train(?:-world)? .*)", card, re.MULTILINE):
        words = [one for word in shlex.split(line, comments=True) for one in expanded(word, data)]
        at = words.index("-o")
        found[Path(words[at + 1]).name] = words[:at] + words[at + 2 :]
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    args, flags = parser.parse_known_args()
    print("weights", "CPU minutes", sep="\t")
    for name, words in commands(args.data).items():
        folder, started = args.output / name, process_time()
        if (folder / MANIFEST).exists():
            print(name, f"not timed: {folder} was trained earlier", sep="\t", flush=True)
            continue
        words = [str(args.output / word) if flag == "--weights" else word for flag, word in pairwise(["", *words])]
        note = " after resuming" if (folder / CHECKPOINT).exists() else ""
        if status := noougat([*words, "-q", "-o", str(folder), *flags]):
            raise SystemExit(status)
        print(name, f"{(process_time() - started) / 60:.1f}{note}", sep="\t", flush=True)


if __name__ == "__main__":
    main()
