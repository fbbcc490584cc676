"""Training on the simulator. The only importer of torch."""
