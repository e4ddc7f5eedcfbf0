"""What `facerun bench` measures with."""
