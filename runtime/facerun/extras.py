"""What to say when a library is not installed."""

_EXTRAS = {"paho": "mqtt", "aiohttp": "web"}


def how_to_install(error: ModuleNotFoundError) -> str:
    library = str(error.name).partition(".")[0]
    if extra := _EXTRAS.get(library):
        return f"--{extra} needs the {extra} extra. In facerun's clone, run: pip install '.[{extra}]'"
    return f"The module {error.name} is missing. In facerun's clone, run: pip install ."
