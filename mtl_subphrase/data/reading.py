"""Read labelled data in either of its two shapes."""

from collections.abc import Sequence

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.columns import is_tagged_table
from mtl_subphrase.data.labelled import Labelled, Layout, classified_from
from mtl_subphrase.data.sources import Source, open_tables
from mtl_subphrase.data.tagged import tagged_from
from mtl_subphrase.errors import UserError


def read_labelled(
    source: Source,
    options: ReadingArguments,
    *,
    tagged: bool | None = None,
    usual: Layout | None = None,
    classes: Sequence[str] = (),
    multi_label: bool = False,
) -> Labelled:
    """Read `text` and `label`, or `tokens` and `tags`. The keywords say what a model expects."""
    tables, usual = open_tables(source, options), usual or Layout()
    first = tables.get("train") or next(iter(tables.values()))
    if not (tagged or is_tagged_table(first, options)):
        return classified_from(tables, options, usual, classes, multi_label)
    if tagged is False:
        raise UserError(
            f"{first.name} has a tag for each word, not a class for each text. It is for taggers, "
            "which train-ner trains."
        )
    return tagged_from(tables, options, usual)
