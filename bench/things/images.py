"""A container image in each form that tools save it in. No engine and no registry takes part."""

from pathlib import Path

from things import conda, content, debian
from things.tools import run, scratch, write_files

TAG = "sales:1.0"


def with_skopeo(layers: list[Path], folder: Path) -> None:
    layout = folder / "oci-folder"
    image = f"{layout}:1.0"
    run("umoci", "init", "--layout", layout)
    run("umoci", "new", "--image", image)
    for layer in layers:
        run("umoci", "raw", "add-layer", "--image", image, layer)
    run("umoci", "gc", "--layout", layout)
    for target in [f"docker-archive:docker-archive.tar:{TAG}", "oci-archive:oci-archive.tar:1.0",
                   "dir:skopeo-dir"]:
        run("skopeo", "copy", "--quiet", f"oci:{image}", target, cwd=folder)
    run("skopeo", "copy", "--quiet", "--dest-compress-format=zstd",
        "docker-archive:docker-archive.tar", "oci:oci-zstd:1.0", cwd=folder)


def with_crane(layers: list[Path], folder: Path) -> None:
    run(conda.writers() / "bin/crane", "append", *(f"--new_layer={layer}" for layer in layers),
        "--new_tag", TAG, "--output", folder / "crane.tar")


def save(root: Path, line: str, folder: Path) -> None:
    """The image has the root as its first layer, and an application as its second."""
    with scratch() as work:
        application = write_files(work / "application", {"app/notes.txt": content.text(line)})
        layers = [work / "root.tar", work / "application.tar"]
        for tree, layer in zip([root, application], layers):
            run("tar", "--numeric-owner", "-C", tree, "-cf", layer, ".")
        with_skopeo(layers, folder)
        with_crane(layers, folder)


def of_debian(folder: Path) -> None:
    save(debian.root(), content.PLAIN_LINE, folder)


def of_busybox(line: str, folder: Path) -> None:
    with scratch() as work:
        debian.deb("busybox-static", work)
        run("dpkg-deb", "--extract", *work.iterdir(), work / "root")
        save(work / "root", line, folder)
