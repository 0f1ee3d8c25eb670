"""Copy what benchmarks/all.py printed into the manual's tables.

    python tools/write_results.py OUT

A comment above each table names its benchmarks, and the table's header names the printed columns that it shows:

    <!-- figures: windows -->
    <!-- figures: world; tracker in noougat, kalman -->    only those rows
    <!-- figures: accuracy peers; HOTA by tracker -->      a column of HOTA for each tracker in the header

A table is left as it is unless all of its benchmarks have succeeded in OUT. Plots are copied too.
"""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/results/*.md"))]
TABLE = re.compile(r"^(<!-- figures: (.*) -->\n(\|.*)\n\|.*\n)(?:\|.*\n)*", re.MULTILINE)

Row = dict[str, str]


def cells(line: str) -> list[str]:
    """Of a line that is separated by tabs, or is a row of Markdown."""
    return [cell.strip() for cell in (line.split("|")[1:-1] if line.startswith("|") else line.split("\t"))]


def printed_rows(output: str, columns: set[str]) -> Iterator[Row]:
    """The rows of each table in `output` that has these columns."""
    header: list[str] = []
    for row in map(cells, output.splitlines()):
        if columns <= set(row):
            header = row
        elif len(row) != len(header):
            header = []
        elif "".join(row).strip("-:"):
            yield dict(zip(header, row, strict=True))


def body(header: list[str], outputs: list[str], options: list[str]) -> list[list[str]]:
    filters = {name: values.split(", ") for name, values in (one.split(" in ") for one in options if " in " in one)}
    pivot = next((one.split(" by ") for one in options if " in " not in one), None)
    needed = {*filters, *([header[0], *pivot] if pivot else header)}
    rows = [row for output in outputs for row in printed_rows(output, needed)]
    rows = [row for row in rows if all(row[name] in values for name, values in filters.items())]
    if not rows:
        raise ValueError(f"no row was printed with the columns {sorted(needed)}")
    if not pivot:
        return [[row[name] for name in header] for row in rows]
    figure, across = pivot
    keys = [name for name in header if name in rows[0]]
    columns = [name.removeprefix(f"{across}=") for name in header[len(keys) :]]
    if missing := set(columns) - {row[across] for row in rows}:
        raise ValueError(f"nothing was printed for {across} {sorted(missing)}")
    merged: dict[tuple[str, ...], Row] = {}
    for row in rows:
        merged.setdefault(tuple(row[key] for key in keys), {})[row[across]] = row[figure]
    return [
        [*key, *(found.get(name, "") for name in columns)] for key, found in merged.items() if found.keys() & columns
    ]


def succeeded(record: Path) -> bool:
    return record.exists() and json.loads(record.read_text())["status"] == 0


def refreshed(page: str, folder: Path) -> str:
    def table(match: re.Match[str]) -> str:
        names, *options = match[2].split("; ")
        if not all(succeeded(folder / f"{name}.json") for name in names.split()):
            print(f"not run, so left as it is: {match[2]}")
            return match[0]
        outputs = [(folder / f"{name}.txt").read_text() for name in names.split()]
        try:
            rows = body(cells(match[3]), outputs, options)
        except ValueError as error:
            raise ValueError(f"{match[2]}: {error}") from error
        return match[1] + "".join(f"| {' | '.join(row)} |\n" for row in rows)

    return TABLE.sub(table, page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="OUT")
    folder = parser.parse_args().folder
    if not folder.is_dir():
        parser.error(f"{folder} is not a folder. Give the one that benchmarks/all.py wrote")
    for plot in ROOT.glob("docs/results/*.svg"):
        if succeeded(folder / f"{plot.stem}.json"):
            plot.write_bytes((folder / plot.name).read_bytes())
    for page in PAGES:
        try:
            page.write_text(refreshed(page.read_text("utf-8"), folder), "utf-8")
        except ValueError as error:
            raise SystemExit(f"{page.name}: {error}") from error


if __name__ == "__main__":
    main()
