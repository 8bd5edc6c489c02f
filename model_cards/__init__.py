"""Card templates, and assembly and upload of a release."""
