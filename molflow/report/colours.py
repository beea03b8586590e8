"""Okabe and Ito's colours, which readers with any common colour blindness can tell apart."""

BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
INK, GREY, PALE = "#1F2933", "#66727F", "#DDE2E7"
CYCLE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, INK)
DOMAINS = {"in": BLUE, "edge": ORANGE, "out": VERMILION}
