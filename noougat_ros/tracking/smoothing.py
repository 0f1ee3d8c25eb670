"""What a window adds to a frame's result: boxes refined from both sides in time, and gaps filled."""

import numpy as np


class Hindsight:
    def __init__(self, linker, predictor, settings):
        self.linker, self.settings = linker, settings
        self.done = 0
        prev = linker.links["previous"]
        self.order = np.argsort(prev, kind="stable")
        self.sorted = prev[self.order]

    def assign(self, reporter, detections):
        links = self.linker.links[self.done : self.done + len(detections)]
        self.done += len(detections)
        slot = {s: i for i, s in enumerate(reporter.tails["last"]["serial"].tolist())}
        return np.array([slot.get(p, -1) for p in links["previous"].tolist()], np.int64), links["real"].copy()

    def report(self, reporter, stamp, moment):
        return reporter.report(stamp, moment, self.settings)
