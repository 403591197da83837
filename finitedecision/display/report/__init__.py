"""The report on a case, as text, JSON, HTML or LaTeX."""

from finitedecision.display.report.report import Report

__all__ = ["Report"]
