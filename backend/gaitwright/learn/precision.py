"""bfloat16 triples the networks' speed where the processor has it, and is slow elsewhere."""

import torch

_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


def quick_maths() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16)
