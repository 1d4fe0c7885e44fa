"""Whole-page reading: chunks, ranking, extraction and summaries. Never imports Playwright."""
