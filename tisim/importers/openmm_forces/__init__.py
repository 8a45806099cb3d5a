"""Readers of the forces in an OpenMM System's XML. Each adds terms to an `Assembly`, and none needs OpenMM."""
