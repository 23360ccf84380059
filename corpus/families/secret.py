"""Keys made on the spot, and tokens that no service ever issued."""

import json
import random
import string

from corpus.forge import packages, tar, tools
from corpus.forge.content import PROSE
from corpus.recipe import fails, noted, passes

KEY, TOKEN = "secret.private_key", "secret.token"
MAKE_KEY = "openssl ecparam -name prime256v1 -genkey -noout"


def token(prefix: str, length: int, alphabet: str = string.ascii_letters + string.digits) -> bytes:
    return (prefix + "".join(random.Random(prefix).choices(alphabet, k=length))).encode()


def jwk(kind: str, **lengths: int) -> dict[str, str]:
    """Its numbers are random, so it is the key to nothing."""
    numbers = {name: token(name, length - len(name)).decode() for name, length in lengths.items()}
    return dict(sorted({"kty": kind, **numbers}.items()))


def pkcs12(options: str) -> bytes:
    return tools.run(f"{MAKE_KEY} >key; openssl req -x509 -key key -subj /CN=a >certificate; "
                     f"openssl pkcs12 -export -inkey key -in certificate {options}")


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

    fails("curve.jwk", KEY, "a JWK", lambda: json.dumps(jwk("EC", x=43, y=43, d=43)).encode()),
    fails("set.log", KEY, "a JWK in Python's spelling, whose type lies in the next window",
          lambda: (PROSE * 9000)[:195500] + repr(jwk("RSA", d=683, dp=342, dq=342)).encode()
          + PROSE * 3000),
    fails("jwk.yaml", KEY, "a JWK with neither braces nor quotes",
          lambda: "".join(f"{k}: {v}\n" for k, v in jwk("OKP", x=43, d=43).items()).encode()),
    passes("jwks.json", "public JWKs, beside another object's \"d\"", lambda: json.dumps(
        [jwk("RSA", n=342), {"d": token("", 342).decode()}, jwk("EC", x=43, y=43)]).encode()),
    passes("jwk.md", "placeholders, and the key of RFC 8037", lambda: json.dumps([
        {"kty": "EC", "d": "x" * 43}, {"kty": "EC", "d": token("", 43).decode() + "..."},
        jwk("RSA", d=60), {"kty": "OKP", "d": "nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A"},
    ]).encode()),

    fails("empty.p12", KEY, "an empty passphrase", lambda: pkcs12("-passout pass:")),
    fails("empty.pfx", KEY, "an empty passphrase, in the scheme that Windows uses",
          lambda: pkcs12("-passout pass: -keypbe PBE-SHA1-3DES -nomac")),
    fails("bare.p12", KEY, "a key that is not encrypted, whatever guards the rest",
          lambda: pkcs12("-passout pass:calm -keypbe NONE")),
    noted("locked.p12", KEY, "a passphrase", lambda: pkcs12("-passout pass:calm")),
    passes("trust.p12", "only certificates", lambda: pkcs12("-passout pass: -nokeys")),

    fails("gitlab.env", TOKEN, "GitLab", lambda: b"T=%s\n" % token("glpat-", 20)),
    fails("aws.ini", TOKEN, "AWS",
          lambda: b"id = %s\n" % token("AKIA", 16, string.ascii_uppercase + "234567")),
    fails("stripe.log", TOKEN, "across the edge of a 64 KiB chunk",
          lambda: (PROSE * 3000)[:65530] + b" %s\n" % token("sk_live_", 24)),
    fails("hub.ini", TOKEN, "Hugging Face", lambda: b"T=%s\n" % token("hf_", 34)),
    fails("npmrc", TOKEN, "known by the setting that holds it",
          lambda: b"//registry.test/:_authToken=%s\n" % token("", 40)),
    noted("firebase.js", TOKEN, "the key of a Firebase client",
          lambda: b'init({apiKey:"%s",authDomain:"shop.test"})' % token("AIza", 35)),
    fails("model.js", TOKEN, "a Google key beside a Firebase client's configuration",
          lambda: b'init({authDomain:"shop.test"}),ask({apiKey:"%s"})' % token("AIza", 35)),
    passes("filler.md", "a placeholder", lambda: b"Set T to %s.\n" % token("glpat-", 20, "x")),
]
