"""Ranks a graph's files for a question: by their words (BM25), then by their links to matches."""

from __future__ import annotations

import math
import os
from collections import Counter, defaultdict

from fleetmem.core.index.terms import term, word_groups
from fleetmem.host.graph.model import Graph, Node
from fleetmem.host.graph.results import Pointer

_FILE_NAME_WEIGHT = 4
_SYMBOL_WEIGHT = 2  # a folder's name, a comment and a heading weigh 1
_SATURATION = 2.0  # BM25's k1
_LENGTH_PENALTY = 0.5  # BM25's b
_LINK_SHARE = 0.2  # of a matching symbol's score, for a file that is linked to it
_MATCHES_SHOWN = 3
_QUESTION_CHARS = 2000


def rank(graph: Graph, question: str) -> list[Pointer]:
    asked = _terms(question[:_QUESTION_CHARS])
    terms_of = {node: _terms(node.label) for node in graph.nodes if not _is_file(node)}
    counts = _counts_by_file(graph, terms_of)
    rarity = {word: _rarity(word, counts) for word in asked}
    node_scores = {
        node: sum(rarity[word] for word in sorted(words & asked))
        for node, words in terms_of.items()
        if words & asked
    }
    matches = defaultdict(list)
    for node in sorted(node_scores, key=lambda node: (-node_scores[node], not node.is_symbol)):
        matches[node.path].append(node)
    ties = _strongest_ties(graph, node_scores)
    pointers = []
    for path, own_score in _bm25(counts, rarity).items():
        linked_score, linked_node, relation = ties.get(path, (0.0, None, None))
        if own_score or linked_score:
            shown = matches[path][:_MATCHES_SHOWN]
            start = shown[0] if shown else linked_node
            score = round(own_score + _LINK_SHARE * linked_score, 3)
            labels = tuple(node.label for node in shown)
            pointers.append(Pointer(path, start.line if start else None, score, labels, relation))
    return sorted(pointers, key=lambda pointer: (-pointer.score, pointer.path))


def _terms(text: str) -> set[str]:
    return {term(word) for group in word_groups(text) for word in group}


def _is_file(node: Node) -> bool:
    return f"/{node.path}".endswith(f"/{node.label}")


def _counts_by_file(graph: Graph, terms_of: dict[Node, set[str]]) -> dict[str, Counter[str]]:
    counts = {}
    for path in graph.files:
        folder, name = os.path.split(path)
        counts[path] = Counter(_terms(folder))
        counts[path].update(dict.fromkeys(_terms(name), _FILE_NAME_WEIGHT))
    for node, words in terms_of.items():
        counts[node.path].update(dict.fromkeys(words, _SYMBOL_WEIGHT if node.is_symbol else 1))
    return counts


def _rarity(word: str, counts: dict[str, Counter[str]]) -> float:
    holders = sum(word in words for words in counts.values())
    return math.log(1 + (len(counts) - holders + 0.5) / (holders + 0.5))


def _bm25(counts: dict[str, Counter[str]], rarity: dict[str, float]) -> dict[str, float]:
    lengths = {path: sum(words.values()) for path, words in counts.items()}
    average = max(sum(lengths.values()), 1) / max(len(lengths), 1)
    scores = {}
    for path, words in counts.items():
        damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * lengths[path] / average)
        scores[path] = sum(
            weight * words[word] * (_SATURATION + 1) / (words[word] + damping)
            for word, weight in rarity.items()
        )
    return scores


def _strongest_ties(
    graph: Graph, node_scores: dict[Node, float]
) -> dict[str, tuple[float, Node, str]]:
    """For each file: the best match elsewhere that it is linked to, from which node, and how."""
    ties: dict[str, tuple[float, Node, str]] = {}
    # Of equally strong links the first stays, and a call says more than an import.
    for link in sorted(graph.links, key=lambda link: link.relation != "calls"):
        for near, far in ((link.source, link.target), (link.target, link.source)):
            score = node_scores.get(far, 0.0)
            if near.path != far.path and score > ties.get(near.path, (0.0,))[0]:
                relation = link.relation.replace("_", " ")
                ties[near.path] = score, near, f"{link.source.label} {relation} {link.target.label}"
    return ties
