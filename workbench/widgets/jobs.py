"""The public interface to the widgets' background jobs."""

from workbench.workspace.jobs import wait

__all__ = ["wait"]
