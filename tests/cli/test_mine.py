import json
import subprocess
import sys

from mtl_subphrase import Lexicon
from mtl_subphrase.cli import main
from tests.builders import make_rows, save_corpus, train


def test_prints_the_phrases_that_training_uses(encoder, tmp_path, capsys):
    corpus = save_corpus(tmp_path / "data", train=make_rows(120, 0))
    flags = ["--n", "30", "--seed", "3", "--model_name_or_path", str(encoder)]
    assert main(["mine", str(corpus), *flags, "--json"]) == 0
    mined = json.loads(capsys.readouterr().out)
    assert main(["mine", str(corpus), *flags, "--top", "2"]) == 0
    assert "w1 w2 | w1 w2 w3\n" in capsys.readouterr().out
    train(corpus, encoder, tmp_path / "run", *flags)
    lexicon = Lexicon.load(tmp_path / "run/model")
    assert mined == {
        "classes": {name: [*own.values()] for name, own in lexicon.classes.items()},
        "shared": [*lexicon.shared.values()],
    }


def test_importing_the_package_is_light():
    program = "import sys, mtl_subphrase.cli.mine; print({'torch', 'datasets'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
