"""Turn the public data sets, as they are published, into the folder that the benchmarks and training read.

    python benchmarks/prepare.py DOWNLOADS -o DATA

docs/benchmarks.md says what to download. A part of DATA is written whole or not at all, and one that is there is kept.
Images are linked, not copied. The exit status is 1 if a download is faulty, but not if it is absent.
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(1, str(Path(__file__).absolute().parents[1]))

from layouts import PARTS, Downloads, Missing

from noougat_ros.formats.output import safe_output


def prepare(raw, data, parts=PARTS):
    """Whether no part was faulty."""
    sound = True
    for name in parts:
        try:
            if (data / name).exists():
                outcome = "kept"
            else:
                with safe_output(data / name) as draft:
                    PARTS[name](Downloads(raw), draft)
                outcome = "written"
        except Missing as error:
            outcome = f"skipped: {error}"
        except (ValueError, OSError) as error:
            outcome, sound = f"FAILED: {error}", False
        print(f"{name}: {outcome}", flush=True)
    return sound


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("downloads", type=Path, metavar="DOWNLOADS")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DATA")
    args = parser.parse_args()
    if not args.downloads.is_dir():
        parser.error(f"{args.downloads} is not a folder")
    return 0 if prepare(args.downloads, args.output) else 1


if __name__ == "__main__":
    sys.exit(main())
