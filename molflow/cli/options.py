"""Options that several commands share."""

from typing import Annotated

from typer import Option

DEFAULT_MODEL = "solubility"

ModelName = Annotated[str, Option("--model", metavar="M", help="A model file, or 'solubility' for the shipped model.")]
SmilesColumn = Annotated[
    str | None,
    Option(
        "--smiles-column", metavar="C", help="The column of structures, by name or number. Found unaided if left out."
    ),
]
TargetColumn = Annotated[str, Option("--target", metavar="COL", help="The column of measured values.")]
MeasuredUnit = Annotated[
    str | None,
    Option("--unit", metavar="U", help="The unit of the measured values, such as uM, if the file does not say."),
]
Levels = Annotated[
    list[float] | None, Option("--level", metavar="P", help="Level of a central interval; 0.9 if left out. Repeatable.")
]
Above = Annotated[
    list[str] | None,
    Option("--above", metavar="T", help="Add the probability of a value above T: -4, 100uM, 50ug/mL. Repeatable."),
]
Below = Annotated[
    list[str] | None, Option("--below", metavar="T", help="Add the probability of a value below T. Repeatable.")
]
Quantiles = Annotated[
    list[float] | None, Option("--quantile", metavar="Q", help="Add the quantile Q, between 0 and 1. Repeatable.")
]
OutputUnit = Annotated[
    str | None, Option("--unit", metavar="U", help="Add the median and bounds in uM, mM, ug/mL or mg/mL.")
]
Parent = Annotated[bool, Option("--parent", help="Strip known counter-ions and solvents, and neutralise.")]
Workers = Annotated[
    int | None,
    Option(
        "--workers", metavar="N", min=1, help="Processes that score. If left out, one for each core on a large input."
    ),
]
Device = Annotated[str, Option("--device", metavar="auto|cpu|cuda", help="Where the network runs.")]
Seed = Annotated[int, Option("--seed", metavar="N", min=0, max=2**31 - 1, help="Seed of every random choice.")]
