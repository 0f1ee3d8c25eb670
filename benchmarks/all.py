"""Remake every figure in the docs, one benchmark at a time.

    python benchmarks/all.py DATA -o OUT [--only NAME...] [--skip NAME...] [--list]

DATA is a folder written by prepare.py, or the downloads themselves, which are then prepared into OUT/data. Repeat the
command to resume. The exit status is 1 if a benchmark failed. docs/benchmarks.md has the rest.
"""

import argparse
import hashlib
import importlib.util
import json
import os
import platform
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from importlib import metadata
from pathlib import Path

from catalogue import BENCHMARKS, DETECTOR, GROUPS, ROS

HERE = Path(__file__).absolute().parent
ROOT = HERE.parent
VERSIONED = re.compile(r"numpy|numba|onnxruntime.*|opencv.*|torch.*|timm|transformers|trackers|trackforge|trackeval")


def chosen(only, skip):
    def named(benchmark, names):
        return benchmark.name in names or benchmark.group in names

    return [one for one in BENCHMARKS if (not only or named(one, only)) and not named(one, skip)]


def placed(word, folders):
    head, *rest = word.split("/")
    return str(folders[head].joinpath(*rest)) if head in folders else word


def command_line(benchmark, folders):
    program, *words = benchmark.command.split()
    start = ["-m", "noougat_ros.cli"] if program == "noougat" else [str(HERE / program)]
    return [sys.executable, *start, *(placed(word, folders) for word in words)]


def installed(module):
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:  # its parent
        return False


def obstacles(benchmark, folders):
    """Why it cannot run here."""
    wanted = [*benchmark.files, *(word for word in benchmark.command.split() if word.startswith("DATA/"))]
    files = [word for word in wanted if not Path(placed(word, folders)).exists()]
    modules = [module for module in benchmark.modules if not installed(module)]
    reasons = []
    if data := [word for word in files if word != DETECTOR]:
        reasons.append(f"missing data: {', '.join(data)}")
    if DETECTOR in files:
        reasons.append(f"no {DETECTOR}: run tracktor-detector first")
    if set(modules) & set(ROS):
        reasons.append("no ROS, or the package is not built: run `make build` and `. .venv/env.sh`")
    if packages := [module for module in modules if module not in ROS]:
        reasons.append(f"missing packages: pip install {' '.join(packages)}")
    return reasons


def fingerprint(benchmark, data):
    """What must be the same for an earlier result to be kept."""
    files = [HERE / benchmark.command.split()[0]]
    if benchmark.group != "fixed":
        kinds = (".py", ".onnx", ".json")
        files += sorted(path for path in (ROOT / "noougat_ros").rglob("*") if path.suffix in kinds)
    digest = hashlib.sha256(f"{benchmark.command} {data}".encode())
    for path in filter(Path.is_file, files):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def setting():
    """The machine and the software, for the record."""
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    packages = {one.name.lower(): one.version for one in metadata.distributions() if one.name}
    try:
        commit = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True).stdout
    except FileNotFoundError:
        commit = b""
    return {
        "hardware": {
            "processor": processor[1] if processor else platform.machine(),
            "cores": len(os.sched_getaffinity(0)),
            "memory_gb": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30, 1),
            "load_at_start": round(os.getloadavg()[0], 2),
        },
        "versions": {
            "commit": commit.decode().strip() or None,
            "system": platform.platform(),
            "python": platform.python_version(),
            "ros": os.environ.get("ROS_DISTRO"),
            **{name: packages[name] for name in sorted(packages) if VERSIONED.fullmatch(name)},
        },
    }


