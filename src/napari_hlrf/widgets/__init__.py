"""The napari docks: thin layers over the core, which knows nothing of Qt."""
