"""Boxes, links, colours and fonts, which every picture shares."""
