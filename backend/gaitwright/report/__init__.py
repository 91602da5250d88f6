"""The HTML page that tells an animator how a training went."""

PAGE_FILE = "report.html"  # in a run's folder
