"""Referee a derivation pasted from a manuscript. The verdict names the first step that fails, and its repair."""

from closedform import verify

# The second moment of a Rayleigh variable. One step loses a factor.
DERIVATION = r"""
\begin{aligned}
\int_0^\infty \frac{x^3}{\sigma^2} e^{-x^2/(2\sigma^2)} \, dx
  &= 2\sigma^2 \int_0^\infty u e^{-u} \, du \\
  &= \sigma^2 \, \Gamma(2) \\
  &= \sigma^2.
\end{aligned}
"""

if __name__ == "__main__":
    verdict = verify.check(DERIVATION, where=r"\sigma > 0")
    print(verdict)
    verify.assert_holds(verdict.corrected, where=r"\sigma > 0")
