"""Printing Markdown tables as their rows come."""


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(title: str, *headings: object) -> None:
    print(f"\n{title}\n")
    row(*headings)
    print("|---" * len(headings) + "|")
