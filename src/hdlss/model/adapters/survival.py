"""Adaptation of a survival model."""

from hdlss.model.adapters._ranking import RankingAdapter

ADAPTER = RankingAdapter
