"""NOOUGAT's message-passing network. One set of weights serves ALT and every level of the hierarchy."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from noougat_ros.tracking.edges import EDGE
from noougat_ros.tracking.features import names
from noougat_ros.tracking.graph import EDGE_WIDTH, LEVELS, NODE_WIDTH

HIDDEN, WIDTH, STEPS = 64, 32, 3
REAL_WEIGHT = 0.25
APPEARANCE_TRUST = 0.7


def _at_both_ends(nodes: Tensor, ends: Tensor) -> Tensor:
    return nn.functional.embedding(ends.select(1, 0), nodes) + nn.functional.embedding(ends.select(1, 1), nodes)


def _onto(addend: Tensor, layer: nn.Linear, inputs: Tensor) -> Tensor:
    """A layer without a bias, added to something: one operator for ONNX Runtime, whose time goes by their number."""
    return torch.addmm(addend, inputs, layer.weight.T)


class MessageStep(MessagePassing):
    """Each node hears the strongest of its edges, then each edge hears its two nodes."""

    def __init__(self, width: int) -> None:
        super().__init__(aggr=None)
        self.listen = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU())
        self.tell = nn.Linear(width, width)
        self.recall = nn.Linear(width, width, bias=False)
        self.revise = nn.Linear(width, width, bias=False)

    def forward(self, nodes: Tensor, edges: Tensor, ends: Tensor, neighbours: Tensor) -> tuple[Tensor, Tensor]:
        nodes = self.propagate(ends.T, nodes=nodes, edges=edges, neighbours=neighbours)
        return nodes, self.edge_updater(ends.T, told=_at_both_ends(self.tell(nodes), ends), edges=edges)

    def message(self, edges: Tensor) -> Tensor:
        return edges

    def aggregate(self, inputs: Tensor, neighbours: Tensor) -> Tensor:
        return nn.functional.embedding(neighbours, inputs).max(1).values

    def update(self, inputs: Tensor, nodes: Tensor) -> Tensor:
        return nodes + self.listen(torch.cat([nodes, inputs], 1))

    def edge_update(self, told: Tensor, edges: Tensor) -> Tensor:
        return _onto(edges, self.revise, torch.relu(_onto(told, self.recall, edges)))


class AssociationNetwork(nn.Module):
    def __init__(self, width: int, steps: int) -> None:
        super().__init__()
        self.levels = nn.Embedding(LEVELS, HIDDEN, _weight=torch.zeros(LEVELS, HIDDEN))
        self.read_node = nn.Linear(NODE_WIDTH, HIDDEN, bias=False)
        self.encode_node = nn.Linear(HIDDEN, width)
        self.brief = nn.Linear(width, HIDDEN)
        self.read_edge = nn.Linear(EDGE_WIDTH, HIDDEN, bias=False)
        self.encode_edge = nn.Linear(HIDDEN, width)
        self.steps = nn.ModuleList(MessageStep(width) for _ in range(steps))
        self.link = nn.Linear(width, 1)
        self.real = nn.Linear(width, 1)

    def forward(
        self, nodes: Tensor, edges: Tensor, ends: Tensor, neighbours: Tensor, levels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The logits that each edge is a link, (e, 1), and that each node is a real object, (n, 1).

        The inputs are a `Graph`'s, and `levels` is (n,), or (1,) for a graph of one level.
        """
        nodes = self.encode_node(torch.relu(_onto(self.levels(levels), self.read_node, nodes)))
        edges = self.encode_edge(torch.relu(_onto(_at_both_ends(self.brief(nodes), ends), self.read_edge, edges)))
        for step in self.steps:
            nodes, edges = step(nodes, edges, ends, neighbours)
        return self.link(edges), self.real(nodes)

    def temper_appearance(self) -> None:
        """Training sees only simulated embeddings, which mislead less often than real ones."""
        self.read_edge.weight.data[:, [name.startswith("looks.") for name in names(EDGE)]] *= APPEARANCE_TRUST

    def loss(self, *batch: Tensor) -> Tensor:
        """On the inputs, then the edges' and the nodes' targets over their weights. Links get SUSHI's focal loss."""
        *inputs, (linked, link_weights), (real, real_weights) = batch
        link_logits, real_logits = (logits[:, 0] for logits in self(*inputs))
        entropy = nn.functional.binary_cross_entropy_with_logits
        focal = (linked - torch.sigmoid(link_logits)).abs() * entropy(link_logits, linked, reduction="none")
        return (focal * link_weights).sum() + REAL_WEIGHT * entropy(real_logits, real, real_weights, reduction="sum")
