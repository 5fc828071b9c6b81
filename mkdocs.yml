site_name: napari-hlrf
theme: readthedocs
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - Tutorials: [tutorials/cells.md, tutorials/animals.md, tutorials/training-set.md]
  - Using it:
      - widget.md
      - seeding.md
      - editing.md
      - presets.md
      - foreground.md
      - batch.md
  - Reference: [settings.md, formats.md, cli.md, api.md, project-format.md]
  - Background: [method.md, benchmarks.md, contributing.md]
