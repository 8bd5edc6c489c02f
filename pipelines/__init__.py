"""The transformers pipelines. Importing this package registers `beat-infill` and `thematic-transform`."""

from versebeat.pipelines.beat_infill import BeatInfillPipeline
from versebeat.pipelines.thematic_transform import ThematicTransformPipeline

__all__ = ["BeatInfillPipeline", "ThematicTransformPipeline"]
