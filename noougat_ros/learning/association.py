"""NOOUGAT's message-passing network. One set of weights serves ALT and every level of the hierarchy."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from noougat_ros.tracking.graph import EDGE_WIDTH, LEVELS, NODE_WIDTH

WIDTH, HIDDEN, STEPS = 32, 64, 2
REAL_WEIGHT = 0.25


def _at_both_ends(nodes: Tensor, ends: Tensor) -> Tensor:
    return nn.functional.embedding(ends, nodes).sum(0)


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
        return nodes, self.edge_updater(ends, told=_at_both_ends(self.tell(nodes), ends), edges=edges)

    def message(self, edges: Tensor) -> Tensor:
        return edges

    def aggregate(self, inputs: Tensor, neighbours: Tensor) -> Tensor:
        """A maximum over the table of neighbours, which ONNX Runtime takes far faster than a scatter."""
        return nn.functional.embedding(neighbours, inputs).max(0).values

    def update(self, inputs: Tensor, nodes: Tensor) -> Tensor:
        return nodes + self.listen(torch.cat([nodes, inputs], 1))

    def edge_update(self, told: Tensor, edges: Tensor) -> Tensor:
        return edges + self.revise(torch.relu(self.recall(edges) + told))


class AssociationNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.levels = nn.Embedding(LEVELS, HIDDEN, _weight=torch.zeros(LEVELS, HIDDEN))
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
        """The logits that each edge is a link, (e, 1), and that each node is a real object, (n, 1).

        The inputs are a `Graph`'s, and `levels` is (n,), or (1,) for a graph of one level.
        """
        nodes = self.encode_node(torch.relu(self.read_node(nodes) + self.levels(levels)))
        edges = self.read_edge(edges) + _at_both_ends(self.brief(nodes), ends)
        edges = self.encode_edge(torch.relu(edges))
        for step in self.steps:
            nodes, edges = step(nodes, edges, ends, neighbours)
        return self.link(edges), self.real(nodes)

    def loss(self, *batch: Tensor) -> Tensor:
        """On the inputs, then the edges' and the nodes' targets over their weights. Links get SUSHI's focal loss."""
        *inputs, (linked, link_weights), (real, real_weights) = batch
        link_logits, real_logits = (logits[:, 0] for logits in self(*inputs))
        entropy = nn.functional.binary_cross_entropy_with_logits
        focal = (linked - torch.sigmoid(link_logits)).abs() * entropy(link_logits, linked, reduction="none")
        return (focal * link_weights).sum() + REAL_WEIGHT * entropy(real_logits, real, real_weights, reduction="sum")
