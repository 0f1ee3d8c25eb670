"""The messages that planners and viewers take, written as bytes.

- `writer`: any message, from its definition and NumPy columns.
- `columns`: objects' fields as poses, covariances and colours.
- `objects`, `detections_3d`, `autoware`, `cloud`, `markers`: world_node's outputs.
- `annotations`: tracker_node's boxes for Foxglove.
"""
