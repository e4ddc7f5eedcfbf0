"""Photos, video files and cameras."""
