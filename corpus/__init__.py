"""Recipes for inert files, hostile and ordinary, each with the verdict that it must get."""

from corpus.families import (
    active, archive, containers, decoded, entry, installed, large, link, malware, path, secret,
    typed, unread)

RECIPES = [
    recipe
    for family in (path, link, entry, archive, typed, malware, active, secret, containers, unread,
                   decoded, installed, large)
    for recipe in family.RECIPES
]
