"""The world tracker's peers: a constant-velocity Kalman filter, alone or on ByteTrack's ids, and AB3DMOT."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

SIZES = {"car": (4.0, 1.7, 1.55), "pedestrian": (0.7, 0.6, 1.75), "truck": (7.0, 2.5, 3.0), "bus": (12.0, 2.9, 3.3)}


def straight_on(ids, classes, positions, velocities):
    return np.array(ids, int), classes, np.reshape(positions, (-1, 3)), np.reshape(velocities, (-1, 2))


def lift(box, label, depth, camera, pose):
    """A box's centre in the world and its covariance, from its usual height, its feet and any depth reading."""
    length, width, height = SIZES.get(label, SIZES["car"])
    focal, inverse, u = camera.matrix[1, 1], np.linalg.inv(camera.matrix), (box[0] + box[2]) / 2
    ray, foot = inverse @ [u, (box[1] + box[3]) / 2, 1], camera.mount[:3, :3] @ inverse @ [u, box[3], 1]
    cut = box[1] < 2 or box[3] > camera.size[1] - 4
    by_size = focal * height / (box[3] - box[1])
    readings = [(by_size, by_size * (0.5 if cut else 0.09))]
    if foot[2] < -0.01 and not cut:
        by_ground = camera.mount[2, 3] / -foot[2]
        readings.append((by_ground, 0.1 + by_ground**2 * 0.01 / camera.mount[2, 3]))
    if abs(np.log(depth / by_size)) < 0.3 or (cut and depth < by_size):
        readings.append((depth - length / 8, 0.2 + depth**2 / 1500))
    weights = np.array([sigma**-2 for _, sigma in readings])
    z = weights @ [z for z, _ in readings] / weights.sum() + (length + width) / 3.3
    placed = pose @ camera.mount
    along = placed[:2, :3] @ ray
    across = np.array([-along[1], along[0]])
    covariance = np.outer(along, along) / weights.sum() + np.outer(across, across) * (z * 3 / focal) ** 2
    return placed[:3, :3] @ ray * z + placed[:3, 3], covariance + np.eye(2) * (0.05 + 0.07 * length) ** 2


@dataclass
class Track:
    id: int
    label: str
    state: np.ndarray  # x, y, vx, vy
    covariance: np.ndarray
    z: float
    seen: float
    frames: int = 1


