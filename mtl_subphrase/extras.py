"""Name a missing optional dependency, with the command that installs it."""

from importlib.util import find_spec

from mtl_subphrase.errors import UserError

MODULES_OF_EXTRA = {
    "onnx": ("onnx", "onnxruntime", "onnxscript"),
    "spelling": ("wordfreq", "spellchecker", "pymorphy3"),
    "vectors": ("gensim", "h5py"),
}
_OWN_COMMANDS = {"gensim": "python -m mtl_subphrase.build_gensim"}


def require(extra: str) -> None:
    for module in MODULES_OF_EXTRA[extra]:
        if find_spec(module) is None:
            command = _OWN_COMMANDS.get(module, f"pip install 'mtl_subphrase[{extra}]'")
            raise UserError(f"This needs {module}. Run: {command}")
