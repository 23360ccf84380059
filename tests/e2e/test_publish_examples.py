"""examples/publish-*: gated, published, fetched back with the ordinary client, and withdrawn."""

import io
import json
import shutil
import subprocess
import tarfile
import zipfile
from base64 import urlsafe_b64encode

from conftest import running
from harness import PATIENCE, SOURCE, sha256
from registries import DockerRegistry, PythonIndex, Verdaccio
from shared import do_without


def example(gate, name, tools, changes):
    """The options that name its policy, which then has no address but the test's own."""
    for tool in tools:
        if not shutil.which(tool, path=gate.env["PATH"]):
            do_without(f"{tool} is not installed")
    path = shutil.copytree(SOURCE / "examples" / name, gate.folder / name) / "policy.yaml"
    text = path.read_text()
    for old, new in changes.items():
        text = text.replace(old, new)
    assert "example.org" not in text
    path.write_text(text)
    return ["--policy", path]


def tool(gate, *command, check=True):
    """With none of this machine's settings."""
    done = subprocess.run(command, cwd=gate.folder, capture_output=True, timeout=PATIENCE, env={
        "PATH": gate.env["PATH"], "HOME": str(gate.folder), "PIP_CONFIG_FILE": "/dev/null"})
    assert done.returncode == 0 or not check, done
    return done


def write_tar(gate, name, mode, files):
    with tarfile.open(gate.write(name), mode) as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))


def publication(report):
    one, = report["publications"]
    return one["state"], one["address"]


def withdraw(gate, run="last", code=0):
    return gate.json("rollback", run, "--reason", "wrong", "--remove", code=code)


def test_an_image_goes_to_a_registry(gate):
    with running(DockerRegistry) as registry:
        policy = example(gate, "publish-skopeo", ["skopeo", "umoci"], {
            "registry.example.org": registry.host, 'TLS_VERIFY: "true"': 'TLS_VERIFY: "false"'})
        write_tar(gate, "layer.tar", "w", {"greeting.txt": "hello"})
        tool(gate, "sh", "-ec", """umoci init --layout made; umoci new --image made:a
            umoci raw add-layer --image made:a layer.tar
            skopeo --insecure-policy copy oci:made:a oci-archive:image.tar""")
        digest = json.loads((gate.folder / "made/index.json").read_text())["manifests"][0]["digest"]
        address = f"{registry.host}/team/app@{digest}"
        assert gate.submit(*policy, "image.tar")["publications"] == []

        gate.env["REGISTRY_PASSWORD"] = "not-the-password"
        assert publication(gate.json("review", "last", "accept", "--reason", "read it", code=70)) \
            == ("absent", None)
        gate.env["REGISTRY_PASSWORD"] = registry.password
        assert publication(gate.json("release", "last", "--publish", "registry")) \
            == ("published", address)

        pull = ["skopeo", "--insecure-policy", "copy", "--src-tls-verify=false", "--src-creds",
                f"{registry.user}:{registry.password}", f"docker://{address}", "dir:pulled"]
        tool(gate, *pull)
        pulled = {sha256(path.read_bytes()) for path in (gate.folder / "pulled").iterdir()
                  if path.name != "version"}
        with tarfile.open(gate.folder / "image.tar") as archive:
            assert pulled == {name[-64:] for name in archive.getnames() if "blobs/sha256/" in name}

        assert withdraw(gate)["removed"] == [address]
        assert b"manifest unknown" in tool(gate, *pull, check=False).stderr


def test_a_package_goes_to_an_npm_registry(gate):
    with running(Verdaccio) as registry:
        policy = example(gate, "publish-npm", ["npm"], {"https://npm.example.org/": registry.url})
        npm = ["npm", "--prefix", ".", "--registry", registry.url, "--no-update-notifier",
               "--prefer-online"]
        gate.env["NPM_TOKEN"] = registry.token

        def submit(code, **fields):
            write_tar(gate, "dist/my-tool-1.0.0.tgz", "w:gz", {
                "package/index.js": "module.exports = 1;\n",
                "package/package.json": json.dumps({"name": "my-tool", "version": "1.0.0",
                                                    **fields})})
            return gate.json("submit", *policy, "--set", "version=1.0.0", "--publish", "npm",
                             "dist", code=code)

        refused = submit(70, publishConfig={"registry": f"{registry.url}elsewhere/"})
        assert "publishConfig" in refused["error"]["message"]
        report = submit(0)
        assert publication(report) == ("published", "my-tool@1.0.0")
        tool(gate, *npm, "pack", "my-tool@1.0.0")
        assert sha256((gate.folder / "my-tool-1.0.0.tgz").read_bytes()) \
            == report["artifacts"][0]["sha256"]

        assert withdraw(gate)["removed"] == ["my-tool@1.0.0"]
        assert b"E404" in tool(gate, *npm, "view", "my-tool@1.0.0", check=False).stderr


def write_wheel(gate, metadata):
    info = "my_tool-1.0.dist-info"
    files = {"my_tool.py": "ANSWER = 42\n", f"{info}/METADATA": metadata,
             f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"}
    digests = {path: urlsafe_b64encode(bytes.fromhex(sha256(text.encode()))).decode().rstrip("=")
               for path, text in files.items()}
    record = "".join(f"{path},sha256={digests[path]},{len(files[path])}\n" for path in files)
    with zipfile.ZipFile(gate.write("dist/my_tool-1.0-py3-none-any.whl"), "w") as wheel:
        for path, text in {**files, f"{info}/RECORD": f"{record}{info}/RECORD,,\n"}.items():
            wheel.writestr(path, text)


def test_a_wheel_and_an_sdist_go_to_an_index(gate):
    with running(PythonIndex) as index:
        policy = example(gate, "publish-twine", ["twine", "pip"],
                         {"https://index.example.org": index.url})
        metadata = "Metadata-Version: 2.1\nName: my-tool\nVersion: 1.0\n"
        write_wheel(gate, metadata)
        write_tar(gate, "dist/my_tool-1.0.tar.gz", "w:gz",
                  {"my_tool-1.0/PKG-INFO": metadata, "my_tool-1.0/pyproject.toml": ""})
        gate.env["TWINE_PASSWORD"] = index.token
        index.refused = ["my_tool-1.0.tar.gz"]
        assert "has 1 of the files, and lacks 1" in gate.refusal(
            "submit", *policy, "--set", "version=1.0", "--publish", "index", "dist", code=70)
        assert publication(gate.json("show", "last")) == ("unknown", None)

        index.refused = []
        gate.json("settle", "last", "index", "absent", "--reason", "it lacks the sdist")
        report = gate.json("release", "last", "--publish", "index")
        assert publication(report) == ("published", f"{index.url}/simple/my-tool/")
        gated = {file["path"]: file["sha256"] for file in report["artifacts"]}
        assert {name: sha256(data) for name, data in index.files.items()} == gated
        tool(gate, "pip", "download", "--no-deps", "--disable-pip-version-check", "--index-url",
             f"{index.url}/simple/", "--dest", "pulled", "my-tool==1.0")
        pulled, = (gate.folder / "pulled").iterdir()
        assert sha256(pulled.read_bytes()) == gated[pulled.name]

        assert "no withdraw command" in withdraw(gate, code=4)["kept"][0]
        gate.json("settle", "last", "index", "absent", "--reason", "deleted on its page")
        assert withdraw(gate)["kept"] == []
