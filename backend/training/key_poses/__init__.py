"""Actions that no capture shows: model-labelled key poses, in-betweened and varied, and corrected game clips."""
