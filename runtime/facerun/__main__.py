"""Makes `python -m facerun` the same as `facerun`."""

from facerun.cli import main

raise SystemExit(main())
