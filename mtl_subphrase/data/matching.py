"""Match a dataset's labels to the classes of a model that may have been trained elsewhere."""

from collections.abc import Collection, Mapping, Sequence

from mtl_subphrase.data.cells import folded
from mtl_subphrase.errors import UserError


def parse_label_map(pairs: Sequence[str], labels: Collection[str]) -> dict[str, list[str]]:
    """Read `LABEL=CLASS` pairs. A label may have several, for models that name it differently."""
    label_of = {folded(label): label for label in labels}
    classes_of: dict[str, list[str]] = {}
    for pair in pairs:
        # A label can hold an equals sign itself.
        cuts = [i for i, c in enumerate(pair) if c == "=" and folded(pair[:i]) in label_of]
        if not cuts:
            raise UserError(
                f"--label_map takes LABEL=CLASS, but '{pair}' does not begin with one of the "
                f"data's labels, {sorted(labels)[:20]}."
            )
        classes_of.setdefault(label_of[folded(pair[: cuts[-1]])], []).append(pair[cuts[-1] + 1 :])
    return classes_of


def match_labels(
    labels: Collection[str], classes: Sequence[str], given: Mapping[str, Sequence[str]]
) -> dict[str, str]:
    """Return the class of each label that has one: as `given`, by name, or `LABEL_1` for `1`.

    Never by order, as a wrong guess would only look like a weak model.
    """
    class_of = {folded(name): name for name in classes}
    matched = {}
    for label in labels:
        for name in (*given.get(label, ()), label, f"LABEL_{label}"):
            if name in classes or folded(name) in class_of:
                matched[label] = name if name in classes else class_of[folded(name)]
                break
    return matched


def unmatched_error(model: str, labels: Sequence[str], classes: Sequence[str]) -> UserError:
    return UserError(
        f"The data's labels {list(labels)[:20]} match no class of {model}, which has "
        f"{list(classes)[:20]}. Pair them as in --label_map '{labels[0]}=CLASS', or leave a "
        f"label's rows out with --label_map '{labels[0]}='."
    )
