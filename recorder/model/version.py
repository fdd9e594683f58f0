VERSION = "0.1.0"
SOFTWARE = f"evidence-recorder/{VERSION}"
ARCHIVE_FORMAT = 1
