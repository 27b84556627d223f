"""The nn suite's references give what PyTorch's CPU operations give, in float64."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from kernelgate.suites.nn import optimizers
from kernelgate.suites.nn import test_activations as activations
from kernelgate.suites.nn import test_batch_norm as batch_norm
from kernelgate.suites.nn import test_convolution as convolution
from kernelgate.suites.nn import test_matmul as matmul
from kernelgate.suites.nn import test_optimizers as steps
from kernelgate.suites.nn import test_pooling as pooling
from kernelgate.suites.nn import test_softmax as softmax
from kernelgate.suites.nn import test_training as training
from kernelgate.testing import Expected

FLOAT64 = np.dtype(np.float64)


def product(a, b, layout):
    return (a.mT if layout[0] == "t" else a) @ (b.mT if layout[1] == "t" else b)


def convolve(images, filters, bias, w):
    groups = images.shape[1] // filters.shape[1]
    return functional.conv2d(images, filters, bias, w.stride, w.pad, w.dilation, groups)


def max_pool(images, w):
    values, indices = functional.max_pool2d_with_indices(
        images, w.size, w.stride, w.pad, w.dilation
    )
    return {"values": values, "indices": indices}


def average_pool(images, w, count_padding):
    return functional.avg_pool2d(images, w.size, w.stride, w.pad, count_include_pad=count_padding)


def normalise(x, layer, train):
    mean, variance, scale, shift = map(torch.tensor, layer)
    y = functional.batch_norm(
        x, mean, variance, scale, shift, train, batch_norm.MOMENTUM, batch_norm.EPSILON
    )
    if not train:
        return y
    batch = {"mean": x.mean((0, 2)), "variance": x.var((0, 2), correction=0)}
    return {**batch, "running mean": mean, "running variance": variance, "y": y}


def take_step(kind, settings, slots):
    def run(state, gradients, step):
        weights = torch.tensor(state["weights"])
        weights.grad = gradients
        optimizer = kind([weights], **settings)
        kept = {theirs: torch.tensor(state[ours]) for ours, theirs in slots.items()}
        optimizer.state[weights] = {**kept, "step": torch.tensor(step - 1.0)}
        optimizer.step()
        return {"weights": weights, **{ours: kept[theirs] for ours, theirs in slots.items()}}

    return run


def sgd(ours):
    settings = {"lr": ours.rate, "momentum": ours.inertia, "weight_decay": ours.decay}
    return take_step(
        torch.optim.SGD, settings | {"nesterov": ours.nesterov}, {"velocities": "momentum_buffer"}
    )


def adam(ours):
    settings = {"lr": ours.rate, "betas": (ours.beta1, ours.beta2), "eps": ours.epsilon}
    return take_step(torch.optim.Adam, settings, {"means": "exp_avg", "squares": "exp_avg_sq"})


TORCH = {
    "matmul": product,
    "batched_matmul": product,
    "conv2d": convolve,
    "depthwise": convolve,
    "max_pool": max_pool,
    "average_pool": average_pool,
    "training": lambda x, layer: normalise(x, layer, True),
    "inference": lambda x, layer: normalise(x, layer, False),
    "softmax": lambda x: x.softmax(1),
    "log_softmax": lambda x: x.log_softmax(1),
    **{name: getattr(functional, name) for name in activations.FORMULAS},
    # By default PyTorch cuts over to the identity at 20.
    "softplus": lambda x: functional.softplus(x, threshold=100),
    "momentum": sgd(optimizers.MOMENTUM),
    "nesterov": sgd(optimizers.NESTEROV),
    "adam": adam(optimizers.ADAM),
}

CASES = [
    pytest.param(operation, shape, id=f"{operation}-{shape}")
    for module in (matmul, convolution, pooling, batch_norm, softmax, activations, steps)
    for operation in module.OPERATIONS
    for shape in operation.shapes
    # PyTorch refuses to train on one value, and has no batch norm without channels.
    if not (module is batch_norm and shape.extents in ((1, 1, 1), (2, 0, 3)))
]


def assert_agree(ours, theirs):
    # A wrong formula is off by far more than this, and float64's rounding by far less.
    np.testing.assert_allclose(ours, theirs.detach().numpy(), rtol=1e-10, atol=1e-13)


def named(result):
    return result if isinstance(result, dict) else {"result": result}


@pytest.mark.parametrize(("operation", "shape"), CASES)
def test_reference_agrees_with_pytorch(operation, shape):
    arguments = operation.inputs(np.random.default_rng(0), FLOAT64, *shape.extents, **shape.options)
    ours = named(operation.reference(*arguments))
    tensors = [torch.tensor(x) if isinstance(x, np.ndarray) else x for x in arguments]
    theirs = named(TORCH[operation.name](*tensors))
    assert ours.keys() == theirs.keys()
    for name, wanted in ours.items():
        assert_agree(wanted.values if isinstance(wanted, Expected) else wanted, theirs[name])


def test_network_gradients_agree_with_autograd():
    rng = np.random.default_rng(0)
    x, labels = training.make_samples(rng, FLOAT64)
    parameters = training.make_parameters(rng, FLOAT64)
    leaves = {name: torch.tensor(each, requires_grad=True) for name, each in parameters.items()}
    hidden = functional.linear(torch.tensor(x), leaves["w1"], leaves["b1"]).tanh()
    logits = functional.linear(hidden, leaves["w2"], leaves["b2"])
    loss = functional.cross_entropy(logits, torch.tensor(labels).long())
    loss.backward()
    ours = training.loss_and_gradients(parameters, x, labels)
    assert_agree(ours["loss"].values, loss)
    for name, leaf in leaves.items():
        assert_agree(ours[name].values, leaf.grad)
