"""Tests of equal conditional mutual information, and the estimators behind them."""
