import sys

from napari_hlrf.cli import main

if __name__ == "__main__":
    sys.exit(main())
