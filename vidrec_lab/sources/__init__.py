"""Getting data in: importers, the crawler and the demo."""
