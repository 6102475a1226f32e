"""EEG as samples and as features."""
