"""What napari.yaml offers besides the docks: a reader and sample data."""
