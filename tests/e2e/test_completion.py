"""Tab, pressed in each real shell."""

import os
import pty
import re
import shutil
import subprocess

import pytest
from harness import PATIENCE

# Ctrl-T writes the line to a file, and clears it.
STARTUP = {
    "bash": r"""
        source $SHARE/bash-completion/completions/holdgate
        bind -x '"\C-t": echo "$READLINE_LINE" >> $HOME/lines; READLINE_LINE='
        """,
    "zsh": r"""
        fpath=($SHARE/zsh/site-functions $fpath)
        autoload compinit && compinit -u -D
        unsetopt auto_list
        keep() { print -r -- $BUFFER >> $HOME/lines; BUFFER= }
        zle -N keep && bindkey -e && bindkey '^T' keep
        """,
}

# What is typed, with what Tab adds in brackets.
COMPLETIONS = [
    "sub[mit]", "help reverif[y]", "--vers[ion]", "--json --store x sca[n]",
    "ora[cle]", "oracle rep[lay]", "oracle new x --lang py[thon]", "oracle new --lang=py[thon]",
    "tok[en]", "token cr[eate]", "token create x --role rev[iewer]", "serve --policies p[ublish/]",
    "submit --release-[to]", "scan --release-[]", "scan dist --js[on]",
    "scan not[es.txt]", "submit --policy pol[icy.yaml]", "submit --policy=pol[icy.yaml]",
    "submit --input data=not[es.txt]", "release last --to p[ublish/]", "scan --store not[]",
    "submit --purpose not[]", "doctor not[]", "cat last not[]",
    "list --state succ[eeded_unverified]", "scan --skip mal[ware]", "scan --skip type,sec[ret]",
    "explain archive.rat[io]", "reverify --rule malware.st[ale]", "gc --max-size no[ne]",
    "attest --predicate slsa-v[sa]", "scan --report js[on=]", "scan --report json=not[es.txt]",
    "show la[st]", "show last la[]", "diff last la[st]", "review last last acc[ept]",
    "run -- sha256s[um]", "run -- cat not[es.txt]", "run cat --js[]",
]


@pytest.fixture(params=["bash", "zsh", "fish"])
def shell(request):
    return shutil.which(request.param) or pytest.skip(f"{request.param} is not installed")


def complete_in_fish(shell, lines, **options):
    script = """
        set fish_complete_path $SHARE/fish/vendor_completions.d
        for line in $argv; complete -C $line; echo ---; end"""
    done = subprocess.run([shell, "--no-config", "-c", script, *lines], capture_output=True,
                          text=True, timeout=PATIENCE, **options)
    assert not done.stderr
    for line, answer in zip(lines, done.stdout.split("---\n")):
        head, _, typed = line.rpartition(" ")
        # fish also matches loosely, but only when nothing starts with what was typed.
        words = [word for word in re.findall(r"^[^\t\n]+", answer, re.M) if word.startswith(typed)]
        yield f"{head} {os.path.commonprefix(words) or typed}"


def complete_at_terminal(shell, lines, home, **options):
    name = os.path.basename(shell)
    (home / f".{name}rc").write_text(STARTUP[name])
    (home / "lines").write_text("")
    ours, theirs = pty.openpty()
    with open(ours, "wb", buffering=0) as keyboard, open(theirs) as terminal:
        keyboard.write(("".join(f"{line}\t\x14" for line in lines) + "exit\n").encode())
        subprocess.run([shell, "-i"], stdin=terminal, stdout=terminal, stderr=terminal,
                       start_new_session=True, timeout=PATIENCE, **options)
    return (home / "lines").read_text().splitlines()


def check(gate, shell, cases):
    typed = ["holdgate " + case.partition("[")[0] for case in cases]
    env = {**gate.env, "SHARE": str(gate.prefix / "share"), "TERM": "dumb", "COLUMNS": "200",
           "PATH": f"{gate.prefix}/bin:{gate.env['PATH']}", "INPUTRC": "/dev/null"}
    if shell.endswith("fish"):
        lines = complete_in_fish(shell, typed, cwd=gate.folder, env=env)
    else:
        lines = complete_at_terminal(shell, typed, gate.folder, cwd=gate.folder, env=env)
    assert [line.rstrip() for line in lines] == [
        "holdgate " + re.sub(r"[][]", "", case) for case in cases]


def test_words_values_and_files_are_completed_and_no_store_is_made(gate, shell):
    for name in ("notes.txt", "policy.yaml", "publish/a"):
        gate.write(name)
    check(gate, shell, COMPLETIONS)
    assert not gate.store.exists()


def test_runs_are_completed_from_the_store_that_the_line_names(gate, shell):
    run = gate.submit(gate.write("a.txt", "text"))["run_id"]
    found, missed = f"{run[:12]}[{run[12:]}]", f"{run[:12]}[]"
    check(gate, shell, [f"show {found}", f"list --before {found}",
                        f"--store ~/store review {found}", f"show --store=absent {missed}",
                        f"show --server URL {missed}"])
    assert not (gate.folder / "absent").exists()
