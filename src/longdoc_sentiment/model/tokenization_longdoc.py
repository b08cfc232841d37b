"""A tokenizer that keeps whole documents and marks each sentence end with the separator token."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TypeVar

import regex
import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from transformers import AutoTokenizer, BatchEncoding, PreTrainedTokenizerFast

from .mentions import find_mentions
from .plain_text import PlainText, Span
from .sentences import plain_sentence_spans, sentence_spans

UNLIMITED_LENGTH = 1_000_000_000
_PIECES_AT_ONCE = 2048  # the backend's records are large, so a book goes through it in parts
_Token = TypeVar("_Token")


@dataclass(frozen=True)
class _Layout:
    """What is read of one document. Each sentence is a list of pieces, and a mention mark goes between each two."""

    plain: PlainText
    sentences: list[list[Span]]


class LongDocTokenizer(PreTrainedTokenizerFast):
    """Gives `[CLS] sentence [SEP] sentence [SEP]`. The model cuts that into segments.

    Three settings are saved with it. With `plain_text`, it reads in small letters, without markup or wrapped lines.
    With `whole_text`, it marks no sentence ends, and so gives exactly a stock tokenizer's ids.
    With `reads_targets`, it accepts a target as `text_pair`, keeps only the sentences that mention it, and puts the
    mask token on both sides of each mention.
    """

    model_input_names = ["input_ids", "attention_mask"]

    @classmethod
    def from_encoder(cls, encoder: str | Path, **kwargs: object) -> LongDocTokenizer:
        """From an encoder's name or folder. `kwargs` go to `AutoTokenizer.from_pretrained`."""
        stock = AutoTokenizer.from_pretrained(encoder, **kwargs)
        if isinstance(stock, cls):
            return stock
        if None in (stock.cls_token, stock.sep_token, stock.pad_token):
            raise ValueError("The encoder is not BERT-like: its tokenizer needs CLS, SEP and padding tokens.")
        names = ("cls_token", "sep_token", "pad_token", "unk_token", "mask_token")
        tokens = {name: getattr(stock, name) for name in names if getattr(stock, name) is not None}
        return cls(tokenizer_object=stock.backend_tokenizer, **tokens).adapt()

    def adapt(self) -> LongDocTokenizer:
        """Turns an encoder's own rules into ours. Do it once: the change is saved with the tokenizer."""
        self.model_max_length = UNLIMITED_LENGTH
        self.split_special_tokens = True
        self.init_kwargs["split_special_tokens"] = True
        for leftover in ("max_length", "stride", "truncation_side", "truncation_strategy", "pad_to_multiple_of"):
            self.init_kwargs.pop(leftover, None)
        _prepare_backend(self.backend_tokenizer, self.all_special_tokens)
        return self

    def with_settings(self, **settings: bool) -> LongDocTokenizer:
        """A copy that shares the vocabulary."""
        changed = object.__new__(type(self))
        changed.__dict__ = self.__dict__ | {"init_kwargs": self.init_kwargs | settings}
        return changed

    def encode_documents(self, texts: Sequence[str], targets: Sequence[str | None] | None = None) -> list[list[int]]:
        """A text that does not mention its target gives two marks with nothing between them."""
        layouts = [self._layout(*pair) for pair in zip(texts, targets or [None] * len(texts), strict=True)]
        pieces = [self._piece(layout, span) for layout in layouts for span in chain.from_iterable(layout.sentences)]
        encoded = self._encode_pieces(pieces)
        first, end, mark = self.cls_token_id, self.sep_token_id, self.mask_token_id
        return [_joined(layout, encoded, first, end, mark) for layout in layouts]

    def character_offsets(self, text: str, target: str | None = None) -> list[Span]:
        """For each id that `encode_documents` gives, its span in `text`; (0, 0) for special tokens."""
        layout, pieces = self._layout(text, target), []
        for span in chain.from_iterable(layout.sentences):
            offsets = self._backend().encode(self._piece(layout, span), add_special_tokens=False).offsets
            pieces.append([layout.plain.source_span(span[0] + left, span[0] + right) for left, right in offsets])
        return _joined(layout, iter(pieces), (0, 0), (0, 0), (0, 0))

    def __call__(
        self,
        text: str | Sequence[str],
        text_pair: str | Sequence[str | None] | None = None,
        add_special_tokens: bool = True,
        truncation: bool | str | None = None,
        max_length: int | None = None,
        return_tensors: str | None = None,
        padding: bool | str = False,
        **kwargs: object,
    ) -> BatchEncoding:
        """As the stock call, with a target as `text_pair`. Only `truncation` with `max_length` cuts anything."""
        texts = [text] if isinstance(text, str) else list(text)
        if not all(isinstance(item, str) for item in texts):
            raise ValueError("Give one string for each document. Join a title and its body with a blank line.")
        known = ("pad_to_multiple_of", "padding_side", "return_attention_mask", "verbose")
        if unsupported := [name for name, value in kwargs.items() if value and name not in known]:
            raise ValueError(f"LongDocTokenizer does not support {', '.join(unsupported)}.")
        if padding == "max_length" and not max_length:
            raise ValueError("Documents have no maximum length to pad to. Use padding=True, or a padding collator.")
        documents = self.encode_documents(texts, [text_pair] * len(texts) if isinstance(text_pair, str) else text_pair)
        if max_length and truncation not in (None, False, "do_not_truncate"):
            documents = [ids if len(ids) <= max_length else [*ids[: max_length - 1], ids[-1]] for ids in documents]
        if not add_special_tokens:
            documents = [[token for token in ids[1:] if token != ids[-1]] for ids in documents]
        if isinstance(text, str) and return_tensors == "pt" and not (padding or any(kwargs.values())):
            ids = torch.tensor(documents)  # the stock pipeline asks for one text at a time, and `pad` is slow
            return BatchEncoding({"input_ids": ids, "attention_mask": torch.ones_like(ids)})
        return self.pad(
            {"input_ids": documents[0] if isinstance(text, str) and return_tensors is None else documents},
            padding=padding,
            max_length=max_length if padding == "max_length" else None,
            return_tensors=return_tensors,
            **{name: value for name, value in kwargs.items() if name in known},
        )

    def encode(self, text: str, text_pair: str | None = None, **kwargs: bool) -> list[int]:
        return self(text, text_pair, **kwargs)["input_ids"]  # type: ignore[arg-type]

    def _layout(self, text: str, target: str | None) -> _Layout:
        is_plain = self.init_kwargs.get("plain_text") or target is not None
        plain = PlainText.of(text) if is_plain else PlainText(text)
        split = plain_sentence_spans if is_plain else sentence_spans
        if target is None:
            spans = [(0, len(text))] if self.init_kwargs.get("whole_text") else split(plain.text)
            return _Layout(plain, [[span] for span in spans])
        if not self.init_kwargs.get("reads_targets"):
            raise ValueError(
                f"The model {self.name_or_path!r} was not trained for targets, so it takes no text_pair. "
                "Join a title and its body with a blank line."
            )
        mentions = find_mentions(plain.text, target)
        return _Layout(plain, _around_mentions(split(plain.text), mentions) if mentions else [[(0, 0)] * 3])

    def _piece(self, layout: _Layout, span: Span) -> str:
        piece = layout.plain.text[span[0] : span[1]]
        # Python would turn İ into two characters, and shift the offsets.
        return piece.replace("İ", "i").lower() if self.init_kwargs.get("plain_text") else piece

    def _encode_pieces(self, pieces: list[str]) -> Iterator[list[int]]:
        for start in range(0, len(pieces), _PIECES_AT_ONCE):
            part = pieces[start : start + _PIECES_AT_ONCE]
            for encoding in self._backend().encode_batch_fast(part, add_special_tokens=False):
                yield encoding.ids

    def _backend(self) -> Tokenizer:
        backend = self.backend_tokenizer
        if not backend.encode_special_tokens:  # this flag is not saved with the backend
            backend.encode_special_tokens = True
        return backend


