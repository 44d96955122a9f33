"""spaCy 3.8.21, OWN003: `Writer.close` leaves its `FILE*` set, so a second call frees it again."""

import tempfile
from pathlib import Path

from spacy.kb.kb_in_memory import Writer

with tempfile.TemporaryDirectory() as folder:
    writer = Writer(Path(folder, "contents"))
writer.close()
writer.close()
print("closed twice without harm")
