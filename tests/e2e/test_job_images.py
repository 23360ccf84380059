"""Images with layers: OCI layouts, and what `docker save` writes."""

import gzip
import io
import json
import os
import platform
import subprocess
import tarfile

import pytest
from harness import sha256
from jobs import assert_blocked, assert_verified, needs, run, stdout
from test_job_runtime import member, write_image

HERE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
LOOK = "echo $(pwd) $GREETING /data/*; echo done > done.txt"


def tar(*members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for info, content in members:
            archive.addfile(info, io.BytesIO(content.getvalue()))
    return out.getvalue()


def link(name, target, kind=tarfile.SYMTYPE):
    return member(name, type=kind, linkname=str(target))


def pin(path, descriptor):
    return {"path": path, "sha256": descriptor["digest"]}


def pin_whole(gate, path):
    return {"path": path, "sha256": sha256((gate.folder / path).read_bytes())}


class Layout:
    """Each image's lowest layer has a shell."""

    def __init__(self, gate):
        self.gate = gate
        self.shell = (gate.folder / write_image(gate)["path"]).read_bytes()

    def blob(self, content):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.gate.write(f"layout/blobs/sha256/{sha256(content)}", content, 0o600)
        return {"digest": f"sha256:{sha256(content)}", "size": len(content)}

    def manifest(self, *layers, architecture=HERE, **config):
        tars = [self.shell, *(tar(*members) for members in layers)]
        self.layers = [self.blob(gzip.compress(one, 1, mtime=0)) for one in tars]
        self.config = self.blob({
            "os": "linux", "architecture": architecture, "config": config,
            "rootfs": {"diff_ids": [f"sha256:{sha256(one)}" for one in tars]}})
        return self.blob({"config": self.config, "layers": self.layers})

    def list(self, *descriptors):
        self.gate.write("layout/index.json", json.dumps({"manifests": descriptors}))
        return pin("layout", descriptors[0])

    def image(self, *layers, **keys):
        return self.list(self.manifest(*layers, **keys))

    def path(self, descriptor):
        return f"blobs/sha256/{descriptor['digest'][7:]}"

    def save(self, *, with_index):
        """The last image made, as Docker 25 saves it, or with only what earlier versions have."""
        entry = {"Config": self.path(self.config), "Layers": list(map(self.path, self.layers))}
        self.gate.write("layout/manifest.json", json.dumps([entry]))
        with tarfile.open(self.gate.folder / "saved.tar", "w") as archive:
            for name in ["blobs", "manifest.json"] + ["index.json"] * with_index:
                archive.add(self.gate.folder / "layout" / name, name)
        return pin_whole(self.gate, "saved.tar")


def test_an_image_made_with_umoci_and_skopeo_runs_in_every_form(gate):
    needs("umoci", "skopeo")
    write_image(gate, member("data/kept"), member("data/gone"))
    subprocess.run("""umoci init --layout layout; umoci new --image layout:a
        umoci raw add-layer --image layout:a image.tar
        umoci unpack --rootless --image layout:a bundle
        rm bundle/rootfs/data/gone; echo > bundle/rootfs/data/new
        umoci repack --image layout:a bundle
        umoci config --image layout:a --config.env GREETING=hello --config.workingdir /data
        skopeo --insecure-policy copy -q oci:layout:a oci-archive:oci.tar:a
        skopeo --insecure-policy copy -q oci:layout:a docker-archive:docker.tar:example:a
        """, shell=True, check=True, cwd=gate.folder, env={"PATH": "/usr/bin:/bin"})
    (manifest,) = json.loads((gate.folder / "layout/index.json").read_text())["manifests"]
    images = [pin_whole(gate, name) for name in ("oci.tar", "docker.tar")]
    for image in (*images, pin("layout", manifest), pin("oci.tar", manifest)):
        report = assert_verified(run(gate, LOOK, image=image, require=["runtime"]))
        assert stdout(report) == "/out hello /data/kept /data/new\n"
        assert image["sha256"].endswith(report["environment"]["runtime_sha256"])
        assert_blocked(run(gate, LOOK, image={**image, "sha256": "0" * 64}), image["sha256"][-64:])


@pytest.mark.parametrize("with_index", [False, True])
def test_a_saved_image_is_pinned_by_its_file_or_its_id(gate, with_index):
    layout = Layout(gate)
    layout.image([member("data/a")], Env=["GREETING=a=b"])
    saved = layout.save(with_index=with_index)
    for image in (saved, pin("saved.tar", layout.config)):
        assert stdout(assert_verified(run(gate, LOOK, image=image))) == "/out a=b /data/a\n"


def test_whiteouts_hide_only_what_is_below_them(anyone):
    lower = [member(f"data/{name}") for name in (
        "gone/deep/a", "opaque/old", "opaque/sub/old", "to-file/a", "to-folder", "again")]
    upper = [member(f"data/{name}") for name in (
        ".wh.gone", "opaque/sub/new", "opaque/.wh..wh..opq", "opaque/later", "to-file", "again",
        ".wh.again", ".wh.absent", "nowhere/.wh.a")]
    upper += [member("data/to-folder", type=tarfile.DIRTYPE), member("data/to-folder/a"),
              member("bin/through-a-link")]
    report = run(anyone, "cd /data; echo * */* */*/* /usr/bin/th*",
                 image=Layout(anyone).image(lower, upper, []))
    assert stdout(report).split() == [
        "again", "opaque", "to-file", "to-folder", "opaque/later", "opaque/sub", "to-folder/a",
        "opaque/sub/new", "/usr/bin/through-a-link"]


def test_tools_in_homes_are_on_the_path_and_the_policy_has_the_last_word(anyone):
    tools = [member(name, b"#!/bin/sh\necho $0 $A $B\n") for name in ("root/bin/a", "home/u/b")]
    image = Layout(anyone).image(tools, Env=["PATH=/root/bin:/home/u:/bin", "A=1", "B=2"])
    report = run(anyone, "a; b", image=image, env={"B": "3"})
    assert stdout(report) == "/root/bin/a 1 3\n/home/u/b 1 3\n"


def test_the_image_starts_the_job_if_there_is_no_command_or_the_policy_says_so(gate):
    image = Layout(gate).image([member("app/start", b"#!/bin/sh\necho $(pwd) $@\n")],
                               Entrypoint=["./start", "always"], Cmd=["usual"], WorkingDir="/app")

    def output(*command, **keys):
        policy = gate.accepting(job={"image": {**image, **keys}})
        return stdout(gate.report("run", *policy, *command))

    assert output() == "/app always usual\n"
    assert output("--", "other", entrypoint=True) == "/app always other\n"
    assert output("--", "/app/start", "own") == "/out own\n"
    assert "no command" in gate.refusal("run", *gate.policy(job={"image": write_image(gate)}))


def test_an_approver_is_told_that_the_image_starts_the_job(gate):
    image = Layout(gate).image(Cmd=["sh", "-c", LOOK])
    waiting = gate.report("run", *gate.accepting(job={"image": image}, approval="required"))
    assert waiting["state"] == "awaiting_approval"
    assert "ENTRYPOINT and CMD" in gate.call("approve", "last").stderr
    assert_verified(gate.report("start", "last"))


def test_an_index_gives_this_machines_image(gate):
    layout = Layout(gate)
    foreign, native = ({**layout.manifest([member(f"data/{name}")], architecture=name),
                        "platform": {"os": "linux", "architecture": name}}
                       for name in ("mips", HERE))
    image = layout.list(layout.blob({"manifests": [foreign, native]}))
    assert stdout(run(gate, LOOK, image=image)) == f"/out /data/{HERE}\n"
    for other in (foreign, layout.blob({"manifests": [foreign]})):
        assert_blocked(run(gate, LOOK, image=layout.list(other)), "it is for linux/mips")


def test_a_tarball_of_several_images_needs_the_digest_of_one(gate):
    layout = Layout(gate)
    first, second = (layout.manifest([member(f"data/{name}")]) for name in "ab")
    layout.list(first, second)
    with tarfile.open(gate.folder / "two.tar", "w") as archive:
        archive.add(gate.folder / "layout", ".")
    assert_blocked(run(gate, LOOK, image=pin_whole(gate, "two.tar")), second["digest"][7:])
    assert stdout(run(gate, LOOK, image=pin("two.tar", second))) == "/out /data/b\n"


@pytest.mark.parametrize("part", ["manifest", "config", "layer", "saved layer"])
def test_every_part_is_checked_against_its_digest(gate, part):
    layout = Layout(gate)
    manifest = layout.manifest([member("data/a")])
    image = layout.list(manifest)
    changed = {"manifest": manifest, "config": layout.config}.get(part, layout.layers[1])
    gate.write(f"layout/{layout.path(changed)}",
               tar(member("data/b")) if "layer" in part else json.dumps({"layers": []}))
    if part == "saved layer":
        image = pin(layout.save(with_index=False)["path"], layout.config)
    assert_blocked(run(gate, LOOK, image=image), "is damaged")
    assert not list(gate.store.glob("images/*"))


@pytest.mark.parametrize("members, words", [
    ([member("../.wh.kept.txt")], "climbs out"),
    ([member("data/.wh...")], "names nothing"),
    ([member(".wh..")], "names nothing"),
    ([link("twin", "../../kept.txt", tarfile.LNKTYPE)], "climbs out"),
    ([link("loop", "loop"), member("loop/a")], "cannot write"),
    ([link(".", "/")], "cannot write"),
    ([member("zeros", bytes(8 << 20))], "max_expanded"),
    ([member(f"many/{number}") for number in range(200)], "max_entries"),
    ([member("deep/" * 200 + "a")], "max_entries"),
])
def test_a_hostile_layer_is_refused(gate, members, words):
    checks = {"archives": {"max_entries": 100, "max_expanded": "8MiB"}}
    assert_blocked(run(gate, "true", checks=checks, image=Layout(gate).image(members)), words)
    assert not list(gate.store.glob("images/*"))


def test_a_link_leads_no_later_layer_out_of_the_root(anyone):
    outside = anyone.write("outside/kept.txt", "as it was", 0o666).parent
    outside.chmod(0o777)
    layout = Layout(anyone)
    links = [member(f"{outside}/kept.txt"), link("way", outside),
             link("climb", "../" * 20 + str(outside))]
    writes = [member("way/.wh.kept.txt"), member("climb/.wh..wh..opq"), member("way/a"),
              member("climb/b")]
    assert_verified(run(anyone, LOOK, image=layout.image(links, writes)))
    assert sorted(path.name for path in anyone.store.glob(f"images/*/rootfs{outside}/*")) == [*"ab"]
    for attack in (member("way/.wh.kept.txt"), link("twin", "way/kept.txt", tarfile.LNKTYPE)):
        image = layout.image([link("way", outside)], [attack])
        assert_blocked(run(anyone, "true", image=image), "cannot write")
    assert os.listdir(outside) == ["kept.txt"] and (outside / "kept.txt").read_text() == "as it was"


def test_an_image_in_the_store_is_not_read_again(gate):
    image = write_image(gate, member("large", bytes(32 << 20)))
    assert_verified(run(gate, LOOK, image=image))
    tarball = gate.folder / image["path"]
    with open(tarball) as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def cached_pages():
        return int(subprocess.check_output(["fincore", "-no", "PAGES", tarball]))

    needs("fincore")
    if cached_pages():
        pytest.skip("this file system keeps its pages")
    assert_verified(run(gate, LOOK, image=image))
    assert cached_pages() == 0


def test_a_policy_can_require_a_pinned_runtime(gate):
    assert_blocked(run(gate, "true", require=["runtime"]), "the host's own is not pinned")
    assert_blocked(run(gate, "true", require=["runtime"], image=write_image(gate),
                       mounts=["/usr/share"]), "mounts are not pinned")
