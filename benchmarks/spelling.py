"""How many real errors the speller fixes, how many right words it damages, and how fast it is.

    python benchmarks/spelling.py --output benchmarks/results/spelling.json

It reads typos/{en,ru,fr}.parquet (wrong, right, source, unit), conll2003, ohsumed and imdb in
$MTL_SUBPHRASE_DATA. Pairs are halved by a hash of the right side: the speller's constants were
chosen with --half development, and the published figures are of the other half.
"""

import argparse
import json
import os
import tempfile
import time
import zlib
from pathlib import Path

import pandas as pd

from mtl_subphrase import Speller, load_corpus
from mtl_subphrase.noise.dictionary import dictionary_of
from mtl_subphrase.noise.words import WORD

DATA = Path(os.environ["MTL_SUBPHRASE_DATA"])


def damage(speller: Speller, texts: list[str]) -> dict[str, float]:
    changed = [
        old != new
        for text, checked in zip(texts, speller.texts(texts), strict=True)
        for old, new in zip(WORD.findall(text), WORD.findall(checked), strict=True)
    ]
    return {"right_words": len(changed), "damaged": sum(changed) / len(changed)}


def accuracy(half: str) -> dict[str, dict[str, float]]:
    rows = {}
    for language in ("en", "ru", "fr"):
        speller = Speller(language, cache=False)
        pairs = pd.read_parquet(DATA / "typos" / f"{language}.parquet")
        if language == "fr":
            # These are unfiltered edits, so the right side has typos too. A word is confirmed if
            # editors reached it from two different spellings.
            spellings = pairs.groupby("right").wrong.transform("nunique")
            confirmed = pairs[spellings > 1].assign(source="wicopaco confirmed")
            pairs = pd.concat([pairs, confirmed])
        halves = [("development", "test")[zlib.crc32(r.lower().encode()) % 2] for r in pairs.right]
        for (source, unit), own in pairs[[h == half for h in halves]].groupby(["source", "unit"]):
            name, right = f"{language} {source} {unit}s", own.right.tolist()
            rows[name] = damage(speller, right)
            if unit == "word":
                checked = speller.texts(own.wrong.tolist())
                fixed = sum(a.lower() == b.lower() for a, b in zip(checked, right, strict=True))
                rows[name] |= {
                    "distinct_damaged": damage(speller, sorted(set(right)))["damaged"],
                    "errors": len(own),
                    "fixed": fixed / len(own),
                }
    # Edited text, full of names and of jargon.
    speller, split = Speller("en", cache=False), "train" if half == "development" else "test"
    news = pd.read_parquet(DATA / "conll2003" / f"{split}.parquet").tokens.map(" ".join)
    abstracts = pd.read_parquet(DATA / "ohsumed" / f"{split}.parquet").text
    rows["en conll2003 news"] = damage(speller, news.tolist())
    rows["en ohsumed abstracts"] = damage(speller, abstracts.tolist())
    return rows


def seconds_on_imdb() -> dict[str, float]:
    texts = [text for rows in load_corpus("imdb").values() for text in rows["text"][:]]
    seconds: dict[str, float] = {"texts": len(texts)}
    with tempfile.TemporaryDirectory() as os.environ["MTL_SUBPHRASE_CACHE"]:
        for name in ("first", "cached"):
            dictionary_of.cache_clear()
            start = time.perf_counter()
            Speller("en").texts(texts)
            seconds[name] = time.perf_counter() - start
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=["development", "test"], default="test")
    parser.add_argument("--output", type=Path)
    options = parser.parse_args()
    results: dict[str, object] = {"half": options.half, "accuracy": accuracy(options.half)}
    print(pd.DataFrame(results["accuracy"]).T.round(4).to_string())
    if options.output:
        results["imdb_seconds"] = seconds_on_imdb()
        print(results["imdb_seconds"])
        options.output.write_text(json.dumps(results, indent=2) + "\n")
