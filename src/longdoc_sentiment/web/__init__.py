"""MultiEmo's web service: a page and its HTTP API."""
