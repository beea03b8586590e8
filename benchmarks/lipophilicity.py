"""The default recipe, from scratch, on the TDC split of AstraZeneca's logD.

python benchmarks/lipophilicity.py
"""

import time

import molflow
from molflow import datasets

TDC = "tdc_lipophilicity_astrazeneca"

if __name__ == "__main__":
    wall, cpu = time.perf_counter(), time.process_time()
    model = molflow.train(datasets.path(TDC, "train_val.csv"), "Y", name="logD")
    print(f"trained in {time.perf_counter() - wall:.0f} s, with {time.process_time() - cpu:.0f} s of CPU time")
    print("out of fold:", model.manifest.provenance.figures)
    print(molflow.evaluate(model, datasets.path(TDC, "test.csv"), target="Y"))
