"""HOTA against the window, as a table and a plot.

pip install matplotlib
python benchmarks/windows.py DATA [--plot docs/results/windows.svg]
"""

import argparse
from pathlib import Path

from accuracy import SUITES, load, measure, run_windows
from matplotlib.figure import Figure

WINDOWS = (1, 4, 16, 64, 256)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    figure = Figure((6, 3.2), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="window T, in frames", ylabel="HOTA gained over online")
    print("suite", *(f"T={window}" for window in WINDOWS), f"frames a second at T={WINDOWS[-1]}", sep="\t")
    for suite in ("dance", "dance-5hz", "mot17", "kitti"):
        clips = list(load(args.data / "boxes", SUITES[suite]))
        figures = [measure(run_windows, window, clips, 0.0) for window in WINDOWS]
        print(
            suite,
            *(f"{one['HOTA']:.1f}" for one in figures),
            round(1e3 / figures[-1]["ms_median"]),
            sep="\t",
            flush=True,
        )
        axes.plot(WINDOWS, [one["HOTA"] - figures[0]["HOTA"] for one in figures], marker="o", label=suite)
    axes.set_xticks(WINDOWS, WINDOWS)
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    if args.plot:
        figure.savefig(args.plot, metadata={"Date": None})


if __name__ == "__main__":
    main()
