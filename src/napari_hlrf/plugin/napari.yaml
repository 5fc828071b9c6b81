name: napari-hlrf
display_name: HLRF
categories: [Annotation, Segmentation, IO]
contributions:
  commands:
    - id: napari-hlrf.propagate
      title: Propagate labels
      python_name: napari_hlrf.widgets.dock:PropagationWidget
    - id: napari-hlrf.foreground
      title: Find foreground
      python_name: napari_hlrf.widgets.foreground:ForegroundWidget
    - id: napari-hlrf.read
      title: Open a video or a project
      python_name: napari_hlrf.plugin.reader:get_reader
    - id: napari-hlrf.cells
      title: Dividing cells
      python_name: napari_hlrf.plugin.sample_data:cells
    - id: napari-hlrf.animals
      title: Animals in an arena
      python_name: napari_hlrf.plugin.sample_data:animals
  widgets:
    - command: napari-hlrf.propagate
      display_name: Propagate labels
    - command: napari-hlrf.foreground
      display_name: Find foreground
  readers:
    - command: napari-hlrf.read
      accepts_directories: true
      filename_patterns:
        [
          "*.hlrf",
          "*.tif", "*.tiff", "*.btf", "*.tf8", "*.tf2", "*.stk", "*.lsm", "*.mp4", "*.m4v",
          "*.mov", "*.avi", "*.mkv", "*.webm", "*.gif", "*.mpg", "*.mpeg", "*.mts", "*.wmv",
          "*.h264", "*.zarr", "*.nd2", "*.czi", "*.lif",
        ]
  sample_data:
    - command: napari-hlrf.cells
      key: cells
      display_name: Dividing cells
    - command: napari-hlrf.animals
      key: animals
      display_name: Animals in an arena
