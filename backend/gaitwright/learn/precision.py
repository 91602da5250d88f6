"""bfloat16 triples the networks' speed where the processor has it, and is slow elsewhere.

A GPU stays in float32: with networks this small its time goes into launching kernels, and each
cast would be one more.
"""

import torch

_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


def quick_maths() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16)
