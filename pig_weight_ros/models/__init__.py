"""Model folders: the networks, the weight prior and the manifest that ties them together."""
