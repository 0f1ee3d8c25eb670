"""The message types that detectors publish, read into sensor frames for the nodes and for bags alike.

- `adapters`: one function for each type.
- `rows`: what an adapter builds its frame from.
- `reader`: from a message's bytes, through its adapter, to a frame.
- `interfaces`: the types' fields, as we know them.
- `fields`: those, or the installed ones, parsed.
"""
