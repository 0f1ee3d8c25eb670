"""Flags for working on many inputs at once."""

import argparse


def add_fleet(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-j", "--jobs", type=int, default=1, metavar="N", help="Inputs worked on at once; 0 for one a core. Default: 1."
    )
    parser.add_argument("--cluster", metavar="ADDRESS", help="A Dask scheduler whose workers see the same files.")
