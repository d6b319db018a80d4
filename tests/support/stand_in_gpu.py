"""A device that computes on the CPU, but is as strict as CUDA, and notes each wait for it.

It says nothing of CUDA's kernels, speed or memory. It stands on private calls of PyTorch, and can
be registered only once, so use it in a process of its own.
"""

import traceback
from contextlib import contextmanager
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import backend_registration
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

NAME = "standin"
aten = torch.ops.aten
COPIES = (aten._to_copy, aten.copy_)
INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)
NEED_THE_VALUES = (aten._local_scalar_dense, aten.item, aten.is_nonzero, aten.equal)
NEED_THE_SIZE = (aten.nonzero, aten.masked_select, aten._unique2, aten.unique_consecutive)

waits = []  # each operation that would make the host wait, with the line that asked for it


def note_wait(what):
    lines = [line for line in traceback.extract_stack() if "torch" not in line.filename]
    line = next(line for line in reversed(lines) if line.filename != __file__)
    waits.append(f"{what} at {line.filename}:{line.lineno}")


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, values.shape, dtype=values.dtype, device=f"{NAME}:0", **layout
        )
        tensor.values_on_cpu = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return run(operation, args, kwargs or {})

    def __tensor_flatten__(self):
        return ["values_on_cpu"], None

    @staticmethod
    def __tensor_unflatten__(inner, *_):
        return OnDevice(inner["values_on_cpu"])

    def numpy(self, *_, force=False, **__):
        if force:
            return self.detach().cpu().numpy()
        raise TypeError(f"can't convert a {NAME} tensor to numpy. Use Tensor.cpu() first.")

    __array__ = numpy

    def tolist(self):
        return self.cpu().tolist()

    def __repr__(self):
        return f"OnDevice({self.values_on_cpu!r})"


def is_ours(device):
    return device is not None and torch.device(device).type == NAME


def run(operation, args, kwargs):
    kind = operation.overloadpacket
    if kind is aten.to:
        with Operations():
            return operation.decompose(*args, **kwargs)
    tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
    ours = [tensor for tensor in tensors if isinstance(tensor, OnDevice)]
    target = kwargs.get("device")
    if not ours and not is_ours(target):
        return operation(*args, **kwargs)
    check(kind, args, kwargs, tensors)

    plain, options = tree_map_only(OnDevice, lambda tensor: tensor.values_on_cpu, (args, kwargs))
    result = operation(*plain, **options | ({"device": torch.device("cpu")} if target else {}))
    if (target and not is_ours(target)) or (kind is aten.copy_ and args[0].is_cpu):
        return result
    wrapped = tree_map_only(torch.Tensor, OnDevice, result)
    return return_and_correct_aliasing(operation, args, kwargs, wrapped) if ours else wrapped


def check(kind, args, kwargs, tensors):
    if kind in COPIES:
        source = args[1] if kind is aten.copy_ else args[0]
        target = args[0].device if kind is aten.copy_ else kwargs.get("device") or source.device
        is_blocking = not (kwargs.get("non_blocking") or any(args[2:]))
        if is_ours(source.device) and not is_ours(target):
            note_wait("a copy to the host")
        elif source.is_cpu and source.ndim and is_blocking:
            note_wait("a blocking copy from the host")
        return
    if kind in INDEXING and isinstance(args[0], OnDevice):
        indices = [index for index in args[1] if index is not None]
        if any(index.is_cpu or index.dtype == torch.bool for index in indices):
            note_wait("indexing by a mask or from the host")
        tensors = [tensor for tensor in tensors if not any(tensor is index for index in indices)]
    if kind in NEED_THE_VALUES + NEED_THE_SIZE:
        note_wait(kind)
    has_ours = any(isinstance(tensor, OnDevice) for tensor in tensors)
    if has_ours and any(tensor.is_cpu and tensor.ndim for tensor in tensors):
        raise RuntimeError(f"Expected all tensors to be on the same device, in {kind}.")


class Operations(TorchDispatchMode):
    """This also catches the functions that make a tensor on the device from nothing."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return run(operation, args, kwargs or {})


class Constructors(TorchFunctionMode):
    """`torch.tensor` and its like fill the device's memory without any operation."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function in (torch.tensor, torch.as_tensor) and is_ours(kwargs.get("device")):
            if isinstance(args[0], torch.Tensor):
                return args[0].to(kwargs["device"], kwargs.get("dtype"))
            return function(*args, **kwargs | {"device": "cpu"}).to(kwargs["device"])
        return function(*args, **kwargs)


class Backend(backend_registration._DummyBackendModule):
    """Its random numbers are the CPU's."""

    def get_rng_state(self, device=None):
        return torch.get_rng_state()

    def set_rng_state(self, state, device=None):
        torch.set_rng_state(state)

    def get_amp_supported_dtype(self):
        return [torch.float16, torch.bfloat16]


class GeneratorOnCPU(torch.Generator):
    def __new__(cls, device=None):
        return super().__new__(cls)


@contextmanager
def switched_on():
    backend_registration._setup_privateuseone_for_python_backend(NAME, Backend())
    torch.__future__.set_swap_module_params_on_conversion(True)
    with (
        mock.patch("torch.Generator", GeneratorOnCPU),
        torch.autograd.set_multithreading_enabled(False),
        Constructors(),
        Operations(),
    ):
        yield
