"""The tasks behind every interface. A request is validated, and its template built, before torch is imported."""

from versebeat.service.models import LocalModels
from versebeat.service.requests import FillRequest, FitRequest, TransformRequest
from versebeat.service.tasks import Service

__all__ = ["FillRequest", "FitRequest", "LocalModels", "Service", "TransformRequest"]