def execute(words, *, built=False, **streams):
    """The exit status. It imports this checkout, unless it needs the `built` package with its messages."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    if not built:
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    process = subprocess.Popen(words, env=environment, stdin=subprocess.DEVNULL, start_new_session=True, **streams)
    try:
        return process.wait()
    except KeyboardInterrupt:
        os.killpg(process.pid, signal.SIGINT)  # its nodes too
        process.wait()
        raise


def attempt(benchmark, folders, again):
    """Run it if need be. Returns done, kept, skipped or FAILED, and what there is to say."""
    record, output, log = (folders["OUT"] / f"{benchmark.name}.{ending}" for ending in ("json", "txt", "log"))
    mark = fingerprint(benchmark, folders["DATA"])
    before = json.loads(record.read_text()) if record.exists() else {}
    if not again and output.exists() and before.get("status") == 0 and before.get("fingerprint") == mark:
        return "kept", f"{output}, from {before['started']}"
    if reasons := obstacles(benchmark, folders):
        return "skipped", "; ".join(reasons)
    record.unlink(missing_ok=True)
    print(f"{benchmark.name}: running, about {benchmark.minutes:g} min", flush=True)
    facts, start = {"started": time.strftime("%Y-%m-%d %H:%M %z"), **setting()}, time.monotonic()
    with tempfile.TemporaryDirectory() as scratch, output.open("w") as stdout, log.open("w") as stderr:
        words = command_line(benchmark, folders | {"TMP": Path(scratch)})
        status = execute(words, built=benchmark.group == "ros", stdout=stdout, stderr=stderr)
    seconds = round(time.monotonic() - start, 1)
    facts = {"command": shlex.join(words), "status": status, "seconds": seconds, **facts, "fingerprint": mark}
    draft = record.with_suffix(".partial")
    draft.write_text(json.dumps(facts, indent=2) + "\n")
    draft.replace(record)
    if status:
        last = log.read_text(errors="replace").strip().rpartition("\n")[2]
        return "FAILED", f"status {status}, see {log}: {last[:300]}"
    return "done", f"{output}, in {seconds:.0f} s"


def run(benchmarks, data, output, again):
    output.mkdir(parents=True, exist_ok=True)
    outcomes = {}
    if not any((data / part).is_dir() for part in ("boxes", "video", "davis")):
        print(f"Preparing the downloads in {data}", flush=True)
        raw, data = data, output / "data"
        if execute([sys.executable, str(HERE / "prepare.py"), str(raw), "-o", str(data)]):
            outcomes["prepare.py"] = "FAILED"
    for benchmark in benchmarks:
        outcomes[benchmark.name], remark = attempt(benchmark, {"DATA": data, "OUT": output}, again)
        print(f"{benchmark.name}: {outcomes[benchmark.name]}: {remark}", flush=True)
    print()
    for outcome, count in Counter(outcomes.values()).items():
        print(f"{count} {outcome}:", *(name for name in outcomes if outcomes[name] == outcome))
    return int("FAILED" in outcomes.values())


def main():
    groups = "groups:\n" + "\n".join(f"  {name:10}{meaning}" for name, meaning in GROUPS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=groups, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = {"nargs": "+", "default": [], "choices": sorted({*GROUPS, *(one.name for one in BENCHMARKS)})}
    parser.add_argument("data", type=Path, nargs="?", metavar="DATA")
    parser.add_argument("-o", "--output", type=Path, metavar="OUT")
    parser.add_argument("--only", metavar="NAME", help="these benchmarks or groups", **names)
    parser.add_argument("--skip", metavar="NAME", help="not these benchmarks or groups", **names)
    parser.add_argument("--again", action="store_true", help="keep no earlier result")
    parser.add_argument("--list", action="store_true", help="show the commands, and run nothing")
    args = parser.parse_args()
    benchmarks = chosen(args.only, args.skip)
    if args.list:
        for one in benchmarks:
            print(f"{one.name:22}{one.group:9}{one.minutes:4g} min  {one.command}")
        print(f"About {sum(one.minutes for one in benchmarks):.0f} minutes in all")
        return 0
    if not (args.data and args.output):
        parser.error("DATA and -o OUT are needed, unless you pass --list")
    if not args.data.is_dir():
        parser.error(f"{args.data} is not a folder")
    if args.output.exists() and not args.output.is_dir():
        parser.error(f"{args.output} is not a folder")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        return run(benchmarks, args.data.resolve(), args.output.resolve(), args.again)
    except KeyboardInterrupt:
        print("Interrupted. Repeat the command to resume", file=sys.stderr)
        return 130


if __name__ == "__main__":
    sys.exit(main())
