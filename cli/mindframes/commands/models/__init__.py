"""The commands that train and judge models."""
