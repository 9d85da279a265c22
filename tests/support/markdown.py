"""Markdown within a study's limit whose HTML would take hundreds of megabytes."""

_LONG = "x" * 25_000
GROWING_MARKDOWN = {
    "a long heading": f"|{_LONG}|\n|-|\n" + "a\n" * 12_000,
    "a long link": f"[a]: /{_LONG}\n\n" + "[a] " * 6000,
    "a long image": f"[a]: /{_LONG}\n\n" + "![a]" * 6000,
    "a long title": f'[a]: / "{_LONG}"\n\n' + "[a] " * 6000,
    "short rows": ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 262 + "\n") * 31,
}
