"""Neural networks, as PyTorch, safetensors, ONNX and Keras save them, with the lines as notes."""

import sys

import keras
import onnx
import safetensors.torch
import torch

from things import content


def with_torch(notes: list[str]) -> None:
    layers = torch.nn
    model = layers.Sequential(layers.Linear(64, 256), layers.ReLU(), layers.Linear(256, 3))
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.ones(1, 64)).sum().backward()
    optimizer.step()
    weights = {"weights": model.state_dict(), "notes": notes}
    torch.save(weights, "weights.pt")
    torch.save(weights, "legacy.pt", _use_new_zipfile_serialization=False)
    torch.save({**weights, "optimizer": optimizer.state_dict(), "epoch": 1}, "checkpoint.ckpt")
    torch.save({"model": model, "notes": notes}, "module.pth")
    torch.jit.save(torch.jit.trace(model, torch.ones(1, 64)), "torchscript.pt",
                   _extra_files={"notes.txt": "\n".join(notes)})
    safetensors.torch.save_file(model.state_dict(), "model.safetensors", {"notes": " ".join(notes)})


def with_onnx(notes: list[str]) -> None:
    helper = onnx.helper
    inputs, outputs = ([helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 64])]
                       for name in "xy")
    weights = onnx.numpy_helper.from_array(torch.randn(64, 64).numpy(), "w")
    graph = helper.make_graph([helper.make_node("MatMul", ["x", "w"], ["y"])], "sales",
                              inputs, outputs, [weights])
    onnx.save(helper.make_model(graph, doc_string="\n".join(notes)), "model.onnx")


def with_keras(notes: list[str]) -> None:
    """Keras has no place for notes, so they are the model's name, which can hold no dot."""
    layers = [keras.Input((64,)), keras.layers.Dense(256, "relu"), keras.layers.Dense(3)]
    model = keras.Sequential(layers, name=" ".join(notes).replace(".", ""))
    model.compile("adam", "mse")
    model.save("model.keras")
    model.save("keras-legacy.h5")


if __name__ == "__main__":
    torch.manual_seed(1)
    for write in [with_torch, with_onnx, with_keras]:
        write(content.lines(sys.argv[1], 40))
