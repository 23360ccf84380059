"""Recipes for inert files, hostile and ordinary, each with the verdict that it must get."""

from corpus.families import active, archive, containers, entry, link, malware, path, secret, typed

RECIPES = [
    recipe
    for family in (path, link, entry, archive, typed, malware, active, secret, containers)
    for recipe in family.RECIPES
]
