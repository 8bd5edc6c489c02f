"""The web page. Songs stay in the client's browser, and the server is stateless."""

from versebeat.app.page import build_app

__all__ = ["build_app"]
