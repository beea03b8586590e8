import pytest

from molflow.chem.ionisation import is_neutral

NEUTRAL = {
    "paracetamol": "CC(=O)Nc1ccc(O)cc1",
    "diazepam": "CN1C(=O)CN=C(c2ccccc2)c2cc(Cl)ccc21",
    "carbamazepine": "NC(=O)N1c2ccccc2C=Cc2ccccc21",
    "nifedipine": "COC(=O)C1=C(C)NC(C)=C(C(=O)OC)C1c1ccccc1[N+](=O)[O-]",
    "celecoxib": "Cc1ccc(-c2cc(C(F)(F)F)nn2-c2ccc(S(N)(=O)=O)cc2)cc1",
    "N-phenylmorpholine": "c1ccc(N2CCOCC2)cc1",
}
CHARGED = {
    "ibuprofen": "CC(C)Cc1ccc(C(C)C(=O)O)cc1",
    "toluenesulfonic acid": "Cc1ccc(S(=O)(=O)O)cc1",
    "1H-tetrazole": "c1ccccc1-c1nnn[nH]1",
    "2H-tetrazole": "c1ccccc1-c1nn[nH]n1",
    "tolbutamide": "CCCCNC(=O)NS(=O)(=O)c1ccc(C)cc1",
    "propranolol": "CC(C)NCC(O)COc1cccc2ccccc12",
    "amantadine": "NC12CC3CC(CC(C3)C1)C2",
    "metformin": "CN(C)C(=N)NC(=N)N",
    "betaine": "C[N+](C)(C)CC(=O)[O-]",
    "a hydrochloride": "Nc1ccccc1.Cl",
}


@pytest.mark.parametrize("name", NEUTRAL | CHARGED)
def test_known_compounds(name):
    assert is_neutral((NEUTRAL | CHARGED)[name]) == (name in NEUTRAL)
