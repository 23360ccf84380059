"""What bench/packages and bench/planted scan: things that real tools wrote.

A recipe fills a folder, and each file or folder that it leaves there is one thing. A recipe that
takes a `line` puts it in the middle of what it writes: that is how a marker or a token is planted.
"""
