"""From predictions to findings: samples, shares, intervals and copies. Nothing here needs torch."""
