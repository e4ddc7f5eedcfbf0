"""The error that users see."""


class FacerunError(Exception):
    """Bad input or a missing part. The message is one line that names the cause and the fix."""


class UsageError(FacerunError):
    """Options that are misspelt or do not go together; the commands exit with 2."""
