"""The errors that are meant for users: interfaces show their message, and no traceback."""


class HlrfError(Exception):
    """Something the user can put right. The message names the cause."""


class InputError(HlrfError, ValueError):
    """A file, array, mask or setting cannot be used as it is."""


class ProjectError(HlrfError):
    """A project cannot be opened or written."""
