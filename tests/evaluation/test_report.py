import numpy as np

from mtl_subphrase.evaluation.mistakes import most_confident_mistakes, most_confused
from mtl_subphrase.evaluation.report import write_report
from tests.builders import make_rows, save_corpus, train
from tests.pages import HOSTILE, Page


def test_users_text_stays_text(encoder, tmp_path):
    rows = make_rows(90, 0)
    rows = {name: [f"{cell} {HOSTILE}" for cell in cells] for name, cells in rows.items()}
    results = train(save_corpus(tmp_path / "<b>", train=rows), encoder, tmp_path / "run")
    page = Page(tmp_path / "run/report.html")
    assert (page.tags["svg"], page.tags["circle"] > 3) == (4, True)
    text = "".join(data for _, data in page.pieces)
    assert f"{results['test']['f1_macro']:.3f}" in text
    assert all(mistake["text"] in text for mistake in results["test"]["mistakes"])

    mistake = results["test"]["mistakes"][0]
    mistake |= {"text": f"a {HOSTILE} b", "phrases": [{"start": 2, "end": 8, "label": HOSTILE}]}
    write_report(tmp_path / "marked.html", results, None)
    marked = Page(tmp_path / "marked.html")
    assert ("mark", HOSTILE[:6]) in marked.pieces
    for each in (page, marked):
        each.assert_inert()


def test_mistakes_are_ranked():
    true, predicted = ["a", "a", "b", "new", "a"], ["b", "a", "a", "a", "b"]
    probabilities = np.array([[0.4, 0.6], [0.99, 0.01], [0.9, 0.1], [0.7, 0.3], [0.45, 0.55]])
    worst = most_confident_mistakes(predicted, true, probabilities, ["a", "b"], 3)
    assert worst == [(2, 0.9), (3, 0.7), (0, 0.6)]
    assert most_confused(predicted, true, 1) == [{"label": "a", "prediction": "b", "rows": 2}]
    assert most_confused([["a"]], [["a", "b"]], 5) == [
        {"label": "b", "prediction": None, "rows": 1}
    ]
