"""NOOUGAT's message-passing network. One set of weights serves ALT and every level of the hierarchy."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from noougat_ros.tracking.graph import EDGE_WIDTH, NODE_WIDTH, WINDOWED

WIDTH, HIDDEN, STEPS = 32, 64, 3


class Step(MessagePassing):
    """Each node hears the strongest of its edges, then each edge hears its two nodes."""

    def __init__(self) -> None:
        super().__init__(aggr=None)
        self.listen = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.ReLU())
        self.tell = nn.Linear(WIDTH, WIDTH, bias=False)
        self.recall = nn.Linear(WIDTH, WIDTH)
        self.revise = nn.Linear(WIDTH, WIDTH)

    def forward(self, nodes: Tensor, edges: Tensor, ends: Tensor, neighbours: Tensor) -> tuple[Tensor, Tensor]:
        nodes = self.propagate(ends, nodes=nodes, edges=edges, neighbours=neighbours)
        return nodes, self.edge_updater(ends, told=self.tell(nodes), edges=edges)

    def message(self, edges: Tensor) -> Tensor:
        return edges

    def aggregate(self, inputs: Tensor, neighbours: Tensor) -> Tensor:
        """A maximum over the table of neighbours, which ONNX Runtime takes far faster than a scatter."""
        return nn.functional.embedding(neighbours, inputs).max(0).values

    def update(self, inputs: Tensor, nodes: Tensor) -> Tensor:
        return nodes + self.listen(torch.cat([nodes, inputs], 1))

    def edge_update(self, told_i: Tensor, told_j: Tensor, edges: Tensor) -> Tensor:
        return edges + self.revise(torch.relu(self.recall(edges) + told_i + told_j))


class AssociationNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.levels = nn.Embedding(WINDOWED + 1, HIDDEN, _weight=torch.zeros(WINDOWED + 1, HIDDEN))
        self.read_node = nn.Linear(NODE_WIDTH, HIDDEN)
        self.encode_node = nn.Linear(HIDDEN, WIDTH)
        self.brief = nn.Linear(WIDTH, HIDDEN, bias=False)
        self.read_edge = nn.Linear(EDGE_WIDTH, HIDDEN)
        self.encode_edge = nn.Linear(HIDDEN, WIDTH)
        self.steps = nn.ModuleList(Step() for _ in range(STEPS))
        self.link = nn.Linear(WIDTH, 1)
        self.real = nn.Linear(WIDTH, 1)

    def forward(
        self, nodes: Tensor, edges: Tensor, ends: Tensor, neighbours: Tensor, levels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The logits that each edge is a link, (e,), and that each node is a real object, (n,).

        The inputs are a `Graph`'s, and `levels` is (n,), or (1,) for a graph of one level.
        """
        nodes = self.encode_node(torch.relu(self.read_node(nodes) + self.levels(levels)))
        briefs = self.brief(nodes)
        edges = self.read_edge(edges) + briefs.index_select(0, ends[0]) + briefs.index_select(0, ends[1])
        edges = self.encode_edge(torch.relu(edges))
        for step in self.steps:
            nodes, edges = step(nodes, edges, ends, neighbours)
        return self.link(edges).flatten(), self.real(nodes).flatten()


def focal_loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Summed, with SUSHI's exponent of 1."""
    entropy = nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return (weights * (targets - torch.sigmoid(logits)).abs() * entropy).sum()
