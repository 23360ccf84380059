"""Putting many files to one shipped oracle in a single run."""


def policy(gate, oracle, options, path="**", scope="file", **keys):
    use = {"use": oracle, "with": options, "scope": scope}
    return gate.policy(outputs=[{"path": path, "allow": ["code"], "oracles": [use]}], **keys)


def submit(gate, oracle, options, files, *arguments, inputs=None, **keys):
    for name, content in files.items():
        gate.write(f"out/{name}", content)
    for name, content in (inputs or {}).items():
        arguments += ("--input", str(gate.write(f"in/{name}", content)))
    return gate.submit(*policy(gate, oracle, options, **keys), *arguments, "out")


def verifications(report):
    return [each for each in report["verifications"] if each["kind"] == "oracle"]


def findings(report):
    return [finding for each in verifications(report) for finding in each["findings"]]


def answer(verification):
    """PASS, or the verdict and the rules behind it, as in "FAIL range sum"."""
    blocking = {finding["rule"].removeprefix("oracle.") for finding in verification["findings"]
                if finding["verdict"] != "NOTE"}
    return " ".join([verification["verdict"], *sorted(blocking)])


def expect(gate, oracle, options, cases, *arguments, **keys):
    """`cases` maps each file's name to its content and the answer that it must get."""
    files = {name: content for name, (content, _) in cases.items()}
    report = submit(gate, oracle, options, files, *arguments, **keys)
    answers = {each["covered"]: answer(each) for each in verifications(report)}
    assert answers == {name: wanted for name, (_, wanted) in cases.items()}, report["findings"]
    return report


def refusal(gate, oracle, options):
    gate.write("out/file", "content")
    return gate.refusal("submit", *policy(gate, oracle, options), "out")
