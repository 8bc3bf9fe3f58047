"""The default confidence measure: one network over cues from the disparity map and the cost volume."""
