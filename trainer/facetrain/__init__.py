"""The desktop side of facerun: training, evaluation and export."""
