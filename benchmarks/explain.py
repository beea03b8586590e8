"""CPU time of `explain`: `OMP_NUM_THREADS=1 python benchmarks/explain.py`."""

import time
from pathlib import Path

import molflow
from molflow.explanation.neighbours import library_of

DRUGS = Path(__file__).parents[1] / "data" / "example_drugs.csv"

model = molflow.load()
start = time.process_time()
indexed = len(library_of(model).smiles)
print(f"indexing {indexed:,} measured molecules: {time.process_time() - start:.1f} s")

model.explain("CCO").to_html()  # imports matplotlib
start = time.process_time()
explanation = model.explain(DRUGS, above="100uM")
explanation.to_html()
print(f"a card: {(time.process_time() - start) / len(explanation.prediction):.2f} s")
