VERSION = "0.1.0"
SOFTWARE = f"evidence-recorder/{VERSION}"
ARCHIVE_FORMAT = 2
# Marks a SQLite file as one of ours: an index or an exported dataset.
APPLICATION_ID = int.from_bytes(b"RCRD")
