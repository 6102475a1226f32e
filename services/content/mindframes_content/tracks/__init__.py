"""From pictures to valence, arousal and memorability."""
