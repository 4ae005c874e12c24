"""Corrections on disk, word by word, so that any split or sample of a corpus finds them."""

import sqlite3
from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path


def through_cache(
    path: Path, words: Collection[str], correct: Callable[[Collection[str]], dict[str, str]]
) -> dict[str, str]:
    """Return what `correct` gives for the words, asking it only about new ones."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)  # it holds words of the user's texts
    with closing(sqlite3.connect(path, timeout=30)) as database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS words (typed PRIMARY KEY, meant) WITHOUT ROWID"
        )
        query = "SELECT typed, meant FROM words WHERE typed = ?"
        with database:
            database.execute("BEGIN")  # or every query would lock the file anew
            known = dict(row for word in words for row in database.execute(query, [word]))
        if new := [word for word in words if word not in known]:
            known |= correct(new)
            with database:
                rows = [(word, known.get(word)) for word in new]
                database.executemany("INSERT OR IGNORE INTO words VALUES (?, ?)", rows)
    return {typed: meant for typed, meant in known.items() if meant}
