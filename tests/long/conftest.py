import os

# Kernels run side by side here, and PyTorch's threads slow each other badly on shared cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
