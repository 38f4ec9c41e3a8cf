"""Shows that PyTorch's irfftn corrupts the heap on a Xeon, without assay. glibc then aborts the
process. Exits 0 if it survives.

    python3 torch_irfftn.py
"""

import torch

for _ in range(30):
    torch.fft.irfftn(torch.ones((2, 1024, 16), dtype=torch.complex128))
print("ok")
