"""Find out what the machine can do, and set the process up to use it."""

import ctypes
import gc
import os
import platform
from typing import Any

import joblib
import psutil
import torch

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def has_fast_bf16(*, on_cpu: bool) -> bool:
    """Tell whether bfloat16 is native. Emulated, it is slower than float32."""
    if on_cpu:
        capabilities = torch.cpu.get_capabilities()
        return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)


def use_cores(num_threads: int | None) -> None:
    """Take this process's share of the cores, unless the user has set a limit."""
    limit = os.environ.get("OMP_NUM_THREADS")
    launched = "ACCELERATE_MIXED_PRECISION" in os.environ or "LOCAL_RANK" in os.environ
    # Launchers set the limit to 1 on their own.
    if num_threads is None and (limit is None or (limit == "1" and launched)):
        cores = joblib.cpu_count(only_physical_cores=True)  # heeds affinity and container quotas
        num_threads = max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
    if num_threads is not None:
        torch.set_num_threads(num_threads)


def keep_freed_memory() -> None:
    """Stop glibc from returning each step's tensors to the system and faulting them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)


def return_freed_memory() -> None:
    """Give back what a finished training held."""
    gc.collect()  # a Trainer is a reference cycle that holds its model and optimizer
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def memory_in_use(device: torch.device) -> int:
    """Return the bytes that this process holds on its device."""
    if device.type == "cuda":
        return torch.cuda.memory_reserved(device)
    return psutil.Process().memory_info().rss


def describe(device: torch.device) -> dict[str, Any]:
    if device.type == "cuda":
        return {
            "device": torch.cuda.get_device_name(device),
            "peak_gpu_bytes": torch.cuda.max_memory_allocated(device),
        }
    name = torch.cpu.get_capabilities().get("cpu_name") if device.type == "cpu" else device.type
    return {"device": name, "threads": torch.get_num_threads()}
