"""Edit-based repair: small changes of wording that make a line fit its gap. Nothing here loads torch."""