class Kalman:
    """Constant velocity in the world frame. Nearest neighbours by Mahalanobis distance, or with `ids`, ByteTrack's."""

    def __init__(self, scene, suite, ids=False):
        self.cameras, self.least, self.tracks, self.stamp, self.count = scene.cameras, suite.peer_scores, [], 0.0, 0
        self.interval = scene.frames[1].stamp
        self.labellers = {(name, c): self._bytetrack() for name in scene.cameras for c in SIZES} if ids else None
        self.named: dict[tuple, Track] = {}

    def _bytetrack(self):
        import trackers

        return trackers.ByteTrackTracker(frame_rate=1 / self.interval)

    def step(self, frame):
        dt, self.stamp = frame.stamp - self.stamp, frame.stamp
        motion, push = np.eye(4) + dt * np.eye(4, k=2), np.kron([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], np.eye(2))
        self.tracks = [t for t in self.tracks if frame.stamp - t.seen < (1.6 if t.frames > 1 else 1.5 * self.interval)]
        for t in self.tracks:
            t.state, t.covariance = (
                motion @ t.state,
                motion @ t.covariance @ motion.T + push * (0.3 if t.label == "pedestrian" else 2),
            )
        if frame.lidar:
            kept = frame.lidar.scores >= self.least[1]
            centres = frame.lidar.boxes[kept, :3] @ frame.pose[:3, :3].T + frame.pose[:3, 3]
            self._nearest(
                [
                    (c, p, np.eye(2) * (0.15 if c == "pedestrian" else 0.25) ** 2)
                    for c, p in zip(frame.lidar.classes[kept], centres, strict=False)
                ]
            )
        for name, view in frame.views.items():
            depths = np.full(len(view.scores), np.nan) if view.depths is None else view.depths
            if self.labellers:
                self._by_ids(name, view, depths, frame.pose)
            else:
                rows = np.flatnonzero((view.scores >= self.least[0]) & (view.boxes[:, 3] > view.boxes[:, 1]))
                self._nearest(
                    [
                        (
                            view.classes[i],
                            *lift(view.boxes[i], view.classes[i], depths[i], self.cameras[name], frame.pose),
                        )
                        for i in rows
                    ]
                )

    def _by_ids(self, name, view, depths, pose):
        import supervision

        for label in SIZES:
            own = (view.classes == label) & (view.boxes[:, 3] > view.boxes[:, 1])
            out = self.labellers[name, label].update(
                supervision.Detections(view.boxes[own], confidence=view.scores[own], data={"depth": depths[own]})
            )
            for i in np.flatnonzero(out.tracker_id >= 0) if len(out) else ():
                key, measured = (
                    (name, label, out.tracker_id[i]),
                    lift(out.xyxy[i], label, out.data["depth"][i], self.cameras[name], pose),
                )
                if any(t is self.named.get(key) for t in self.tracks):
                    self._correct(self.named[key], *measured)
                else:
                    self.named[key] = self._begin(label, *measured)
                    self.named[key].frames = 2

    def _nearest(self, measured):
        costs = np.full((len(measured), len(self.tracks)), 1e3)
        if costs.size:
            labels, positions, noises = map(np.array, zip(*measured, strict=False))
            misses = positions[:, None, :2] - np.array([t.state[:2] for t in self.tracks])
            spreads = noises[:, None] + np.array([t.covariance[:2, :2] for t in self.tracks])
            distances = np.einsum("mti,mtij,mtj->mt", misses, np.linalg.inv(spreads), misses)
            allowed = (labels[:, None] == [t.label for t in self.tracks]) & (distances < 13.8)
            costs[allowed] = (distances + np.log(np.linalg.det(spreads)))[allowed]
        pairs = {m: t for m, t in zip(*linear_sum_assignment(costs), strict=False) if costs[m, t] < 1e3}
        for m, (label, position, noise) in enumerate(measured):
            self._correct(self.tracks[pairs[m]], position, noise) if m in pairs else self._begin(label, position, noise)

    def _begin(self, label, position, noise):
        covariance, self.count = np.eye(4) * (1.5 if label == "pedestrian" else 50), self.count + 1
        covariance[:2, :2] = noise
        self.tracks.append(Track(self.count, label, np.r_[position[:2], 0, 0], covariance, position[2], self.stamp))
        return self.tracks[-1]

    def _correct(self, t, position, noise):
        gain = t.covariance[:, :2] @ np.linalg.inv(t.covariance[:2, :2] + noise)
        t.state, t.covariance = t.state + gain @ (position[:2] - t.state[:2]), t.covariance - gain @ t.covariance[:2]
        t.z, t.frames, t.seen = position[2], t.frames + (t.seen < self.stamp), self.stamp

    def report(self, frame):
        seen = [t for t in self.tracks if t.seen == frame.stamp and t.frames > 1]
        return straight_on(
            [t.id for t in seen],
            [t.label for t in seen],
            [[*t.state[:2], t.z] for t in seen],
            [t.state[2:] for t in seen],
        )


class Ab3dmot:
    """PyPI's pure-ab-3d-mot, a tracker for each class, given boxes that are already in the world frame."""

    def __init__(self, scene, suite):
        from pure_ab_3d_mot.tracker import Ab3DMot

        self.trackers, self.least, self.rate = (
            {c: Ab3DMot() for c in suite.classes},
            suite.peer_scores[1],
            1 / scene.frames[1].stamp,
        )
        if "pedestrian" in self.trackers:  # its authors' settings
            (
                self.trackers["pedestrian"].threshold,
                self.trackers["pedestrian"].min_hits,
                self.trackers["pedestrian"].max_age,
            ) = -0.4, 1, 4

    def step(self, frame):
        self.shown = {}
        for label, tracker in self.trackers.items():
            boxes = frame.lidar.boxes[(frame.lidar.classes == label) & (frame.lidar.scores >= self.least)]
            x, y, z = (boxes[:, :3] @ frame.pose[:3, :3].T + frame.pose[:3, 3]).T
            yaw = boxes[:, 6] + np.arctan2(frame.pose[1, 0], frame.pose[0, 0])
            rows = np.c_[boxes[:, 5:2:-1], x, boxes[:, 5] / 2 - z, y, -yaw]  # a camera's axes: y is down
            self.shown[label] = set(tracker.track({"dets": rows, "info": np.zeros((len(rows), 7))})[0][:, 7])

    def report(self, _):
        found = [
            (t.id * 10 + k, label, t.kf.x[:, 0])
            for k, (label, tracker) in enumerate(self.trackers.items())
            for t in tracker.trackers
            if t.id in self.shown[label]
        ]
        return straight_on(
            [f[0] for f in found],
            [f[1] for f in found],
            [[s[0], s[2], s[6] / 2 - s[1]] for *_, s in found],
            [s[[7, 9]] * self.rate for *_, s in found],
        )
