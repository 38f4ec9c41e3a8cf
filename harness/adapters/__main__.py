"""assay's worker for Python array libraries. assay starts it; docs/protocol.md says how."""

from assay_adapter.worker import serve

serve()
