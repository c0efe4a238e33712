"""Adaptation of a regression model."""

from hdlss.model.adapters._ranking import RankingAdapter

ADAPTER = RankingAdapter
