"""What the parts of NOOUGAT are worth, in HOTA.

    python benchmarks/ablation.py DATA [--rounds 4]

A cue is taken out by zeroing its weights and training the shipped network on for a few rounds without it; the first
row has the same extra training with every cue. "Hungarian" scores each pair by a logistic fit to the same features,
with no message passing. "Stitched" runs the hierarchy alone on half-overlapping windows and joins them by their shared
detections. Both keep the network's opinion of which detections are real, and its boxes.
"""

import argparse
import contextlib
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from accuracy import SUITES, load, measure
from scipy.optimize import linear_sum_assignment

from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.scoring import seen
from noougat_ros.formats.recordings import Selection, find_inputs
from noougat_ros.learning.curriculum import Curriculum
from noougat_ros.learning.export import Model
from noougat_ros.learning.plan import ADAPTING, Plan
from noougat_ros.learning.scenes import Source
from noougat_ros.learning.sources import SceneReader
from noougat_ros.learning.training import Trainer
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.tracking.chains import joined
from noougat_ros.tracking.edges import EDGE
from noougat_ros.tracking.features import NODE, names
from noougat_ros.tracking.graph import ONLINE
from noougat_ros.tracking.hierarchy import Hierarchy
from noougat_ros.tracking.linking import WindowLinker
from noougat_ros.tracking.networks import Networks
from noougat_ros.tracking.online import OnlineTracker
from noougat_ros.tracking.settings import TrackerSettings, WindowSettings
from noougat_ros.tracking.windows import OfflineTracker

SHARES = {"dance": 3, "mot17": 2, "kitti": 2, "drone": 1, "sports": 1}
WINDOW = 256


def trained_without(sources, rounds, *words):
    model = Model.load("")
    for layer, layout in ((model.association.read_edge, EDGE), (model.association.read_node, NODE)):
        kept = torch.tensor([not any(word in name for word in words) for name in names(layout)])
        layer.weight.data *= kept
        layer.weight.register_hook(lambda gradient, kept=kept: gradient * kept)
    plan = Plan.of({**ADAPTING, "adapt": True, "generated": 0.12, "rounds": rounds})
    trainer = Trainer(model, Curriculum(sources, sources, []), plan, "cpu")
    for number in range(rounds):
        trainer.run_round(number)
    return trainer


def pair_features(graph):
    return np.hstack([np.abs(graph.edges), graph.edges, *graph.nodes[graph.ends.T]])


def hungarian(trainer):
    examples = [one for one in trainer.roll_out(np.random.default_rng(0), 0).examples if one.level == ONLINE]
    rows = torch.from_numpy(np.vstack([pair_features(one.graph) for one in examples]))
    targets = torch.from_numpy(np.concatenate([one.links for one in examples]))
    rows, targets, fit = rows[targets.isfinite()], targets[targets.isfinite()], torch.nn.Linear(rows.shape[1], 1)
    optimizer = torch.optim.LBFGS(fit.parameters(), max_iter=150, line_search_fn="strong_wolfe")

    def loss():
        optimizer.zero_grad()
        value = torch.nn.functional.binary_cross_entropy_with_logits(fit(rows)[:, 0], targets)
        value.backward()
        return value

    optimizer.step(loss)
    networks, weights, bias = Networks.load(""), fit.weight.detach().numpy()[0], fit.bias.item()
    scorer = networks.score_edges
    networks.score_edges = lambda one: (
        0.5 + np.tanh((pair_features(one.graph) @ weights + bias)[:, None] / 2) / 2,
        scorer(one)[1],
    )
    return networks


def chain_starts(links, offset):
    starts = np.arange(len(links))
    for index in np.flatnonzero(links["previous"] >= 0):
        starts[index] = starts[links["previous"][index] - offset]
    return starts


def stitched(networks):
    """Replaces ALT's links over a whole sequence."""
    add = WindowLinker.add

    def stitch(linker, scenes, frames, settings):
        add(linker, scenes, frames, settings)
        edges, done = np.cumsum([0, *map(len, frames)]), 0
        ids = np.arange(edges[-1])
        for first in range(0, max(len(frames) - WINDOW // 2, 1), WINDOW // 2):
            start, stop = edges[first], edges[min(first + WINDOW, len(frames))]
            window = joined(scenes[first : first + WINDOW])
            chains = chain_starts(
                Hierarchy(networks.link, window, linker.detections[start:stop], settings.max_age).links, start
            )
            (old, rows), (new, columns) = (
                np.unique(one, return_inverse=True) for one in (ids[start:done], chains[: done - start])
            )
            shared = np.zeros((len(old), len(new)))
            np.add.at(shared, (rows, columns), 1)
            names = np.arange(stop - start) + (first + 1) * edges[-1]
            for row, column in zip(*linear_sum_assignment(-shared), strict=True):
                if shared[row, column]:
                    names[new[column]] = old[row]
            ids[done:stop], done = names[chains[done - start :]], stop
        order = np.argsort(ids, kind="stable")
        earlier, later = (part[np.diff(ids[order]) == 0] for part in (order[:-1], order[1:]))
        links = linker.links
        links["previous"], links["next"], links["sure"] = -1, -1, 1
        links["previous"][later], links["next"][earlier] = earlier, later

    return mock.patch.object(WindowLinker, "add", stitch)


def run(choice, clip, _held):
    networks, window = choice
    settings = TrackerSettings(image_size=clip.image_size)
    tracker = (
        OnlineTracker(settings, networks) if window == 1 else OfflineTracker(settings, networks, WindowSettings(window))
    )
    results = [tracks for frame in clip.frames for tracks in tracker.push(frame)] + tracker.flush()
    return BoxFrames.of(map(seen, results)), None, [0.0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--rounds", type=int, default=4)
    args = parser.parse_args()
    torch.set_num_threads(1)
    data, reader = args.data / "boxes", SceneReader(PipelineSettings(), Selection(), False, None, print)
    sources = [
        Source([scene for path in find_inputs(data / f"{name}-train") for scene in reader.scenes(path)], share)
        for name, share in SHARES.items()
    ]
    suites = {name: list(load(data, SUITES[name])) for name in ("dance", "dance-5hz", "mot17", "kitti")}

    def row(label, networks, window, change=None):
        with change or contextlib.nullcontext():
            figures = (measure(run, (networks, window), clips, 0.0)["HOTA"] for clips in suites.values())
            print(label, *(f"{figure:.1f}" for figure in figures), sep="\t", flush=True)

    print("", *suites, sep="\t")
    control, shipped = trained_without(sources, args.rounds), Networks.load("")
    row("online, all cues", control.exporter.networks(), 1)
    row("online, without VDC", trained_without(sources, args.rounds, "vdc").exporter.networks(), 1)
    row("online, without confidence", trained_without(sources, args.rounds, "score").exporter.networks(), 1)
    row("online ALT", shipped, 1)
    row("online, Hungarian", hungarian(control), 1)
    row(f"T={WINDOW} ALT", shipped, WINDOW)
    row(f"T={WINDOW} stitched", shipped, 10**6, stitched(shipped))


if __name__ == "__main__":
    main()
