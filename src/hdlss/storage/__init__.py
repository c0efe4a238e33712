"""File formats and directories that hdlss writes."""
