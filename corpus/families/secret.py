"""Keys made on the spot, and tokens that no service ever issued."""

import json
import random
import string

from corpus.forge import packages, tar, tools
from corpus.forge.content import PROSE
from corpus.recipe import fails, passes

KEY, TOKEN = "secret.private_key", "secret.token"
MAKE_KEY = "openssl ecparam -name prime256v1 -genkey -noout"


def token(prefix: str, length: int, alphabet: str = string.ascii_letters + string.digits) -> bytes:
    return (prefix + "".join(random.Random(prefix).choices(alphabet, k=length))).encode()


RECIPES = [
    fails("key.pem", KEY, "a key that parses", lambda: tools.run(MAKE_KEY)),
    fails("account.json", KEY, "escaped in JSON",
          lambda: json.dumps({"key": tools.run(MAKE_KEY).decode()}).encode()),
    fails("key.whl", KEY, "even in a package",
          lambda: packages.wheel({"p/a.pem": tools.run(MAKE_KEY)})),
    passes("fixture.whl", "a key that a built package ships for its tests",
           lambda: packages.wheel({"p/tests/a.pem": tools.run(MAKE_KEY)})),
    fails("tests.tar", KEY, "a folder of tests excuses nothing outside a built package",
          lambda: tar.of({"p/PKG-INFO": b"Name: p\n", "p/tests/a.pem": tools.run(MAKE_KEY)})),
    passes("public.pem", "the public half", lambda: tools.run(f"{MAKE_KEY} | openssl ec -pubout")),

    fails("gitlab.env", TOKEN, "GitLab", lambda: b"T=%s\n" % token("glpat-", 20)),
    fails("aws.ini", TOKEN, "AWS",
          lambda: b"id = %s\n" % token("AKIA", 16, string.ascii_uppercase + "234567")),
    fails("stripe.log", TOKEN, "across the edge of a 64 KiB chunk",
          lambda: (PROSE * 3000)[:65530] + b" %s\n" % token("sk_live_", 24)),
    passes("filler.md", "a placeholder", lambda: b"Set T to %s.\n" % token("glpat-", 20, "x")),
]
