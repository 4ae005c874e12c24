import pandas as pd
import pytest

import mtl_subphrase
from tests.builders import QUICK, make_multi_label_rows, make_rows, save_encoder


@pytest.fixture(scope="package")
def learner(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    return save_encoder(folder, "roberta", dropout=0.1, initializer_range=0.02)


@pytest.fixture(scope="package")
def tickets(tmp_path_factory):
    """A spreadsheet's export, with a few wrong labels so that a model makes mistakes."""
    rows = make_rows(400, 0)
    rows["label"][::20] = rows["label"][1::20]
    subjects = [f"w{10 + i % 50}" for i in range(400)]
    frame = pd.DataFrame({"Subject": subjects, "Body": rows["text"], "Team": rows["label"]})
    path = tmp_path_factory.mktemp("data") / "tickets.csv"
    frame.to_csv(path, sep=";", index=False)
    return path


@pytest.fixture(scope="package")
def run(tickets, learner, tmp_path_factory):
    return mtl_subphrase.train(
        tickets,
        text_column=["subject", "body"],
        model_name_or_path=learner,
        output_dir=tmp_path_factory.mktemp("run"),
        max_length=48,
        seed=3,
        **QUICK,
    )


@pytest.fixture(scope="package")
def multi_label_run(learner, tmp_path_factory):
    frame, folder = pd.DataFrame(make_multi_label_rows(400, 0)), tmp_path_factory.mktemp("run")
    settings = {**QUICK, "num_train_epochs": 25}
    return mtl_subphrase.train(frame, model_name_or_path=learner, output_dir=folder, **settings)
