from .annotation import Annotation as Annotation
from .annotation import propagate as propagate
from .errors import HlrfError as HlrfError
from .io import Video as Video
from .io import open_video as open_video
from .io import read_labels as read_labels
from .settings import Settings as Settings
