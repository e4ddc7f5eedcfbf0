"""The programs that facerun calls on: Frigate, and other devices that run facerun."""
