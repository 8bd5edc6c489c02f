"""The errors that interfaces report to users."""


class ServiceError(Exception):
    """A failed request, with a stable `code` and a one-line `message` that suits every interface.

    `advice` continues the message, from its own punctuation on, with the commands or options that would help. It is
    part of `str(error)`, and an interface that has neither shows `message` alone.
    """

    code = "internal"

    def __init__(self, message: str = "", advice: str = "") -> None:
        super().__init__(message)
        self.message, self.advice = message, advice

    def __str__(self) -> str:
        return self.message + self.advice

    def add_context(self, context: str) -> None:
        """Prefix `message` with `context`, such as a file's name."""
        self.message = f"{context}: {self.message}"


class CancelledError(ServiceError):
    """The client cancelled the request."""

    code = "cancelled"


class InputError(ServiceError, ValueError):
    """Invalid input. The command line prints it and exits with status 2."""

    code = "invalid_input"


class UnfillableError(InputError):
    """A well-formed gap that no words fit. The message names the condition that fails, and what would work."""

    code = "unfillable"


class UnsupportedLanguageError(InputError):
    """The task or the model does not support the language of the text."""

    code = "unsupported_language"
