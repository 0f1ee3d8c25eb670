"""Exact rounding: the links of greatest total weight that give each tail and each head at most one partner.

This is the Hungarian method by shortest augmenting paths. It works on the edges alone, so its cost follows the
conflicts in the graph and not the square of its size.
"""

import heapq

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel


@kernel
def match(tails: Array, heads: Array, weights: Array, threshold: float, head_count: int) -> Array:
    """Each head's tail, or -1. An edge is worth its weight less the threshold; edges are grouped by tail."""
    partners, contested = np.full(head_count, -1), False
    for edge in range(len(tails)):
        contested |= partners[heads[edge]] >= 0 or (edge > 0 and tails[edge] == tails[edge - 1])
        if weights[edge] > threshold:
            partners[heads[edge]] = tails[edge]
    if not contested:
        return partners

    # A tail is known by its first edge. Leaving it unmatched is a head of its own, numbered after the real ones.
    size = head_count + len(tails)
    owner, choice = np.full(size, -1), np.full(len(tails), -1)
    price, profit = np.zeros(size), np.zeros(len(tails))
    cost, via, settled = np.full(size, np.inf), np.full(size, -1), np.zeros(size, np.bool_)
    queue, touched = [(0.0, 0)], [0]

    for start in range(len(tails)):
        if start and tails[start] == tails[start - 1]:
            continue
        queue.clear()
        touched.clear()
        tail, reached = start, 0.0
        while True:
            edge, more = tail, True
            while more:
                more = edge < len(tails) and tails[edge] == tails[tail]
                head, gain = (heads[edge], weights[edge] - threshold) if more else (head_count + tail, 0.0)
                edge += 1
                through = reached + profit[tail] + price[head] - gain
                if (gain > 0 or not more) and through < cost[head] and not settled[head]:
                    if cost[head] == np.inf:
                        touched.append(head)
                    cost[head], via[head] = through, tail
                    heapq.heappush(queue, (through, head))
            reached, free = heapq.heappop(queue)
            while settled[free]:
                reached, free = heapq.heappop(queue)
            settled[free] = True
            if owner[free] < 0:
                break
            tail = owner[free]

        profit[start] -= reached
        for head in touched:
            if settled[head] and head != free:
                price[head] += reached - cost[head]
                profit[owner[head]] -= reached - cost[head]
            cost[head], settled[head] = np.inf, False
        while free >= 0:
            tail = via[free]
            owner[free] = tail
            choice[tail], free = free, choice[tail]

    for head in range(head_count):
        partners[head] = tails[owner[head]] if owner[head] >= 0 else -1
    return partners
