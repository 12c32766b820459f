"""Imports one framework, and runs a matrix product and a convolution on each of its devices.

Arguments: the framework, the seconds after which to show where it hangs, and the kind of GPU that it should find.
Each step is announced on standard output before it starts, so that a crash shows which one it was.
"""

import sys

sys.path[:] = [entry for entry in sys.path if entry]

import faulthandler  # noqa: E402
import importlib  # noqa: E402
import importlib.util  # noqa: E402
from typing import Any, Callable, Iterator, Tuple  # noqa: E402

# All inputs are ones, so every type of arithmetic must give exactly these.
SIDE = 64
CHANNELS = 3
KERNEL = 3

# A device's name, its matrix product and its convolution. Each gives one element of its result.
Device = Tuple[str, Callable[[], float], Callable[[], float]]


def say(key: str, text: str) -> None:
    print("\nmldoctor", key, text, flush=True)


def torch_devices(torch: Any, gpu: str) -> Iterator[Device]:
    def on(name: str) -> Device:
        def ones(*shape: int) -> Any:
            return torch.ones(*shape, device=name)

        def first(result: Any) -> float:
            values = result.cpu().flatten()
            return float((values.numpy() if importlib.util.find_spec("numpy") else values)[0])

        convolve = torch.nn.functional.conv2d
        return (
            name,
            lambda: first(ones(SIDE, SIDE) @ ones(SIDE, SIDE)),
            lambda: first(convolve(ones(2, CHANNELS, SIDE, SIDE), ones(8, CHANNELS, KERNEL, KERNEL))),
        )

    yield on("cpu")
    say("step", "looking for GPUs")
    if gpu:
        # is_available() would hide the reason.
        torch.cuda.init()
    for kind in ("cuda", "xpu"):
        if hasattr(torch, kind) and getattr(torch, kind).is_available():
            yield from (on(f"{kind}:{index}") for index in range(getattr(torch, kind).device_count()))
    if hasattr(torch.backends, "mps") and torch.backends.mps.is_available():
        yield on("mps")


def tensorflow_devices(tf: Any, gpu: str) -> Iterator[Device]:
    def on(name: str) -> Device:
        def first(operation: Callable[[], Any]) -> float:
            with tf.device(name):
                return float(operation().numpy().flat[0])

        images, kernels = (2, SIDE, SIDE, CHANNELS), (KERNEL, KERNEL, CHANNELS, 8)
        return (
            name.replace("/device:", "").lower(),
            lambda: first(lambda: tf.ones((SIDE, SIDE)) @ tf.ones((SIDE, SIDE))),
            lambda: first(lambda: tf.nn.conv2d(tf.ones(images), tf.ones(kernels), 1, "VALID")),
        )

    tf.config.set_soft_device_placement(False)
    say("step", "looking for GPUs")
    yield from (on(device.name) for device in tf.config.list_logical_devices() if device.device_type in ("CPU", "GPU"))


def jax_devices(jax: Any, gpu: str) -> Iterator[Device]:
    def on(device: Any) -> Device:
        def ones(*shape: int) -> Any:
            return jax.device_put(jax.numpy.ones(shape), device)

        def convolve() -> Any:
            return jax.lax.conv(ones(2, CHANNELS, SIDE, SIDE), ones(8, CHANNELS, KERNEL, KERNEL), (1, 1), "VALID")

        return (
            f"{device.platform}:{device.id}",
            lambda: float((ones(SIDE, SIDE) @ ones(SIDE, SIDE))[0, 0]),
            lambda: float(convolve()[0, 0, 0, 0]),
        )

    say("step", "looking for GPUs")
    yield from map(on, jax.local_devices())


def main(framework: str, patience: str, gpu: str) -> None:
    faulthandler.enable()
    faulthandler.dump_traceback_later(float(patience))
    say("step", "being imported")
    module = importlib.import_module(framework)
    devices = {"torch": torch_devices, "tensorflow": tensorflow_devices, "jax": jax_devices}[framework]
    for name, multiply, convolve in devices(module, gpu):
        for work, run, right in (
            ("a matrix product", multiply, SIDE),
            ("a convolution", convolve, CHANNELS * KERNEL**2),
        ):
            say("step", f"computing {work} on {name}")
            result = run()
            if result != right:
                say("wrong", f"{result} in place of {right}")
                return
        say("device", name)
    say("step", "exiting")


if __name__ == "__main__":
    main(*sys.argv[1:])
