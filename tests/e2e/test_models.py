"""What the real libraries save passes. HOLDGATE_MODELS_PYTHON names another Python to ask."""

import os
import subprocess
import sys

import pytest
from harness import SOURCE, rules

PYTHON = os.environ.get("HOLDGATE_MODELS_PYTHON", sys.executable)
# These call methods that their state names, so they are not on the safe list.
HELD = ("Stacking", "FixedThreshold", "TunedThreshold", "Frozen")
# Protocol 0 spells NumPy 1's negative flags, and both leave out the state of an empty plural rule.
NOT_FOLLOWED = ("aligned.0.joblib", "ar.0.", "ar.1.", "ru.0.", "ru.1.")


def needs(*modules):
    for module in modules:
        find = f"import importlib.util as util; assert util.find_spec('{module}')"
        if subprocess.run([PYTHON, "-c", find], capture_output=True).returncode:
            pytest.skip(f"{module} is not installed")


def python(gate, *arguments):
    subprocess.run([PYTHON, "-B", *arguments], cwd=gate.folder, check=True,
                   env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})


@pytest.mark.parametrize("library", ["numpy", "pandas", "sklearn", "torch", "babel"])
def test_ordinary_objects_pass(gate, library):
    needs(library, "joblib")
    (gate.folder / "d").mkdir()
    python(gate, SOURCE / "tests/e2e/models.py", library, "d")
    assert len(list((gate.folder / "d").iterdir())) > 40
    assert [found for found in gate.scan("d")["findings"] if found["verdict"] != "NOTE"
            and not os.path.basename(found["path"][0]).startswith(HELD + NOT_FOLLOWED)] == []


@pytest.mark.parametrize("array", [
    "np.ones(3)", "np.ones((2, 3), order='F')", "np.zeros(3, 'i1,U3')", "np.array([{}, None])",
])
def test_an_import_after_an_array_is_seen(gate, array):
    needs("numpy", "joblib")
    python(gate, "-c", f"import joblib, os, numpy as np; joblib.dump([{array}, os.getcwd], 'a')")
    assert rules(gate.scan("a")) == {"active.pickle"}


def test_torchscript_is_held_for_its_own_classes_alone(gate):
    needs("torch")
    python(gate, "-c",
           "import torch; torch.jit.trace(torch.nn.Linear(2, 2), torch.ones(2)).save('a.pt')")
    assert {found["subject"] for found in gate.scan("a.pt")["findings"]
            if found["verdict"] != "NOTE"} == {"__torch__.torch.nn.modules.linear.Linear"}


def test_an_unknown_import_is_the_subject_of_its_finding(gate):
    report = gate.scan(gate.write("a.pkl", b"\x80\2(charbour\nBoat\ncharbour.dock\nCrane\nt."))
    assert {found["subject"] for found in report["findings"] if found["verdict"] == "UNKNOWN"} == {
        "harbour.Boat", "harbour.dock.Crane"}


@pytest.mark.parametrize("layer, found", [("Dense", set()), ("Lambda", {"active.model_code"})])
def test_a_model_in_hdf5(gate, layer, found):
    needs("h5py")
    python(gate, "-c", "import h5py, json\nwith h5py.File('a.h5', 'w') as file:\n"
                       f"    file.attrs['model_config'] = json.dumps(dict(class_name='{layer}'))")
    assert rules(gate.scan("a.h5")) == found


def test_strict_raises_a_file_that_instructs_an_agent(gate):
    gate.write("d/.vscode/tasks.json", "{}")
    assert rules(gate.scan("d")) == set()
    strict = gate.policy(checks={"strict": ["active.instructions"]})
    assert rules(gate.scan(*strict, "d"), "FAIL") == {"active.instructions"}
