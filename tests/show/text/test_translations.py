"""Every warning and remark that can reach a report has a translation.

Few of them arise in any one run, so their words are read from the source code.
"""

import ast
import re

import pytest
from helpers import ROOT

from simlab.show.text.catalogue import LANGUAGES, Catalogue, catalogue, sentences_of
from simlab.study.config import catalog

# Elsewhere, `coded` makes warnings about one command, which no report shows.
CODED_FOR_REPORTS = ("comparison.py", "warnings.py", "provenance.py", "run.py")
# The end of a sentence, a value that is filled in, or the key before such a value.
BETWEEN_PHRASES = re.compile(r"(?<=\.) |\{.*?\}|\S+=$")
FEWEST_WORDS = 4


def is_translated(text, words):
    return all(words.lookup(each) is not None for each in sentences_of(text))


def sources_of(name, nodes):
    """Yield each expression that a name may stand for, with the function that it lies in."""
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and node.name == name:
            ends = (each for each in ast.walk(node) if isinstance(each, ast.Return | ast.Yield))
            yield from ((each.value, node) for each in ends if each.value)
        targets = getattr(node, "targets", None) or [getattr(node, "target", ast.Pass())]
        if name in (getattr(each, "id", None) for own in targets for each in ast.walk(own)):
            yield getattr(node, "value", None) or getattr(node, "iter", ast.Pass()), None


def strings_in(node, function, definitions, seen):
    """Yield the strings of an expression, and of the module's variables and functions in it."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    if isinstance(node, ast.FormattedValue) and node.format_spec:  # a number has no words
        return
    if isinstance(node, ast.Name | ast.Attribute):
        name = node.id if isinstance(node, ast.Name) else node.attr
        for source, owner in sources_of(name, [*ast.walk(function), *definitions]):
            if source not in seen:
                seen.add(source)
                yield from strings_in(source, owner or function, definitions, seen)
    for child in ast.iter_child_nodes(node):
        yield from strings_in(child, function, definitions, seen)


def strings_of_notes(path):
    definitions = []
    for node in ast.parse(path.read_text("utf-8")).body:
        definitions += node.body if isinstance(node, ast.ClassDef) else [node]
    makers = ["Note", "EventWarning"]
    if path.name in CODED_FOR_REPORTS:
        makers.append("coded")
    for definition in definitions:
        for call in ast.walk(definition):
            if isinstance(call, ast.Call) and getattr(call.func, "id", None) in makers:
                yield from strings_in(call.args[:2][-1], definition, definitions, set())


@pytest.fixture(scope="module")
def phrases_of_notes():
    found = set()
    for path in (ROOT / "simlab").rglob("*.py"):
        for text in strings_of_notes(path):
            found |= {each.strip(" .,:;()") for each in BETWEEN_PHRASES.split(text)}
    return sorted(each for each in found if len(re.findall(r"[a-z]{2}\S*", each)) >= FEWEST_WORDS)


def untranslated(phrases, words):
    english = "\n".join(words.phrases).lower()
    unknown = [each for each in phrases if each.lower() not in english]
    return [each for each in unknown if not is_translated(f"{each}.", words)]


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_every_note_has_a_translation(phrases_of_notes, language):
    assert len(phrases_of_notes) > 150
    assert untranslated(phrases_of_notes, catalogue(language)) == []


def test_a_missing_translation_is_found(phrases_of_notes):
    phrases = dict(catalogue("ko").phrases)
    del phrases["A larger L would tell whether that is chance."]
    found = untranslated(phrases_of_notes, Catalogue({}, phrases))
    assert found == ["A larger L would tell whether that is chance"]


@pytest.mark.parametrize("study", catalog.studies())
def test_the_question_of_a_shipped_study_has_a_translation(study):
    text = (ROOT / catalog.studies()[study]).read_text("utf-8")
    question = re.search("^question: (.*)", text, re.MULTILINE)[1].strip('"')
    assert is_translated(question, catalogue("ko"))
