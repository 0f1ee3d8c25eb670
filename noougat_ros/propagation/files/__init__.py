"""Label propagation from files to files: what `noougat propagate` does."""
