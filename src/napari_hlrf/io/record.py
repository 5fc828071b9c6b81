"""What an export says about itself, so that its labels can be laid on the video again."""

RECORD_FILE = "hlrf.json"
"""In a folder."""
RECORD_KEY = "hlrf"
"""In a file's own metadata."""