def _around_mentions(sentences: list[Span], mentions: list[Span]) -> list[list[Span]]:
    """The sentences with a mention, cut at each one. A name with a full stop in it joins two sentences."""
    starts = [start for start, _ in sentences]
    cuts: list[list[int]] = []
    for start, end in mentions:
        first, last = sentences[bisect_right(starts, start) - 1], sentences[bisect_right(starts, end - 1) - 1]
        if cuts and start < cuts[-1][-1]:
            cuts[-1][-1:] = [start, end, last[1]]
        else:
            cuts.append([first[0], start, end, last[1]])
    return [list(zip(points, points[1:], strict=False)) for points in cuts]


def _joined(layout: _Layout, pieces: Iterator[list[_Token]], first: _Token, end: _Token, mark: _Token) -> list[_Token]:
    joined = [first]
    for sentence in layout.sentences:
        before = len(joined)
        joined += next(pieces)
        for _ in sentence[1:]:
            joined += [mark, *next(pieces)]
        if len(joined) > before:
            joined.append(end)
    return joined if len(joined) > 1 else [first, end]


def _prepare_backend(backend: Tokenizer, special_tokens: list[str]) -> None:
    backend.no_truncation()
    backend.no_padding()
    # Composed and decomposed accents must give the same tokens.
    backend.normalizer = normalizers.Sequence([normalizers.NFC(), *filter(_exists, [backend.normalizer])])
    if isinstance(backend.model, models.Unigram):
        # Its vocabulary holds "</s>" as an ordinary piece. A cut after the "<" keeps a literal one from matching.
        starts = "|".join(f"{regex.escape(token[0])}(?={regex.escape(token[1:])})" for token in special_tokens)
        cut = pre_tokenizers.Split(Regex(starts), "merged_with_previous")
        backend.pre_tokenizer = pre_tokenizers.Sequence([*filter(_exists, [backend.pre_tokenizer]), cut])


def _exists(step: object) -> bool:
    return step is not None
