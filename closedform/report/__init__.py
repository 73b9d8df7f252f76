"""Views of results: terminal, JSON and HTML."""
