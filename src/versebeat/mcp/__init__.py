"""The Model Context Protocol server, an adapter over `versebeat.service`."""
