"""Figures. This file imports nothing, so that matplotlib is loaded only when a figure is drawn."""
