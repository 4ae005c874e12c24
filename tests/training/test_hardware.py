import joblib
import pytest
import torch

from mtl_subphrase.training import hardware
from mtl_subphrase.training.arguments import RunArguments


@pytest.mark.parametrize(
    ("environment", "flag", "expected"),
    [
        ({"OMP_NUM_THREADS": "1", "ACCELERATE_MIXED_PRECISION": "no"}, None, [8]),
        ({"OMP_NUM_THREADS": "1", "LOCAL_RANK": "0", "LOCAL_WORLD_SIZE": "2"}, None, [4]),
        ({"OMP_NUM_THREADS": "3", "ACCELERATE_MIXED_PRECISION": "no"}, None, []),
        ({"OMP_NUM_THREADS": "1"}, None, []),
        ({"OMP_NUM_THREADS": "1", "ACCELERATE_MIXED_PRECISION": "no"}, 2, [2]),
    ],
)
def test_takes_the_cores_back_from_a_launcher_only(monkeypatch, environment, flag, expected):
    calls = []
    monkeypatch.setattr(joblib, "cpu_count", lambda **_: 8)
    monkeypatch.setattr(torch, "set_num_threads", calls.append)
    monkeypatch.setattr("os.environ", environment)
    hardware.use_cores(flag)
    assert calls == expected


@pytest.mark.parametrize(
    ("native", "flag", "expected"), [(True, None, "bf16"), (False, None, "no"), (True, False, "no")]
)
def test_bf16_follows_the_hardware(monkeypatch, native, flag, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert RunArguments(use_cpu=True, bf16=flag).mixed_precision == expected
