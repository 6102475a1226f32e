"""What any process needs: settings, logs, progress and cores."""
